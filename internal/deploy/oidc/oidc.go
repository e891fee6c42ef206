// Package oidc renders what an OpenID Connect issuer publishes, so that others can check its tokens.
package oidc

import (
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"math/big"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

// DiscoveryPath follows an issuer's URL.
const DiscoveryPath = ".well-known/openid-configuration"

const algorithm = "RS256"

// Discovery is the document of an issuer whose URL ends with a slash.
func Discovery(issuer string) string {
	content, _ := json.Marshal(struct { // It has only strings.
		Issuer     string   `json:"issuer"`
		Keys       string   `json:"jwks_uri"`
		Responses  []string `json:"response_types_supported"`
		Subjects   []string `json:"subject_types_supported"`
		Algorithms []string `json:"id_token_signing_alg_values_supported"`
	}{issuer, issuer + layout.IssuerKeysPath, []string{"id_token"}, []string{"public"}, []string{algorithm}})
	return string(content)
}

type webKey struct {
	Use       string `json:"use"`
	Type      string `json:"kty"`
	ID        string `json:"kid"`
	Algorithm string `json:"alg"`
	Modulus   string `json:"n"`
	Exponent  string `json:"e"`
}

// Keys is the key set for a public RSA key in PEM. The key's ID is the one that Kubernetes puts in its tokens.
func Keys(publicKey string) (string, error) {
	block, _ := pem.Decode([]byte(publicKey))
	if block == nil {
		return "", errors.New("the service accounts' public key is not in PEM")
	}
	parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
	key, isRSA := parsed.(*rsa.PublicKey)
	if !isRSA {
		return "", errors.Join(errors.New("the service accounts' public key is not an RSA key"), err)
	}
	id, encode := sha256.Sum256(block.Bytes), base64.RawURLEncoding.EncodeToString
	content, err := json.Marshal(map[string][]webKey{"keys": {{
		Use: "sig", Type: "RSA", ID: encode(id[:]), Algorithm: algorithm,
		Modulus: encode(key.N.Bytes()), Exponent: encode(big.NewInt(int64(key.E)).Bytes()),
	}}})
	return string(content), err
}
