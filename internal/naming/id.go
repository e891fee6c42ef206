package naming

import (
	"fmt"
	"strings"
)

// NetworkID is a parsed ID of a Microsoft.Network resource or of its child.
type NetworkID struct {
	// GroupID and ParentID are full IDs; ParentID is that of the top-level resource.
	GroupID, ParentID  string
	Group, Name, Child string
}

// ParseSubnetID splits a subnet's ID; Name is the virtual network's.
func ParseSubnetID(id string) (NetworkID, error) {
	return parseNetworkID(id, "virtualNetworks", "subnets")
}

// ParseRouteTableID splits a route table's ID.
func ParseRouteTableID(id string) (NetworkID, error) { return parseNetworkID(id, "routeTables") }

func parseNetworkID(id string, types ...string) (NetworkID, error) {
	form := "/subscriptions/*/resourceGroups/*/providers/Microsoft.Network/" + strings.Join(types, "/*/") + "/*"
	parts, wanted := strings.Split(id, "/"), strings.Split(form, "/")
	valid := len(parts) == len(wanted)
	for i := 0; valid && i < len(parts); i++ {
		valid = strings.EqualFold(parts[i], wanted[i]) || (wanted[i] == "*" && parts[i] != "")
	}
	if !valid {
		return NetworkID{}, fmt.Errorf("%q: give an ID of the form %s", id, form)
	}
	return NetworkID{
		GroupID:  strings.Join(parts[:5], "/"),
		ParentID: strings.Join(parts[:9], "/"),
		Group:    parts[4],
		Name:     parts[8],
		Child:    parts[len(parts)-1],
	}, nil
}
