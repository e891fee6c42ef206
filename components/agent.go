package components

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/agentbuild"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/noderelease"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// agentSource is the agent that nodes of one platform run: prebuilt at a URL, or built from source.
type agentSource struct {
	platform pins.Platform
	prebuilt spec.AgentBinary
	// built has no Path if it has been uploaded before, maybe by another version of Lazuli.
	built agentbuild.Agent
	// history is the platform's, once this agent runs.
	history noderelease.History
}

func platformOf(system spec.OS, size string) pins.Platform {
	return pins.Platform{OS: string(system), Architecture: vmsize.Architecture(size)}
}

// findAgent is for the machines of the settings under path.
func (r *nodeRelease) findAgent(
	ctx *pulumi.Context, settings spec.Agent, system spec.OS, size, path string,
) (source agentSource, err error) {
	source.platform = platformOf(system, size)
	before, err := noderelease.Read(source.platform, r.read)
	if err != nil {
		return source, err
	}
	platform, newest, uploaded := source.platform.String(), noderelease.Newest(), before.Named(r.Name).Uploaded
	switch source.prebuilt = settings.Binaries[platform]; {
	case source.prebuilt.URL != "":
	case engine.IsOffline(ctx):
		source.built = agentbuild.Planned(platform)
	case uploaded != "" && (r.Name != newest.Name || r.isBorrowed || uploaded == agentbuild.Planned(platform).SourceID):
		source.built.SourceID = uploaded
	case r.isBorrowed:
		err = spec.Problems{{
			Path:   path + ".size",
			Value:  size,
			Remedy: "the cluster has no agent for " + platform + "; first give its own stack such a pool, with a count of 0",
		}}
	case r.AgentID(source.platform) == newest.AgentID(source.platform):
		source.built, err = agentbuild.Build(platform)
	default:
		err = spec.Problems{r.Lacks(path, "an agent for "+platform)}
	}
	source.history = before.With(r.Release, source.built.SourceID)
	return source, err
}

// publishedAgent is where nodes get theirs, and the blobs that are kept for its platform.
type publishedAgent struct {
	url   pulumi.StringInput
	blobs []pulumi.Resource
}

// publishAgent returns an agent's URL. The first time it uploads that, and keeps the previous release's for the way back.
func (n *nodeConfigs) publishAgent(ctx *pulumi.Context, agent agentSource) (pulumi.StringInput, error) {
	if published, found := n.agents[agent.platform]; found {
		return published.url, nil
	}
	built, err := n.buildIfLost(agent)
	if err != nil {
		return nil, err
	}
	published := publishedAgent{url: pulumi.String(agent.prebuilt.URL)}
	for i, record := range agent.history {
		id := record.Uploaded
		if id == "" || (i > 0 && id == agent.history[0].Uploaded) {
			continue
		}
		blob, err := n.newAgentBlob(ctx, id, built)
		if err != nil {
			return nil, err
		}
		if published.blobs = append(published.blobs, blob); id == agent.built.SourceID {
			published.url = blob.Url
		}
	}
	n.agents[agent.platform] = published
	return published.url, nil
}

// buildIfLost builds an agent that has been uploaded before, if this version has its source and Pulumi may have to upload it
// again. A refresh has yet to show in the state, so the store is asked too.
func (n *nodeConfigs) buildIfLost(agent agentSource) (agentbuild.Agent, error) {
	platform, id := agent.platform.String(), agent.built.SourceID
	if agent.built.Path != "" || id != agentbuild.Planned(platform).SourceID {
		return agent.built, nil
	}
	state, _ := n.args.EtcdVolumes.readState() // Without it, only time is lost.
	if url := n.monitor.FindBlob(nodesContainer, agentBlob(id)); url != "" && state != nil && state.HasBlob(url) {
		return agent.built, nil
	}
	return agentbuild.Build(platform)
}

func agentBlob(sourceID string) string { return "lazuli-node-" + sourceID }

// newAgentBlob uploads the running agent if that has this source and was built here, and otherwise only keeps the blob.
func (n *nodeConfigs) newAgentBlob(ctx *pulumi.Context, sourceID string, running agentbuild.Agent) (*storage.Blob, error) {
	store, name := n.args.StateStore, agentBlob(sourceID)
	args := store.in(store.nodes).blobArgs(pulumi.String(name), pulumi.NewStringAsset("This agent was lost."))
	// The same source compiled by another Go version is the same agent.
	opts := []pulumi.ResourceOption{n.parent, pulumi.IgnoreChanges([]string{"source", "metadata"})}
	switch {
	case sourceID != running.SourceID:
	case running.Path != "":
		args.Source = pulumi.NewFileAsset(running.Path)
		args.Metadata = pulumi.StringMap{"sha256": pulumi.String(running.SHA256)}
	default:
		refuse, err := ctx.RegisterResourceHook(n.hookName("keep "+name), func(*pulumi.ResourceHookArgs) error {
			return fmt.Errorf("the stack has lost the blob %s, which only the version of Lazuli that built it can upload; "+
				"use that version, or set nodeRelease to %s", name, noderelease.Newest().Name)
		}, &pulumi.ResourceHookOptions{OnDryRun: true})
		if err != nil {
			return nil, err
		}
		opts = append(opts, pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{refuse}}))
	}
	return newBlob(ctx, n.name+"-agent-"+sourceID[:8], args, opts...)
}

// recordRelease stores the history of a published agent's platform, once these resources are done.
func (n *nodeConfigs) recordRelease(ctx *pulumi.Context, agent agentSource, awaited ...pulumi.Resource) error {
	metadata, err := agent.history.Metadata()
	if err != nil {
		return err
	}
	store, container := n.args.StateStore, noderelease.Container(agent.platform)
	_, err = storage.NewBlobContainer(ctx, n.name+"-"+container, &storage.BlobContainerArgs{
		ResourceGroupName: store.group,
		AccountName:       store.AccountName,
		ContainerName:     pulumi.String(container),
		Metadata:          pulumi.ToStringMap(metadata),
	}, n.parent, pulumi.DependsOn(slices.Concat(awaited, n.agents[agent.platform].blobs, []pulumi.Resource{store.nodes})))
	return err
}
