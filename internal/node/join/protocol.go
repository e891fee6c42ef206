// Package join gives a worker its kubelet certificate on Azure's word, with no shared token.
//
// The worker asks the metadata service for an attested document whose nonce is derived from its
// key, and posts both to the control plane. A stolen document is of no use: the certificate is
// for that key, and is given only to a caller at the attested machine's own address.
package join

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
)

const (
	path    = "/v1/join"
	maxBody = 32 << 10
)

type request struct {
	// CSR proves that the caller holds the key. Its subject is ignored.
	CSR []byte `json:"csr"`
	// Document is the attested document's PKCS #7 signature, which contains it.
	Document []byte `json:"document"`
}

// nonceFor has ten digits, the most that Azure promises to take.
func nonceFor(publicKeyDER []byte) string {
	sum := sha256.Sum256(publicKeyDER)
	return fmt.Sprintf("%010d", binary.BigEndian.Uint64(sum[:])%1e10)
}
