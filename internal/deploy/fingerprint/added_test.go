package fingerprint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
)

func TestALaterSettingCountsByItsTagOnceItIsSet(t *testing.T) {
	type settings struct {
		Old     string            `json:"kubernetesVersion" change:"restarts"`
		Proxy   string            `json:"proxy" change:"restarts,rolls"`
		Sysctls map[string]string `json:"sysctls" change:"rolls"`
	}
	assert.Empty(t, added(settings{Old: "1.37.3", Sysctls: map[string]string{}}, change.Restarts, change.Rolls))

	set := settings{Proxy: "http://proxy", Sysctls: map[string]string{"a": "1"}}
	assert.Equal(t, "proxy=\"http://proxy\"\n", added(set, change.Restarts))
	assert.Equal(t, "proxy=\"http://proxy\"\nsysctls={\"a\":\"1\"}\n", added(set, change.Rolls))
	assert.Empty(t, added(set, change.Replaces))
}

// A setting that was put on the list would count in no fingerprint.
func TestTheFirstFormatsListNeverGrows(t *testing.T) {
	assert.Len(t, strings.Fields(firstFormat), 65)
}
