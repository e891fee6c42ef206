// Package naming derives the names of Azure resources and nodes. A changed rule here replaces
// resources in running clusters.
package naming

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/digest"
)

// Labels and tags that Lazuli owns.
const (
	LabelDomain = "lazuli.io"
	PoolLabel   = LabelDomain + "/pool"
	// RestrictedPoolLabel has the same value, under the prefix that Kubernetes itself keeps from kubelets.
	RestrictedPoolLabel = "node-restriction.kubernetes.io/lazuli-pool"

	TagPrefix  = "lazuli-"
	ClusterTag = TagPrefix + "cluster"
	PoolTag    = TagPrefix + "pool"
	ConfigTag  = TagPrefix + "config"
)

// IdentityConfigMap is in kube-system, and has the variables that a pod on a member needs in order to sign in to Azure.
const IdentityConfigMap = "lazuli-identity"

// WindowsScriptExtension is the type of the extension that runs a Windows worker's boot script.
const WindowsScriptExtension = "CustomScriptExtension"

// WindowsBootExtension is that extension's name. No user's has an underscore.
const WindowsBootExtension = "lazuli_boot"

// MaxMembers is the size of the largest control plane.
const MaxMembers = 5

// MainGroup names the resource group for what must last.
func MainGroup(cluster string) string { return "lazuli-" + cluster }

// NodesGroup names the resource group for machines. No cluster name has an underscore, so it
// cannot be another cluster's main group.
func NodesGroup(cluster string) string { return MainGroup(cluster) + "_nodes" }

// Member names a control-plane VM, its host and its Node: the cloud controller needs them equal.
func Member(cluster string, index int) string { return fmt.Sprintf("%s-cp-%d", cluster, index) }

// APIHost is the name that nodes reach the API by. Each node maps it in its hosts file.
func APIHost(cluster string) string { return "api." + cluster + ".lazuli.internal" }

// ScaleSet names one generation of a pool.
func ScaleSet(cluster, pool, generation string) string {
	// A node's name is this, a hyphen and six digits, and must fit a 63-character label.
	const limit = 63 - 7
	// Hashing the parts keeps names distinct when they are cut short or hyphenated differently.
	suffix := "-" + digest.Short(cluster+"/"+pool+"/"+generation)
	return cut(cluster+"-"+pool, limit-len(suffix)) + suffix
}

// ComputerNamePrefix starts the name of each node in a scale set.
func ComputerNamePrefix(scaleSet string, windows bool) string {
	if !windows {
		return scaleSet + "-"
	}
	// Windows leaves nine characters. A letter comes first, since a name may not be all digits, and 40 bits of a hash
	// follow.
	sum := sha256.Sum256([]byte(scaleSet))
	return "w" + strings.ToLower(base32.HexEncoding.EncodeToString(sum[:5]))
}

var reservedWords = regexp.MustCompile(`microsoft|windows|^login|^xbox`)

// StorageAccount names a state store: unique across Azure, yet the same on every run.
func StorageAccount(subscriptionID, group, name string) string {
	const limit, hashDigits = 24, 12
	readable := strings.Map(func(r rune) rune {
		if (r >= 'a' && r <= 'z') || (r >= '0' && r <= '9') {
			return r
		}
		return -1
	}, strings.ToLower(group))
	// Azure refuses its trademarks, and "login", in a name that becomes a host's.
	for reservedWords.MatchString(readable) {
		readable = reservedWords.ReplaceAllString(readable, "")
	}
	unique := digest.Of(strings.ToLower(subscriptionID + "/" + group + "/" + name))
	return cut(readable, limit-hashDigits) + unique[:hashDigits]
}

// ProviderID is a machine's resource ID as the cloud controller spells it, with the group in lower case.
func ProviderID(resourceID string) string {
	parts := strings.Split(resourceID, "/")
	if len(parts) > 4 {
		parts[3], parts[4] = "resourceGroups", strings.ToLower(parts[4])
	}
	return "azure://" + strings.Join(parts, "/")
}

// Literal keeps the kubelet from expanding $(NAME) in a container's argument.
func Literal(argument string) string { return strings.ReplaceAll(argument, "$", "$$") }

// MeansStopped reports whether a status code of a VM says that it is off, or going off.
func MeansStopped(code string) bool {
	return strings.HasPrefix(code, "PowerState/stop") || strings.HasPrefix(code, "PowerState/dealloc")
}

func cut(name string, limit int) string {
	return strings.TrimRight(name[:min(len(name), limit)], "-")
}

// SplitTaint splits key=value:Effect, in which the value is optional.
func SplitTaint(taint string) (key, value, effect string) {
	pair, effect, _ := strings.Cut(taint, ":")
	key, value, _ = strings.Cut(pair, "=")
	return key, value, effect
}

const backupLayout = "20060102T150405Z"

// Backup names the backup that is begun at a time. Such names sort by age.
func Backup(begun time.Time) string { return begun.UTC().Format(backupLayout) }

// BackupTime is the inverse of [Backup].
func BackupTime(name string) (begun time.Time, ok bool) {
	begun, err := time.Parse(backupLayout, name)
	return begun, err == nil && Backup(begun) == name
}

// ConfigTagValue is that of [ConfigTag]. It also names the generations of the CAs, once those have been rotated.
func ConfigTagValue(configURL, authorities string) string {
	return strings.TrimSpace(digest.Short(configURL) + " " + authorities)
}

// AuthoritiesIn undoes [ConfigTagValue].
func AuthoritiesIn(value string) string {
	_, authorities, _ := strings.Cut(value, " ")
	return authorities
}
