package pins

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/version"
)

// The supported minor versions of Kubernetes 1.
const (
	OldestMinor = 33
	NewestMinor = 37
)

// minor is what goes with one minor version of Kubernetes.
type minor struct {
	// The etcd that kubeadm would choose is too old for a safe step to etcd's next minor version.
	etcdTag string
	// Earlier patches lack the grace period for new nodes that azure.json sets.
	cloudControllerTag string
	autoscalerTag      string
	metricsServerTag   string
	// supportEnds is the last day of upstream's fixes.
	supportEnds string
}

var minors = map[int]minor{
	33: {"v3.5.33", "v1.33.17", "v1.33.5", "v0.8.1", "2026-06-28"},
	34: {"v3.6.15", "v1.34.13", "v1.34.4", "v0.9.0", "2026-10-27"},
	35: {"v3.6.15", "v1.35.9", "v1.35.1", "v0.9.0", "2027-02-28"},
	36: {"v3.6.15", "v1.36.7", "v1.36.1", "v0.9.0", "2027-06-28"},
	37: {"v3.7.3", "v1.37.6", "v1.37.0", "v0.9.0", "2027-10-28"},
}

// With [ForMinor] after it, each of these names a tag. By itself it names a whole image that a user has chosen.
const (
	Etcd            = "etcd"
	CloudController = "the cloud controller"
	Autoscaler      = "the autoscaler"
	MetricsServer   = "metrics-server"
)

// ForMinor ends the names of the parts that go with a minor version of Kubernetes.
func ForMinor(minor int) string { return fmt.Sprint(" for Kubernetes 1.", minor) }

// EtcdTag is empty for a Kubernetes version that the set does not support.
func (s Set) EtcdTag(kubernetes version.Version) string {
	pinned := s.Of(Etcd + ForMinor(kubernetes.Minor))
	if _, chosen := SplitEtcdImage(s.Of(Etcd)); AreOfOneEtcdMinor(pinned, chosen) {
		return chosen
	}
	return pinned
}

// SplitEtcdImage returns the parts in which kubeadm takes it. The tag is empty for an image that is not named etcd.
func SplitEtcdImage(image string) (repository, tag string) {
	repository, tag, _ = strings.Cut(image, "/etcd:")
	return repository, tag
}

// AreOfOneEtcdMinor is false if either tag is no version.
func AreOfOneEtcdMinor(a, b string) bool {
	first, isFirstKnown := parseEtcdTag(a)
	second, isSecondKnown := parseEtcdTag(b)
	return isFirstKnown && isSecondKnown && first.Major == second.Major && first.Minor == second.Minor
}

func (s Set) imageForMinor(part, repository string, minor int) string {
	return cmp.Or(s.Of(part), repository+":"+s.Of(part+ForMinor(minor)))
}

// CloudControllerImage returns Azure's cloud controller for a supported Kubernetes version.
func (s Set) CloudControllerImage(kubernetes version.Version) string {
	return s.imageForMinor(CloudController, "mcr.microsoft.com/oss/v2/kubernetes/azure-cloud-controller-manager",
		kubernetes.Minor)
}

// AutoscalerImage returns cluster-autoscaler for a supported Kubernetes version.
func (s Set) AutoscalerImage(kubernetes version.Version) string {
	return s.imageForMinor(Autoscaler, "registry.k8s.io/autoscaling/cluster-autoscaler", kubernetes.Minor)
}

// MetricsServerImage returns metrics-server for a Kubernetes version. That of the zero version works with all.
func (s Set) MetricsServerImage(kubernetes version.Version) string {
	return s.imageForMinor(MetricsServer, "registry.k8s.io/metrics-server/metrics-server",
		min(max(kubernetes.Minor, OldestMinor), NewestMinor))
}

// SupportWarning is empty while a version still gets upstream's fixes, and for one that Lazuli does not know.
func SupportWarning(kubernetes version.Version, now time.Time) string {
	ends := minors[kubernetes.Minor].supportEnds
	if ends == "" || now.UTC().Format(time.DateOnly) <= ends {
		return ""
	}
	remedy := fmt.Sprintf("upgrade to 1.%d, one minor version at a time", NewestMinor)
	if kubernetes.Minor == NewestMinor {
		remedy = "take a later release of Lazuli, and upgrade"
	}
	return fmt.Sprintf("kubernetesVersion: %q: 1.%d has had no security fixes since %s; %s", kubernetes,
		kubernetes.Minor, ends, remedy)
}

// etcdSafeFrom has, by etcd's minor version, the oldest release from which its upgrade guide allows the step to it.
var etcdSafeFrom = map[int]version.Version{
	6: {Major: 3, Minor: 5, Patch: 32},
	7: {Major: 3, Minor: 6, Patch: 11},
}

func parseEtcdTag(tag string) (version.Version, bool) {
	return version.Parse(strings.TrimSuffix(tag, "-0"))
}

// CheckEtcdUpgrade refuses a step of Kubernetes whose step of etcd is not known to be safe. runningTag is empty where
// kubeadm chose etcd.
func (s Set) CheckEtcdUpgrade(running version.Version, runningTag string, wanted version.Version) error {
	pinned, _ := parseEtcdTag(s.EtcdTag(running)) // kubeadm's choice has the same minor version.
	next, _ := parseEtcdTag(s.EtcdTag(wanted))
	found, known := parseEtcdTag(runningTag)
	oldest := etcdSafeFrom[next.Minor]
	if pinned.Minor == next.Minor || found.Compare(oldest) >= 0 {
		return nil
	}
	state := "does not report its version of etcd"
	if known {
		state = "runs etcd " + found.String()
	}
	return fmt.Errorf(
		"the cluster %s, and the step to etcd %s is safe only from %s or later; "+
			"run pulumi up with %s first, which updates etcd to %s", state, next, oldest, running, pinned)
}
