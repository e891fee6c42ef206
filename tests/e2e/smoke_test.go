package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestAzureSmoke(t *testing.T) {
	s := newSandbox(t, "--kubernetes="+kube36.kubernetes+","+kube37.kubernetes)
	smoke := s.Exec("make", "azure-smoke", "LOCATION=westeurope", "ALLOW=203.0.113.0/24")
	rig.Step(t, "it cleans up after a failure", func(t *testing.T) {
		s.Command("fault", "--corrupt", "/kubeadm$").Must(t)
		assert.Contains(t, smoke.MustFail(t), `step "create" failed`)
		assert.Empty(t, s.Resources(t, ""))
	})
	rig.Step(t, "it passes, and cleans up", func(t *testing.T) {
		s.Command("fault").Must(t)
		smoke.Must(t)
		assert.Empty(t, s.Resources(t, ""))
	})
}
