package fingerprint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

func list(items ...string) string  { return "[" + strings.Join(items, " ") + "]" }
func group(items ...string) string { return "{" + strings.Join(items, " ") + "}" }

func quoted(texts ...string) string {
	each := make([]string, len(texts))
	for i, text := range texts {
		each[i] = strconv.Quote(text)
	}
	return strings.Join(each, " ")
}

func table[V any](entries map[string]V, write func(V) string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		pairs = append(pairs, quoted(key)+":"+write(entries[key]))
	}
	return "map" + list(pairs...)
}

// Stored fingerprints have these images under the version that was once their default. So a control plane keeps its VMs
// when its node release begins to leave the version open.
var storedImages = map[string]string{
	"Canonical:ubuntu-24_04-lts:server:latest":       "Canonical:ubuntu-24_04-lts:server:24.04.202606060",
	"Canonical:ubuntu-24_04-lts:server-arm64:latest": "Canonical:ubuntu-24_04-lts:server-arm64:24.04.202606060",
}

// Machine sums up the resolved settings that give the members other VMs.
func Machine(settings spec.Cluster) string {
	members := settings.ControlPlane
	return digest.Short(list(
		quoted(members.Size, cmp.Or(storedImages[members.Image], members.Image), strconv.Itoa(members.OSDisk.SizeGB)),
		list(quoted(settings.SSH.PublicKeys...)),
		quoted(strconv.FormatBool(members.ImagePlan), strconv.FormatBool(members.TrustedLaunch)),
	) + added(settings, change.Replaces))
}

// Settings sums up those that the members apply in place, and their agent: a prebuilt one, or the source of their own.
func Settings(settings spec.Cluster, prebuilt spec.AgentBinary, sourceID string) string {
	software, mirrors, backup := settings.Software, settings.Mirrors, settings.Etcd.Backup
	endpoint := func(mirror spec.RegistryMirror) string { return group(quoted(mirror.Endpoint)) }
	return digest.Short(list(
		quoted(settings.KubernetesVersion),
		group(quoted(software.Containerd, software.Runc, software.CNIPlugins)),
		group(table(mirrors.Registries, endpoint), quoted(mirrors.Files)),
		list(quoted(settings.API.ExtraSANs...)),
		records(settings.API.DNS),
		quoted(cloudConfig(settings.CloudConfig)),
		table(settings.ControlPlane.APIServer.ExtraArgs, strconv.Quote),
		group(issuers(settings.API.Authentication.JWT)),
		quoted(settings.ControlPlane.CertificateLifetime.String(), backup.Every.String(), backup.Keep.String()),
		group(quoted(prebuilt.URL, prebuilt.SHA256)),
		quoted(sourceID),
	) + added(settings, change.Restarts))
}

// InPlace adds to [Settings] the members' disks, and the images that their node release chooses.
func InPlace(settings spec.Cluster, prebuilt spec.AgentBinary, sourceID string, pinned pins.Set) string {
	kubernetes, _ := version.Parse(settings.KubernetesVersion) // Resolve has checked it.
	images := []string{pinned.EtcdTag(kubernetes), pinned.CloudControllerImage(kubernetes), pinned.Of(pins.Pause)}
	if settings.Network.Policy {
		images = append(images, pinned.Of(pins.KubeRouter))
	}
	return digest.Short(list(Settings(settings, prebuilt, sourceID), added(settings, change.Grows), quoted(images...)))
}

func records(all []spec.DNSRecord) string {
	var each []string
	for _, record := range all {
		each = append(each, group(quoted(record.ZoneID, record.Name)))
	}
	return list(each...)
}

func issuers(all []spec.JWT) string {
	var each []string
	for _, issuer := range all {
		each = append(each, group(
			quoted(issuer.IssuerURL),
			list(quoted(issuer.Audiences...)),
			quoted(issuer.UsernameClaim, issuer.GroupsClaim, issuer.Prefix, issuer.CertificateAuthority),
		))
	}
	return list(each...)
}

func cloudConfig(config spec.CloudConfig) string {
	limit, backoff := config.RateLimit, config.Backoff
	return fmt.Sprintf("{{%g %d %g %d} {%d %s} %t}",
		limit.ReadQPS, limit.ReadBurst, limit.WriteQPS, limit.WriteBurst,
		backoff.Retries, backoff.Delay, config.UseInstanceMetadata)
}
