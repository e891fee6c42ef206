// Package advice warns of settings that are legal but can hardly be meant. A preview and the CLI give the same.
package advice

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/known"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// EnvironmentKey is the provider's setting that chooses one of Azure's clouds.
const EnvironmentKey = "azure-native:environment"

// AnotherCloud refuses a region or an environment.
func AnotherCloud(path, value string) spec.Problem {
	return spec.Problem{Path: path, Value: value, Remedy: "Lazuli supports only Azure's public cloud; use a region of that"}
}

// On lists the warnings for resolved settings. The location may be empty.
func On(settings spec.Cluster, location string, now time.Time) (warnings []string) {
	warn := func(path, value, remedy string) {
		warnings = append(warnings, spec.Problem{Path: path, Value: value, Remedy: remedy}.String())
	}
	kubernetes, _ := version.Parse(settings.KubernetesVersion)
	if warning := pins.SupportWarning(kubernetes, now); warning != "" {
		warnings = append(warnings, warning)
	}
	// Azure adds regions and services, so an unknown one cannot be refused.
	if region, all := arm.Location(location), known.Regions.In(0); region != "" && !slices.Contains(all, region) {
		warn("location", location, "this region is unknown to Lazuli, and works only if it is a new one"+
			known.Suggestion(region, all))
	}
	for i, service := range settings.Network.ServiceEndpoints {
		if all := known.ServiceEndpoints.In(0); !slices.Contains(all, service) {
			warn(fmt.Sprintf("network.serviceEndpoints[%d]", i), service,
				"this service is unknown to Lazuli, and works only if it is a new one"+known.Suggestion(service, all))
		}
	}

	if ranges := settings.API.AllowedCIDRs; settings.API.Access == spec.Public && len(ranges) > 0 &&
		!slices.ContainsFunc(ranges, isPublic) {
		warn("api.allowedCIDRs", ranges[0], "the API is public and no public range may reach it, which shuts Pulumi out; "+
			"add this machine's public address, or set api.access to private")
	}
	if len(settings.SSH.PublicKeys) > 0 && len(settings.SSH.AllowedCIDRs) == 0 {
		warn("ssh.allowedCIDRs", "", "no range may reach port 22, so ssh.publicKeys serve only with a security rule of your own")
	}
	if plane := settings.ControlPlane; plane.Count > 1 && len(plane.Zones) == 2 {
		warn("controlPlane.zones", fmt.Sprint(plane.Zones),
			"one of two zones has most of etcd's members, so the cluster does not outlive it; use three zones")
	}
	if mtu := settings.Network.MTU; mtu > layout.SafeMTU {
		warn("network.mtu", strconv.Itoa(mtu), fmt.Sprintf("Azure may fragment the tunnel's packets and lose them, and a node "+
			"whose full-sized probes are lost takes no pods; %d is safe", layout.SafeMTU))
	}
	if backup := settings.Etcd.Backup; backup.Keep < backup.Every {
		warn("etcd.backup.keep", backup.Keep.String(), "this is shorter than etcd.backup.every, so only one backup is kept")
	}
	return warnings
}

var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

func isPublic(cidr string) bool {
	prefix, err := netip.ParsePrefix(cidr)
	first := prefix.Addr()
	return err != nil || prefix.Bits() < 8 || (first.IsGlobalUnicast() && !first.IsPrivate() && !sharedAddresses.Contains(first))
}
