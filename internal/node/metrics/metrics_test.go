package metrics

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheExampleAlertsUseMetricsThatExist(t *testing.T) {
	families, err := registry.Gather()
	require.NoError(t, err)
	var served []string
	for _, family := range families {
		served = append(served, family.GetName())
	}
	rules, err := os.ReadFile("../../../examples/monitoring/alerts.yaml")
	require.NoError(t, err)
	used := regexp.MustCompile(`\blazuli_\w+`).FindAllString(string(rules), -1)
	require.NotEmpty(t, used)
	assert.Subset(t, served, used)
}
