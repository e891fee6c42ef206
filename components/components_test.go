package components_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/components"
)

// empty knows no output, as a first preview does not.
type empty struct{}

func (empty) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func (empty) NewResource(pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return "", nil, nil
}

func TestAComponentsNameMustSuitAzure(t *testing.T) {
	preview := func(name string) error {
		return pulumi.RunErr(func(ctx *pulumi.Context) error {
			at := components.Placement{ResourceGroupName: pulumi.String("group"), Location: pulumi.String("westeurope")}
			_, err := components.NewNetwork(ctx, name, &components.NetworkArgs{Placement: at})
			return err
		}, pulumi.WithMocks("project", "stack", empty{}), func(info *pulumi.RunInfo) { info.DryRun = true })
	}
	assert.NoError(t, preview("My_"+strings.Repeat("a", 53)))
	for _, name := range []string{"my network", "a.b", "-a", strings.Repeat("a", 57)} {
		assert.ErrorContains(t, preview(name),
			`the component's name: "`+name+`": it starts names in Azure; use up to 56 letters`)
	}
}
