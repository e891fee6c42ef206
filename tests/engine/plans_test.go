package engine_test

import (
	"testing"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestAnUpdateKeepsToItsSavedPlan(t *testing.T) {
	stack := newStack(t, "dev")
	for _, edit := range [][2]string{
		{"a new cluster", "{}"},
		{"no change", "{}"},
		{"a tag", "tags: {owner: ops}"},
		{"pools", "nodePools: {general: {size: Standard_D4s_v5}, more: {count: 1}}"},
		{"an upgrade in place", "{controlPlane: {apiServer: {extraArgs: {v: '2'}}}, api: {allowedCIDRs: [192.0.2.0/24]}}"},
		{"another VM", "{controlPlane: {size: Standard_D4s_v5}, tags: {owner: null}}"},
		{"more members and larger disks", "{controlPlane: {count: 3}, etcd: {diskSizeGB: 32}, nodePools: {more: null}}"},
	} {
		rig.Step(t, edit[0], func(t *testing.T) {
			stack.Edit(t, edit[1])
			stack.UpByPlan(t)
		})
	}
}

func TestARunningClusterKeepsToItsSavedPlan(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "{workloadIdentity: {enabled: true, identities: {reader: {namespace: shop, serviceAccount: reader}}}}")
	stack.Up().Must(t)
	for _, edit := range []string{"tags: {owner: ops}", "nodePools: {general: {labels: {a: b}}, more: {minCount: 0, maxCount: 2}}"} {
		newHeartbeats(t, stack).post(t, 0)
		stack.Edit(t, edit)
		stack.UpByPlan(t)
	}
}
