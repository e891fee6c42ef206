package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/agentbuild"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// agentSource is the agent that nodes of one platform run: prebuilt at a URL, or built here and still to be uploaded.
type agentSource struct {
	platform pins.Platform
	prebuilt spec.AgentBinary
	built    agentbuild.Agent
}

func findAgent(ctx *pulumi.Context, settings spec.Agent, system spec.OS, size string) (source agentSource, err error) {
	source.platform = pins.Platform{OS: string(system), Architecture: vmsize.Architecture(size)}
	platform := source.platform.String()
	switch source.prebuilt = settings.Binaries[platform]; {
	case source.prebuilt.URL != "":
	case engine.IsOffline(ctx):
		source.built = agentbuild.Planned(platform)
	default:
		source.built, err = agentbuild.Build(platform)
	}
	return source, err
}
