// Package ownership is how the deployer and the agent tell whose a scale set is, and whether it is still wanted.
//
// An owner is a rollout's gate: that of the group of pools, or that of one pool by itself. The gate of such a pool goes
// with it, so the control plane removes the pool once Pulumi has deleted both its claim and its outline.
package ownership

import (
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Tag names the owner of a scale set. Only a set that Pulumi retains has it.
const Tag = naming.TagPrefix + "owner"

// Group is the owner of the pools that share a gate.
const Group = "cluster"

// What goes before the name of a pool by itself to make its owner, in the cluster's stack and in another.
const (
	OwnPrefix   = "pool-"
	GuestPrefix = "guest-"
)

// IsOnePool reports whether an owner is a pool by itself.
func IsOnePool(owner string) bool {
	return strings.HasPrefix(owner, OwnPrefix) || strings.HasPrefix(owner, GuestPrefix)
}

// Blob locates one in the state store.
type Blob struct{ Container, Name string }

// ClaimContent is a rollout that wants no set, since earlier releases have stored their claims in that form.
func ClaimContent(owner string) []byte {
	content, _ := nodeconfig.Encode(nodeconfig.Rollout{Owner: owner, Sets: []nodeconfig.WantedSet{}}) // It always encodes.
	return content
}

// Claim exists while a stack has a pool by itself.
func Claim(owner string) Blob { return Blob{"nodes", nodeconfig.FileName(ClaimContent(owner))} }

// Outline has the settings of the owner's last update that succeeded.
func Outline(owner string) Blob { return Blob{"secrets", "outline-" + owner + ".json"} }

// Record is the control plane's of a scale set, and is deleted with the set.
func Record(set string) Blob { return Blob{"records", "set-" + set + ".json"} }

// SetOfRecord undoes [Record].
func SetOfRecord(blob string) (set string, ok bool) {
	set = strings.TrimSuffix(strings.TrimPrefix(blob, "set-"), ".json")
	return set, Record(set).Name == blob
}

// Removal is the part of a [Record] that says how the removal of its pool is going.
type Removal struct {
	// Removing says that the control plane has begun it.
	Removing bool `json:"removing,omitempty"`
	// Failures counts the tries that have failed, and Failure is the cause of the last.
	Failures int    `json:"removalFailures,omitempty"`
	Failure  string `json:"removalFailure,omitempty"`
}
