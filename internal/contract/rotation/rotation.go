// Package rotation has the rules by which one generation of a key takes the place of another: all members trust the new
// one before any uses it, and all use it before any distrusts the old one.
package rotation

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// InUse is the generation that signs or encrypts.
func InUse(r nodeconfig.Rotation) int {
	if r.Phase == nodeconfig.Trusting {
		return r.From
	}
	return r.To
}

// Trusted lists the generations whose signatures count, with [InUse] first.
func Trusted(r nodeconfig.Rotation) []int {
	switch r.Phase {
	case nodeconfig.Trusting:
		return []int{r.From, r.To}
	case nodeconfig.Using:
		return []int{r.To, r.From}
	default:
		return []int{r.To}
	}
}

// ForWorkers is what workers trust of the CAs. They are replaced after the members have taken a phase, so those of the
// second need only the new CA.
func ForWorkers(r nodeconfig.Rotation) nodeconfig.Rotation {
	if r.Phase == nodeconfig.Using {
		return Next(r, r.To)
	}
	return r
}

// Name tells apart all that [ForWorkers] returns. It is stored in scale sets' tags, and is empty for generation 0.
func Name(r nodeconfig.Rotation) string {
	switch r = ForWorkers(r); {
	case r.Phase == nodeconfig.Trusting:
		return fmt.Sprintf("%d+%d", r.From, r.To)
	case r.To > 0:
		return strconv.Itoa(r.To)
	}
	return ""
}

// Compare orders rotations by how far they have come.
func Compare(a, b nodeconfig.Rotation) int {
	order := []nodeconfig.Phase{nodeconfig.Trusting, nodeconfig.Using, nodeconfig.Rotated}
	return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(slices.Index(order, a.Phase), slices.Index(order, b.Phase)))
}

// Next is one step towards a generation. A rotation that has begun ends before another begins.
func Next(r nodeconfig.Rotation, wanted int) nodeconfig.Rotation {
	switch {
	case r.Phase == nodeconfig.Trusting:
		r.Phase = nodeconfig.Using
	case r.Phase == nodeconfig.Using:
		r = nodeconfig.Rotation{To: r.To}
	case wanted > r.To:
		r = nodeconfig.Rotation{From: r.To, To: wanted, Phase: nodeconfig.Trusting}
	}
	return r
}

// Agree reports whether two members would take each other's signatures.
func Agree(a, b nodeconfig.Rotation) bool {
	return slices.Contains(Trusted(a), InUse(b)) && slices.Contains(Trusted(b), InUse(a))
}

// AdminName is the user in the administrator's certificate of a generation.
func AdminName(generation int) string { return "lazuli-admin" + Suffix(generation) }

// Suffix ends the names of a generation's resources and certificates.
func Suffix(generation int) string {
	if generation == 0 {
		return ""
	}
	return "-" + strconv.Itoa(generation)
}

// TokenKeyID is what Kubernetes calls a public key, given in DER, in the tokens that it signs.
func TokenKeyID(publicKey []byte) string {
	sum := sha256.Sum256(publicKey)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
