package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestAPolicyThatRequiresATag(t *testing.T) {
	s := newSandbox(t)
	s.Command("subscription", "--require-tag", "environment").Must(t)
	c := startIn(t, s, "{controlPlane: {count: 1}, nodePools: {general: {count: 1, zones: [1]}}, addons: {snapshots: true}}")
	first := c.StartLedger(t, "first", "", "")
	c.Apply(t, fmt.Sprintf(snapshot, "persistentVolumeClaimName: "+first.Claim()))
	c.Kubectl("wait", "volumesnapshot/early", "--for=jsonpath={.status.readyToUse}=true", "--timeout=3m").Must(t)
	c.CheckTagged(t, "environment", "sandbox")

	const text = "a=b, c"
	written, before := first.Nodes(t), c.processes(t, members(1)[0])
	c.Edit(t, "tags: {environment: '"+text+"'}")
	c.UpByPlan(t)
	assert.Equal(t, before, c.processes(t, members(1)[0]))
	assert.Equal(t, written, first.Nodes(t))
	second := c.StartLedger(t, "second", "", "")
	require.NotEmpty(t, second.Nodes(t))
	assert.Equal(t, text, second.Disk(t).Tags["environment"])
	rig.Eventually(t, 2*time.Minute, func() error {
		for _, each := range append(c.Resources(t, "/loadBalancers"), c.Resources(t, "/publicIPAddresses")...) {
			if each.Tags["environment"] != text {
				return fmt.Errorf("%s has the tags %v", each.ID, each.Tags)
			}
		}
		return nil
	})
	c.Up("--refresh", "--expect-no-changes").Must(t)
}
