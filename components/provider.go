package components

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
)

// checkProvider refuses an Azure provider of another major version, which would write every resource again.
func checkProvider(opts []pulumi.ResourceOption) error {
	options, err := pulumi.NewResourceOptions(opts...)
	if err != nil {
		return err
	}
	version := engine.ProviderVersion("azure-native", options.Parent,
		append([]pulumi.ProviderResource{options.Provider}, options.Providers...)...)
	if version == "" || strings.HasPrefix(strings.TrimPrefix(version, "v"), "2.") {
		return nil
	}
	return spec.Problems{{
		Path:  "the azure-native provider",
		Value: version,
		Remedy: "Lazuli needs major version 2; make a provider with github.com/pulumi/pulumi-azure-native-sdk/v2 " +
			"beside your own, and give Lazuli that one",
	}}
}
