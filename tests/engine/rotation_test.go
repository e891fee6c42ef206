package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func (h *heartbeats) postKeys(t *testing.T, keys nodeconfig.Keys, settled bool) {
	for i := range h.beats {
		h.beats[i].Keys, h.beats[i].KeysSettled = keys, settled
	}
	h.post(t, 0)
}

// checkPhaseStays allows for the rollout, which runs again since no gate fills a scale set here, and for new keys to
// become protected.
func checkPhaseStays(t *testing.T, stack rig.Stack, flags ...string) {
	for _, change := range stack.Changes(t, append([]string{"up", "--yes", "--skip-preview"}, flags...)...) {
		assert.Regexp(t, gateType+` cluster-rollout$|^same (tls:\S+|pulumi:index:Stash) \S+-1$`, change.String())
	}
}

func TestAProtectedStackRotatesItsKeysAndSurvivesTheLossOfItsState(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "{protect: true, workloadIdentity: {enabled: true}}")
	stack.Up().Must(t)
	h := newHeartbeats(t, stack)
	output := func(name string) string {
		return strings.TrimSpace(stack.Pulumi("stack", "output", name, "--show-secrets").Must(t))
	}
	countPublished := func() int {
		return strings.Count(stack.Exec("curl", "-sSf", output("oidcIssuerURL")+"openid/v1/jwks").Must(t), `"kid"`)
	}
	stack.Edit(t, "rotate: {admin: 1, secretsKey: 1, serviceAccountKey: 1, certificateAuthorities: 1}")
	keys := nodeconfig.Keys{}
	for _, next := range []struct {
		phase     nodeconfig.Phase
		rolls     bool
		published int
	}{{nodeconfig.Trusting, true, 2}, {nodeconfig.Using, true, 2}, {nodeconfig.Rotated, false, 1}} {
		h.postKeys(t, keys, keys != nodeconfig.Keys{})
		emptySets(t, stack)
		before, rolled := output("kubeconfig"), false
		for _, change := range stack.Changes(t, "up", "--yes", "--skip-preview") {
			rolled = rolled || strings.HasSuffix(change.Type, ":VirtualMachineScaleSet")
			assert.NotRegexp(t, `^(replace|delete) (pulumi:providers:|\S+:(SelfSignedCert|VirtualMachine) )`, change.String())
		}
		assert.Equal(t, next.rolls, rolled, next.phase)
		assert.NotEqual(t, before, output("kubeconfig"))
		assert.Equal(t, next.published, countPublished())

		reached := nodeconfig.Rotation{To: 1, Phase: next.phase}
		keys = nodeconfig.Keys{Admin: 1, Secrets: 1, ServiceAccounts: reached, Authorities: reached}
		h.postKeys(t, keys, false)
		checkPhaseStays(t, stack) // The members have not settled.
	}
	stack.Try(t, func() {
		assert.Contains(t, stack.Pulumi("preview").MustFail(t), `rotate.admin: "0": the cluster has 1`)
	}, "rotate: {admin: 0}")

	rig.Step(t, "the state comes back from an export", func(t *testing.T) {
		kubeconfig, export := output("kubeconfig"), filepath.Join(t.TempDir(), "state.json")
		settings, err := os.ReadFile(stack.File())
		require.NoError(t, err)
		stack.Pulumi("stack", "export", "--file", export).Must(t)
		stack.Pulumi("stack", "rm", "--force", "--yes").Must(t)

		require.NoError(t, os.WriteFile(stack.File(), settings, 0o600))
		stack.Pulumi("stack", "init", stack.Name).Must(t)
		stack.Pulumi("stack", "import", "--file", export).Must(t)
		h.postKeys(t, keys, true)
		checkPhaseStays(t, stack, "--refresh")
		assert.Equal(t, kubeconfig, output("kubeconfig"))
	})
}
