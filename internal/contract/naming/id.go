package naming

import (
	"fmt"
	"regexp"
	"strings"
)

// ID is a parsed ID of a resource in a group, or of its child.
type ID struct {
	// GroupID and ParentID are full IDs; ParentID is that of the top-level resource.
	GroupID, ParentID                string
	Subscription, Group, Name, Child string
}

// Kind is what follows "providers" in an ID, with a star for each name.
type Kind string

// The kinds of resource that settings refer to.
const (
	VirtualNetwork      Kind = "Microsoft.Network/virtualNetworks/*"
	Subnet              Kind = "Microsoft.Network/virtualNetworks/*/subnets/*"
	RouteTable          Kind = "Microsoft.Network/routeTables/*"
	PublicZone          Kind = "Microsoft.Network/dnsZones/*"
	PrivateZone         Kind = "Microsoft.Network/privateDnsZones/*"
	DiskEncryptionSet   Kind = "Microsoft.Compute/diskEncryptionSets/*"
	ManagedImage        Kind = "Microsoft.Compute/images/*"
	GalleryImageVersion Kind = "Microsoft.Compute/galleries/*/images/*/versions/*"
	KeyVault            Kind = "Microsoft.KeyVault/vaults/*"
	ContainerRegistry   Kind = "Microsoft.ContainerRegistry/registries/*"
	ManagedIdentity     Kind = "Microsoft.ManagedIdentity/userAssignedIdentities/*"
)

// Form shows a person what an ID of this kind looks like.
func (k Kind) Form() string { return "/subscriptions/*/resourceGroups/*/providers/" + string(k) }

var segmentPattern = regexp.MustCompile(`^[\pL\pN_.()-]*[\pL\pN_()-]$`)

// Parse splits an ID of this kind.
func (k Kind) Parse(id string) (ID, error) {
	parts, wanted := strings.Split(id, "/"), strings.Split(k.Form(), "/")
	valid := len(parts) == len(wanted)
	for i := 0; valid && i < len(parts); i++ {
		if valid = strings.EqualFold(parts[i], wanted[i]); wanted[i] == "*" {
			valid = segmentPattern.MatchString(parts[i])
		}
	}
	if !valid {
		return ID{}, fmt.Errorf("%q: give an ID of the form %s", id, k.Form())
	}
	return ID{
		GroupID:      strings.Join(parts[:5], "/"),
		ParentID:     strings.Join(parts[:9], "/"),
		Subscription: parts[2],
		Group:        parts[4],
		Name:         parts[8],
		Child:        parts[len(parts)-1],
	}, nil
}

// Is reports whether an ID is of this kind.
func (k Kind) Is(id string) bool {
	_, err := k.Parse(id)
	return err == nil
}
