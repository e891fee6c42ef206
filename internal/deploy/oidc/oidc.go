// Package oidc renders what an OpenID Connect issuer publishes, so that others can check its tokens.
package oidc

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"math/big"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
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

// Keys is the key set for public RSA keys in PEM. Their IDs are those that Kubernetes puts in its tokens.
func Keys(publicKeys string) (string, error) {
	var keys []webKey
	for block, rest := pem.Decode([]byte(publicKeys)); block != nil; block, rest = pem.Decode(rest) {
		parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
		key, isRSA := parsed.(*rsa.PublicKey)
		if !isRSA {
			return "", errors.Join(errors.New("the service accounts' public key is not an RSA key"), err)
		}
		encode := base64.RawURLEncoding.EncodeToString
		keys = append(keys, webKey{
			Use: "sig", Type: "RSA", ID: rotation.TokenKeyID(block.Bytes), Algorithm: algorithm,
			Modulus: encode(key.N.Bytes()), Exponent: encode(big.NewInt(int64(key.E)).Bytes()),
		})
	}
	if len(keys) == 0 {
		return "", errors.New("the service accounts' public key is not in PEM")
	}
	content, err := json.Marshal(map[string][]webKey{"keys": keys})
	return string(content), err
}

// PublicKey is that of a private RSA key. Both are in PEM, as the tls provider writes them.
func PublicKey(privateKey string) (string, error) {
	block, _ := pem.Decode([]byte(privateKey))
	if block == nil {
		return "", errors.New("the service accounts' key is not in PEM")
	}
	key, err := x509.ParsePKCS1PrivateKey(block.Bytes)
	if err != nil {
		return "", err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})), err
}
