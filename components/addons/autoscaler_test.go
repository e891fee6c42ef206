package addons

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

func TestTheAutoscalerAsksAzureForSizesOnlyWhereItMay(t *testing.T) {
	const variable = "AZURE_ENABLE_DYNAMIC_INSTANCE_LIST"
	assert.Contains(t, fmt.Sprint(autoscalerEnvironment(pins.Newest)), variable)
	earlier := maps.Clone(pins.Newest)
	delete(earlier, pins.AutoscalerSizes)
	assert.NotContains(t, fmt.Sprint(autoscalerEnvironment(earlier)), variable)
}
