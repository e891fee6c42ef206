package components_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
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

func TestChartValuesFromInputsAreLaidOverTheSettings(t *testing.T) {
	given := spec.Values{"db": map[string]any{"host": "old", "port": 5432}}
	settings := spec.Cluster{Addons: spec.Addons{Charts: map[string]spec.Chart{"shop": {Values: given}}}}
	fill := func(chart string) (filled spec.Cluster, err error) {
		inputs := components.Inputs{ChartValues: map[string]pulumi.MapInput{
			chart: pulumi.Map{"db": pulumi.Map{"host": pulumi.ToSecret(pulumi.String("new"))}},
		}}
		err = pulumi.RunErr(func(ctx *pulumi.Context) (err error) {
			filled, _, err = inputs.Fill(ctx, settings)
			return err
		}, pulumi.WithMocks("project", "stack", empty{}))
		return filled, err
	}
	filled, err := fill("shop")
	require.NoError(t, err)
	assert.Equal(t, spec.Values{"db": map[string]any{"host": "new", "port": 5432}}, filled.Addons.Charts["shop"].Values)
	assert.Equal(t, spec.Values{"db": map[string]any{"host": "old", "port": 5432}}, given)
	_, err = fill("absent")
	assert.ErrorContains(t, err, "the settings have no such chart")
}

func TestAReferenceThatIsNone(t *testing.T) {
	inBase64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for given, want := range map[string]string{
		"":                         "run pulumi up on the cluster's stack first",
		"acme/platform/prod":       "give the output clusterReference",
		inBase64(`{"version": 1}`): "give the output clusterReference",
		inBase64(`{"version": 2}`): "a later version of Lazuli has made it",
	} {
		assert.ErrorContains(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
			_, err := components.NewClusterReference(ctx, pulumi.String(given))
			return err
		}, pulumi.WithMocks("project", "stack", empty{})), want)
	}
}
