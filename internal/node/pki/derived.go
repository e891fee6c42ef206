package pki

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// KeyBytes is the length of each derived key.
const KeyBytes = 32

// The purposes are part of the stored formats: with another, etcd and its backups could not be read.
func deriveKey(secrets nodeconfig.PKI, generation int, purpose string) ([]byte, error) {
	text, _ := pick(secrets.Seed, secrets.LaterSeeds, generation) // Without one, nothing is decoded.
	seed, _ := pem.Decode([]byte(text))
	if seed == nil {
		return nil, fmt.Errorf("the PKI document has no seed of generation %d", generation)
	}
	return hkdf.Key(sha256.New, seed.Bytes, nil, purpose, KeyBytes)
}

// BackupKeys joins the secret key that seals backups, and then all that have.
func BackupKeys(secrets nodeconfig.PKI, seeds nodeconfig.Rotation) (keys []byte, err error) {
	for _, generation := range rotation.Readable(rotation.Reopened(seeds)) {
		key, err := deriveKey(secrets, generation, "lazuli backups 1")
		if err != nil {
			return nil, err
		}
		keys = append(keys, key...)
	}
	return keys, nil
}

func secretsKeyName(generation int) string { return fmt.Sprint("lazuli-", generation+1) }

// SecretsPrefix starts each Secret in etcd that is stored under a generation.
func SecretsPrefix(generation int) string {
	return "k8s:enc:secretbox:v1:" + secretsKeyName(generation) + ":"
}

// EncryptionConfig renders the secret file with which the API server encrypts Secrets.
func EncryptionConfig(secrets nodeconfig.PKI, seeds nodeconfig.Rotation) ([]byte, error) {
	var keys []string
	for _, generation := range rotation.Readable(seeds) {
		key, err := deriveKey(secrets, generation, "lazuli secrets 1")
		if err != nil {
			return nil, err
		}
		keys = append(keys,
			fmt.Sprintf("{name: %s, secret: %q}", secretsKeyName(generation), base64.StdEncoding.EncodeToString(key)))
	}
	return fmt.Appendf(nil, `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers:
      - secretbox: {keys: [%s]}
      - identity: {}
`, strings.Join(keys, ", ")), nil
}
