package pki

import (
	"encoding/pem"
	"maps"
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Fingerprints says what each key is, by a hash of its content that is no secret.
type Fingerprints map[string]string

// AddPEM adds each certificate or key in a file.
func (f Fingerprints) AddPEM(what string, content []byte) {
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		f[digest.Of(block.Bytes)] = what
	}
}

// AddSeeds adds the seeds behind what [BackupKeys] has returned.
func (f Fingerprints) AddSeeds(backupKeys []byte) {
	for key := range slices.Chunk(backupKeys, KeyBytes) {
		f[digest.Of(key)] = "the key for Secrets"
	}
}

// Lacking names the keys among these that others do not have.
func (f Fingerprints) Lacking(others Fingerprints) []string {
	lacking := maps.Clone(f)
	maps.DeleteFunc(lacking, func(fingerprint, _ string) bool { return others[fingerprint] != "" })
	return slices.Compact(slices.Sorted(maps.Values(lacking)))
}

// FingerprintsOf has a document's keys, from the first generation up to these.
func FingerprintsOf(secrets nodeconfig.PKI, upTo nodeconfig.Keys) (Fingerprints, error) {
	found := Fingerprints{}
	for generation := range max(upTo.Authorities.To, upTo.ServiceAccounts.To) + 1 {
		files, err := Files(secrets, nodeconfig.Keys{
			Authorities:     nodeconfig.Rotation{To: min(generation, upTo.Authorities.To)},
			ServiceAccounts: nodeconfig.Rotation{To: min(generation, upTo.ServiceAccounts.To)},
		})
		if err != nil {
			return nil, err
		}
		for name, content := range files {
			found.AddPEM(name, []byte(content))
		}
	}
	backupKeys, err := BackupKeys(secrets, nodeconfig.Rotation{To: upTo.Secrets})
	found.AddSeeds(backupKeys)
	return found, err
}

// Newest has the last generation of each kind in a document.
func Newest(secrets nodeconfig.PKI) nodeconfig.Keys {
	return nodeconfig.Keys{
		Secrets:         len(secrets.LaterSeeds),
		ServiceAccounts: nodeconfig.Rotation{To: len(secrets.LaterServiceAccountKeys)},
		Authorities:     nodeconfig.Rotation{To: len(secrets.LaterAuthorities)},
	}
}
