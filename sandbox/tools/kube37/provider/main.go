// Command provider is Pulumi's Kubernetes provider. Upstream's main package embeds generated
// schemas that its module lacks; only code generators read them.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

func main() {
	noSchema := []byte("{}")
	provider.Serve("kubernetes", version.Version, noSchema, noSchema)
}
