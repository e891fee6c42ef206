// Package outline says in words what going from one set of settings to another does to a running cluster. A preview and
// lazuli diff both go by it.
package outline

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
	"github.com/lazuli-k8s/lazuli/internal/deploy/fingerprint"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Version is that of an outline as the state store keeps it.
const Version = 1

// Outline is as much of a cluster's settings as tells what an edit does. It may be of the control plane alone, or of
// some pools alone.
type Outline struct {
	Version      int             `json:"version"`
	ControlPlane *ControlPlane   `json:"controlPlane,omitempty"`
	Pools        map[string]Pool `json:"pools,omitempty"`
	// Images has the versions that were chosen for its machines.
	Images map[string]string `json:"images,omitempty"`
}

// ControlPlane also has all the settings that are no pool's.
type ControlPlane struct {
	Settings Settings `json:"settings"`
	Nodes    []string `json:"nodes"`
	Cores    int      `json:"cores"`
	// Machine changes with the nodes' VMs, and Config with what they apply in place.
	Machine string `json:"machine"`
	Config  string `json:"config"`
}

// Pool is a node pool.
type Pool struct {
	Settings Settings `json:"settings"`
	// Sets are by a fingerprint, which changes when the pool moves to a new scale set.
	Sets        map[string]Share `json:"sets"`
	Cores       int              `json:"cores"`
	Surge       int              `json:"surge"`
	Unavailable string           `json:"unavailable"`
}

// Settings has the value of each that is set, by its path, as it is shown.
type Settings map[string]string

// Share is all of a pool, or its part in one zone.
type Share struct {
	Zones  []int `json:"zones,omitempty"`
	Fewest int   `json:"fewest"`
	Most   int   `json:"most"`
}

// ShareOut gives an autoscaled pool a set for each zone. The autoscaler can then add a worker where a pod's volume is.
func ShareOut(pool spec.NodePool) []Share {
	fewest, most := pool.Bounds()
	if !pool.IsAutoscaled() || len(pool.Zones) < 2 {
		return []Share{{pool.Zones, fewest, most}}
	}
	shares := make([]Share, len(pool.Zones))
	for i, zone := range pool.Zones {
		part := func(total int) int { return (total + len(shares) - 1 - i) / len(shares) }
		shares[i] = Share{[]int{zone}, part(fewest), part(most)}
	}
	return shares
}

// Cluster is resolved settings, with what else shapes the nodes.
type Cluster struct {
	Settings spec.Cluster
	Pins     pins.Set
	// AgentID names the node release's agent for a platform. Offline it is nil.
	AgentID func(pins.Platform) string
	Keys    nodeconfig.Keys
	// WithholdsTags says that the node release gives the cloud controller none.
	WithholdsTags bool
}

func (c Cluster) agent(system spec.OS, size string) string {
	platform := pins.Platform{OS: string(system), Architecture: vmsize.Architecture(size)}
	if prebuilt := c.Settings.Agent.Binaries[platform.String()]; prebuilt.URL != "" {
		return prebuilt.URL + prebuilt.SHA256
	}
	if c.AgentID == nil {
		return c.Settings.NodeRelease // Offline, another name is all that shows of another agent.
	}
	return c.AgentID(platform)
}

// Whole outlines the control plane and the settings' pools.
func (c Cluster) Whole() Outline {
	whole := c.OfPools(c.Settings.NodePools)
	whole.ControlPlane = c.OfControlPlane().ControlPlane
	return whole
}

// OfControlPlane outlines all but the pools.
func (c Cluster) OfControlPlane() Outline {
	settings := c.Settings
	settings.NodePools = nil
	if settings.Etcd.RestoreFrom.Attempt == 1 {
		settings.Etcd.RestoreFrom.Attempt = 0 // It is the default.
	}
	plane := &ControlPlane{
		Settings: settingsOf("", settings),
		Cores:    vmsize.Cores(settings.ControlPlane.Size),
		Machine:  fingerprint.Machine(settings),
		Config: fingerprint.InPlace(settings, spec.AgentBinary{},
			fmt.Sprint(c.agent(spec.Linux, settings.ControlPlane.Size), c.Keys),
			c.Pins),
	}
	if !c.WithholdsTags {
		plane.Config = fingerprint.WithTags(plane.Config, settings.Tags)
	}
	for i := range settings.ControlPlane.Count {
		plane.Nodes = append(plane.Nodes, naming.Member(settings.Name, i))
	}
	return Outline{Version: Version, ControlPlane: plane}
}

// OfPools outlines these resolved pools.
func (c Cluster) OfPools(pools map[string]spec.NodePool) Outline {
	outline := Outline{Version: Version, Pools: map[string]Pool{}}
	for name, pool := range pools {
		_, most := pool.Bounds()
		own := Pool{
			Settings:    settingsOf("nodePools."+name+".", pool),
			Sets:        map[string]Share{},
			Cores:       vmsize.Cores(pool.Size),
			Surge:       pool.Peak() - most,
			Unavailable: string(pool.Rollout.MaxUnavailable),
		}
		for _, share := range ShareOut(pool) {
			own.Sets[c.generation(pool, share)] = share
		}
		outline.Pools[name] = own
	}
	return outline
}

// generation changes whenever the name of the pool's scale set does.
func (c Cluster) generation(pool spec.NodePool, share Share) string {
	settings := c.Settings
	pool.Zones = share.Zones
	// These count by what they come to.
	settings.NodeRelease, settings.Agent, settings.Rotate, pool.Windows.Version = "", spec.Agent{}, spec.Rotate{}, 0
	settings.Network.CNI = "" // Only the overlay has an MTU.
	if pool.OS == spec.Windows {
		settings.SSH, settings.Software.Runc = spec.SSH{}, ""
	}
	settings.NodePools = map[string]spec.NodePool{"": pool}
	parts := []string{c.agent(pool.OS, pool.Size), c.Pins.Of(pins.Pause), rotation.Name(c.Keys.Authorities)}
	for _, value := range change.Values(settings) {
		if value.Does(change.Rolls) && value.IsSet() {
			parts = append(parts, value.At+"="+show(value))
		}
	}
	slices.Sort(parts)
	return digest.Short(strings.Join(parts, "\n"))
}

func settingsOf[T any](prefix string, block T) Settings {
	settings := Settings{}
	for _, value := range change.Values(block) {
		if value.IsSet() {
			settings[prefix+value.Dotted()] = show(value)
		}
	}
	return settings
}

// show keeps what may be secret, and what is long, only as a hash that tells one value from another.
func show(value change.Value) string {
	const longest = 200
	plain := reflect.Indirect(value.Value).Interface()
	content, _ := json.Marshal(plain) // Settings that JSON cannot hold are refused.
	text := string(content)
	if value.Value.Kind() == reflect.String {
		text = value.Value.String()
	}
	if duration, isTime := plain.(time.Duration); isTime {
		text = scalar.BriefDuration(duration)
	}
	switch {
	case value.Tag.Get("secret") != "":
		return hidden + digest.Short(content)
	case len(text) > longest || strings.Contains(text, "\n"):
		return fmt.Sprintf("(%d characters, hash %s)", len(text), digest.Short(content))
	}
	return text
}

// hidden starts the hash of a secret.
const hidden = "\x00"
