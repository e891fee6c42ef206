// Package arm has the names and forms of Resource Manager that both the components and their checks go by.
package arm

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// Location turns "West Europe" into "westeurope".
func Location(given string) string { return strings.ToLower(strings.ReplaceAll(given, " ", "")) }

// SubnetRange is the first IPv4 one. Azure gives a subnet's ranges in either of two fields.
func SubnetRange(one *string, several []string) netip.Prefix {
	for _, cidr := range append([]string{*pointer.OrEmpty(one)}, several...) {
		if prefix, err := netip.ParsePrefix(cidr); err == nil && prefix.Addr().Is4() {
			return prefix
		}
	}
	return netip.Prefix{}
}

// StorageEndpoint is the service endpoint by which a subnet passes a storage account's firewall.
const StorageEndpoint = "Microsoft.Storage"

// IsStorageEndpoint also knows the one that works across regions.
func IsStorageEndpoint(service string) bool {
	return service == StorageEndpoint || service == StorageEndpoint+".Global"
}

// IsZoneRedundant reports whether disks of this kind are in no one zone.
func IsZoneRedundant(sku spec.DiskSKU) bool { return strings.HasSuffix(string(sku), "_ZRS") }

// MainGroupOf is the user's group if the settings name one, and otherwise the one that Lazuli makes.
func MainGroupOf(settings spec.Cluster) string {
	return cmp.Or(settings.ResourceGroup, naming.MainGroup(settings.Name))
}

// VolumesGroup holds the volumes of a cluster whose main group is the user's, and so may have other disks.
func VolumesGroup(cluster string) string { return naming.MainGroup(cluster) + "_volumes" }

// The kinds of the API's load balancers.
const (
	InternalBalancer = "private"
	PublicBalancer   = "public"
)

// BalancerName names one of the API's load balancers.
func BalancerName(cluster, kind string) string { return cluster + "-api-" + kind }

// RecordOwnerKey names a DNS record's cluster, in its metadata.
const RecordOwnerKey = "lazuli_cluster"

// Zone reads the zone of a record that the settings have checked.
func Zone(record spec.DNSRecord) (zone naming.ID, private bool) {
	if zone, err := naming.PrivateZone.Parse(record.ZoneID); err == nil {
		return zone, true
	}
	zone, _ = naming.PublicZone.Parse(record.ZoneID)
	return zone, false
}
