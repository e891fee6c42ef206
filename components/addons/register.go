package addons

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/kubeconfig"
	"github.com/lazuli-k8s/lazuli/internal/contract/summary"
	"github.com/lazuli-k8s/lazuli/internal/deploy/apicall"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
)

type addon interface {
	pulumi.ComponentResource
	GetProvider(token string) pulumi.ProviderResource
}

// register begins an add-on. Once its objects are registered, finish leaves them in its outputs for lazuli status, and
// has the update compare them with the cluster's: without a refresh, Pulumi goes by its state alone.
func register(
	ctx *pulumi.Context, kind, name string, component addon, opts []pulumi.ResourceOption,
) (finish func() error, _ error) {
	const ofKubernetes = "kubernetes:"
	var objects []pulumi.Resource
	collect := pulumi.Transformations([]pulumi.ResourceTransformation{
		func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
			if strings.HasPrefix(args.Type, ofKubernetes) {
				objects = append(objects, args.Resource)
			}
			return nil
		},
	})
	finish = func() error {
		provider := component.GetProvider(ofKubernetes + ":")
		switch {
		case provider == nil || engine.IsOffline(ctx):
			return ctx.RegisterResourceOutputs(component, pulumi.Map{})
		case ctx.DryRun():
			// A saved plan holds an update to the outputs of its preview.
			return ctx.RegisterResourceOutputs(component, pulumi.Map{summary.AddonOutput: engine.Unknown()})
		}
		var access string
		installed := summary.Addon{Version: summary.AddonVersion}
		encoded := provider.URN().ApplyT(func(pulumi.URN) (_ string, err error) {
			if access, err = engine.AwaitProperty[string](ctx, provider, "kubeconfig"); err != nil {
				return "", err
			}
			if installed.Objects, err = declared(ctx, objects); err != nil {
				return "", err
			}
			installed.CA = kubeconfig.AuthorityOf(access)
			content, err := json.Marshal(installed)
			return string(content), err
		})
		engine.GuardAfter(ctx, encoded, func() error { return check(ctx, access, installed) })
		return ctx.RegisterResourceOutputs(component, pulumi.Map{summary.AddonOutput: pulumi.ToSecret(encoded)})
	}
	return finish, ctx.RegisterComponentResourceV2(summary.AddonPrefix+kind, name, nil, component,
		append(slices.Clone(opts), collect)...)
}

// declared waits for the objects, and returns the inputs that their provider has recorded.
func declared(ctx *pulumi.Context, resources []pulumi.Resource) (objects []map[string]any, _ error) {
	for _, each := range resources {
		object, err := engine.AwaitProperty[map[string]any](ctx, each, "__inputs")
		if err != nil {
			return nil, err
		}
		if object != nil {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func check(ctx *pulumi.Context, access string, installed summary.Addon) error {
	damage, err := apicall.Mend(ctx.Context(), access, installed.Objects)
	switch {
	case errors.Is(err, apicall.ErrForeignKubeconfig):
		return nil // The program has a provider of its own making, and lazuli status still looks.
	case err != nil:
		return fmt.Errorf("whether the add-ons are whole is not known: %w", err)
	case len(damage) > 0:
		return errors.New(strings.Join(damage, "\n"))
	}
	return nil
}
