package components

import (
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/agentbuild"
	"github.com/lazuli-k8s/lazuli/internal/release"
	"github.com/lazuli-k8s/lazuli/internal/vmsize"
)

// agentSource is the agent that nodes of one platform run: prebuilt at a URL, or built here and still to be uploaded.
type agentSource struct {
	platform release.Platform
	prebuilt spec.AgentBinary
	built    agentbuild.Agent
}

func findAgent(ctx *pulumi.Context, settings spec.Agent, system spec.OS, size string) (source agentSource, err error) {
	source.platform = release.Platform{OS: string(system), Architecture: vmsize.Architecture(size)}
	platform := source.platform.String()
	switch source.prebuilt = settings.Binaries[platform]; {
	case source.prebuilt.URL != "":
	case isOffline(ctx):
		source.built = agentbuild.Planned(platform)
	default:
		source.built, err = agentbuild.Build(platform)
	}
	return source, err
}

// publishAgent returns an agent's URL, and uploads it the first time.
func (c *ControlPlane) publishAgent(ctx *pulumi.Context, agent agentSource) (pulumi.StringInput, error) {
	if agent.prebuilt.URL != "" {
		return pulumi.String(agent.prebuilt.URL), nil
	}
	if url, published := c.agentURLs[agent.platform]; published {
		return url, nil
	}
	built, store := agent.built, c.args.StateStore
	args := store.blobArgs(store.nodes, pulumi.String("lazuli-node-"+built.SourceID), pulumi.NewFileAsset(built.Path))
	args.Metadata = pulumi.StringMap{"sha256": pulumi.String(built.SHA256)}
	// The same source compiled by another Go version is the same agent.
	blob, err := storage.NewBlob(ctx, c.name+"-agent-"+built.SourceID[:8], args, c.parent(), pulumi.IgnoreChanges([]string{"source", "metadata"}))
	if err != nil {
		return nil, err
	}
	c.agentURLs[agent.platform] = blob.Url
	return blob.Url, nil
}
