// Package digest names content by its SHA-256.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
)

// Of returns the digest of content in hexadecimal.
func Of[T ~string | ~[]byte](content T) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])
}

// Short returns the first eight digits of the digest, enough to tell one cluster's names apart.
func Short[T ~string | ~[]byte](content T) string { return Of(content)[:8] }
