package components

import (
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/noderelease"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
)

// nodeRelease is the one that a cluster is to run.
type nodeRelease struct {
	noderelease.Release
	// setting is the value of nodeRelease that chose it.
	setting string
	before  noderelease.History
	read    noderelease.Reader
	checks  *preflight.Checker
	// isBorrowed says that the cluster is in another stack, which alone uploads agents.
	isBorrowed bool
}

func chooseRelease(checks *preflight.Checker, store monitor.Store, settings spec.Cluster) (_ *nodeRelease, err error) {
	r, known := &nodeRelease{setting: settings.NodeRelease, checks: checks}, map[string]map[string]string{}
	r.read = func(container string) (_ map[string]string, err error) {
		if _, isKnown := known[container]; !isKnown {
			known[container], err = store.Metadata(checks, container)
		}
		return known[container], err
	}
	if engine.IsOffline(checks.Run) {
		r.Release = noderelease.Newest() // Only the cluster knows any other.
		return r, nil
	}
	if r.before, err = noderelease.Find(platformOf(spec.Linux, settings.ControlPlane.Size), r.read); err != nil {
		return nil, err
	}
	r.Release, err = r.before.Choose(r.setting, noderelease.Newest())
	return r, err
}

// complete gives resolved settings the release's defaults, refuses those that it cannot honour, and returns the members'
// agent.
func (r *nodeRelease) complete(ctx *pulumi.Context, resolved spec.Cluster) (spec.Cluster, agentSource, error) {
	settings := r.Fill(resolved)
	agent, err := r.findAgent(ctx, settings.Agent, spec.Linux, settings.ControlPlane.Size, "controlPlane")
	err = preflight.Join(r.Check(settings).OrNil(), err)
	for _, name := range sortedKeys(settings.NodePools) {
		pool := settings.NodePools[name]
		_, poolErr := r.findAgent(ctx, settings.Agent, pool.OS, pool.Size, "nodePools."+name)
		err = preflight.Join(err, poolErr)
	}
	return settings, agent, err
}

// completePool does the same for a pool by itself.
func (r *nodeRelease) completePool(
	ctx *pulumi.Context, name string, resolved spec.NodePool, agents spec.Agent,
) (spec.NodePool, agentSource, error) {
	settings := r.Fill(spec.Cluster{NodePools: map[string]spec.NodePool{name: resolved}})
	pool := settings.NodePools[name]
	agent, err := r.findAgent(ctx, agents, pool.OS, pool.Size, "nodePools."+name)
	return pool, agent, preflight.Join(r.Check(settings).OrNil(), err)
}

// announce tells the user of a release that this update takes, and of a newer one that it does not.
func (r *nodeRelease) announce(settings spec.Cluster, watch *monitor.Monitor) (err error) {
	kubernetes, _ := version.Parse(settings.KubernetesVersion) // Resolve has checked it.
	switch {
	case len(r.before) == 0 && watch.HasVMs():
		err = r.checks.Warn("the state store records no node release, so this update takes " + r.Name +
			"; if the nodes run another agent, it restarts the control-plane nodes in turn and rolls the pools" +
			noderelease.Release{}.NewDefaults(r.Release))
	case len(r.before) > 0 && r.before[0].Name != r.Name:
		err = r.checks.Warn(fmt.Sprintf("this update moves the cluster from node release %s to %s, which changes %s",
			r.before[0].Name, r.Name, r.before[0].Changes(r.Release, kubernetes)))
	}
	if newest := noderelease.Newest(); err == nil && r.Name != newest.Name && !r.IsLaterThan(newest) {
		err = r.checks.Warn(r.Offer(newest, kubernetes, watch.Image(), time.Now()))
	}
	if dangers := r.Dangers(); err == nil && dangers != "" {
		err = r.checks.Warn(dangers)
	}
	return err
}
