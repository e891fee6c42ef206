// Package noderelease keeps a cluster on the agent and the versions that it has, whichever version of Lazuli updates it.
//
// A release describes itself and is stored with the cluster, so this version needs no list of earlier ones.
package noderelease

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/agentbuild"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

// level rises with each released version of Lazuli that has something new to tell nodes or add-ons. A setting that needs
// it says so in its tag "since".
const level = 3

// guardingLevel is the first whose agent goes by what Azure has now, and not by its records.
const guardingLevel = 3

// Release is an agent for each platform, and the versions that go with them.
type Release struct {
	// Name is a date and a hash of the rest.
	Name  string   `json:"name"`
	Level int      `json:"level"`
	Pins  pins.Set `json:"pins"`
}

// dated has the day on which the newest release's hash last changed, and that hash. A test keeps it true.
//
//go:embed date.txt
var dated string

const agentFor = "the agent for "

// Newest is this version of Lazuli's own.
func Newest() Release {
	release := Release{Level: level, Pins: maps.Clone(pins.Newest)}
	for _, platform := range pins.Platforms {
		release.Pins[agentFor+platform.String()] = agentbuild.Planned(platform.String()).SourceID
	}
	content, _ := json.Marshal(release) // It has only strings and a number.
	release.Name = strings.Fields(dated)[0] + "-" + digest.Of(content)[:6]
	return release
}

// AgentID names the source of its agent for a platform.
func (r Release) AgentID(platform pins.Platform) string { return r.Pins[agentFor+platform.String()] }

// GuardsData reports whether its agent checks volumes in a restore, keeps deleted ones, refuses other keys, and deletes
// scale sets itself.
func (r Release) GuardsData() bool { return r.Level >= guardingLevel }

// RenewsImages reports whether its agent gives a scale set a later version of an image that is withdrawn.
func (r Release) RenewsImages() bool { return r.Level >= guardingLevel }

// HasTunnel reports whether its agent knows the overlay.
func (r Release) HasTunnel() bool { return r.Level >= guardingLevel }

// IsDefaultImage reports whether an image is one of its own.
func (r Release) IsDefaultImage(image string) bool {
	return slices.Contains(slices.Collect(maps.Values(r.Pins)), image)
}

// IsLaterThan is false for two of one day and one level.
func (r Release) IsLaterThan(other Release) bool {
	day := func(name string) string { return strings.Split(name, "-")[0] }
	return r.Level > other.Level || day(r.Name) > day(other.Name)
}

// Offer tells the user of a cluster on this release of a newer one.
func (r Release) Offer(newer Release, kubernetes version.Version, image string, now time.Time) string {
	running := "the cluster stays on " + r.Name
	if made, known := pins.ImageDate(image); known {
		running += fmt.Sprintf(", and its control plane's image is %d days old", int(now.Sub(made).Hours()/24))
	}
	return fmt.Sprintf("node release %[1]s is newer, and changes %[2]s; %[3]s; to take it, set nodeRelease to %[1]s",
		newer.Name, r.Changes(newer, kubernetes), running)
}

// Dangers says how a cluster on this release can lose data, if it can.
func (r Release) Dangers() string {
	if r.GuardsData() {
		return ""
	}
	return fmt.Sprintf("node release %s can lose data: a deleted claim's disk is deleted at once, a roll can skip a "+
		"drain if its ConfigMaps are lost, and its nodes take any key; it cannot restore a backup, and a broken cluster "+
		"can look healthy; set nodeRelease to %s", r.Name, Newest().Name)
}

// Changes lists what differs in another release for a cluster of this Kubernetes version.
func (r Release) Changes(to Release, kubernetes version.Version) string {
	tag := func(pinned string) string { return cmp.Or(pinned[strings.LastIndex(pinned, ":")+1:], "none") }
	var changes []string
	for _, part := range slices.Sorted(maps.Keys(to.Pins)) {
		name := strings.TrimSuffix(part, pins.ForMinor(kubernetes.Minor))
		switch was, next := r.Pins[part], to.Pins[part]; {
		case was == next, strings.HasPrefix(part, pins.ChecksumOf), strings.Contains(name, " for Kubernetes "):
		case strings.HasPrefix(part, agentFor):
			changes = append(changes, "the agent")
		case tag(was) == tag(next):
			changes = append(changes, fmt.Sprintf("%s (%s to %s)", name, was, next))
		default:
			changes = append(changes, fmt.Sprintf("%s (%s to %s)", name, tag(was), tag(next)))
		}
	}
	return cmp.Or(strings.Join(slices.Compact(changes), ", "), "only checksums, or what other versions of Kubernetes get") +
		r.NewDefaults(to)
}
