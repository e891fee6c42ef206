package pki

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// The purposes are part of the stored formats: with another, etcd and its backups could not be read.
func deriveKey(secrets nodeconfig.PKI, purpose string) ([]byte, error) {
	seed, _ := pem.Decode([]byte(secrets.Seed))
	if seed == nil {
		return nil, errors.New("the PKI document has no seed")
	}
	return hkdf.Key(sha256.New, seed.Bytes, nil, purpose, 32)
}

// BackupKey returns the secret key that seals backups.
func BackupKey(secrets nodeconfig.PKI) ([]byte, error) { return deriveKey(secrets, "lazuli backups 1") }

// EncryptionConfig renders the secret file with which the API server encrypts Secrets.
func EncryptionConfig(secrets nodeconfig.PKI) ([]byte, error) {
	key, err := deriveKey(secrets, "lazuli secrets 1")
	return fmt.Appendf(nil, `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers:
      - secretbox: {keys: [{name: lazuli-1, secret: %q}]}
      - identity: {}
`, base64.StdEncoding.EncodeToString(key)), err
}
