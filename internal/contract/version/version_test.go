package version_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/contract/version"
)

func TestParse(t *testing.T) {
	for _, text := range []string{"1.37.10", "v1.37.10", "V1.37.10"} {
		parsed, ok := version.Parse(text)
		assert.True(t, ok, text)
		assert.Equal(t, version.Version{Major: 1, Minor: 37, Patch: 10}, parsed)
	}
	for _, text := range []string{
		"", "v", "1.37", "1.37.03", "vv1.37.3", "1.37.3-rc.0", "1.37.3+own", "1.37.3.1", " 1.37.3", "1.37.3\n",
		"1.37.99999999999999999999",
	} {
		_, ok := version.Parse(text)
		assert.False(t, ok, text)
	}
}

func TestCheckUpgrade(t *testing.T) {
	running := version.Version{Major: 1, Minor: 34, Patch: 3}
	for text, refusal := range map[string]string{
		"1.34.3":  "",
		"1.34.10": "",
		"1.35.0":  "",
		"1.36.0":  "upgrade to 1.35 first",
		"1.34.2":  "downgraded",
		"1.33.9":  "downgraded",
	} {
		wanted, _ := version.Parse(text)
		if err := version.CheckUpgrade(running, wanted); refusal == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, refusal, text)
		}
	}
}
