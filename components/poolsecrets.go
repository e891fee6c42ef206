package components

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

// hashSecret is for one that a set's name rests on, which anyone may see. So a guess is made slow, and the hash too short
// to confirm one.
func (p *NodePool) hashSecret(secret string) (string, error) {
	const rounds, bytes = 600_000, 3
	hash, err := pbkdf2.Key(sha256.New, secret, []byte(p.host.common.Name+"/"+p.name), rounds, bytes)
	return hex.EncodeToString(hash), err
}

// settingsForNames has a hash in the place of each extension's protected settings.
func (p *NodePool) settingsForNames() (spec.NodePool, error) {
	settings := p.settings
	if !p.host.preflight.release.GuardsData() {
		return settings, nil // Other names would roll the pool.
	}
	settings.Extensions = maps.Clone(settings.Extensions)
	for name, extension := range settings.Extensions {
		if len(extension.ProtectedSettings) == 0 {
			continue
		}
		content, _ := json.Marshal(extension.ProtectedSettings) // The settings have checked them.
		hash, err := p.hashSecret(string(content))
		if err != nil {
			return settings, err
		}
		extension.ProtectedSettings = spec.Values{"hash": hash}
		settings.Extensions[name] = extension
	}
	return settings, nil
}
