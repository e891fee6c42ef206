// Package certificates makes a CA for settings that take one.
package certificates

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
)

// CA returns a new one's certificate in PEM.
func CA() string {
	public, key, _ := ed25519.GenerateKey(rand.Reader) // That reader never fails.
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		panic(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}
