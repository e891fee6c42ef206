package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestLongAzureSmoke(t *testing.T) {
	s := newSandbox(t, "--kubernetes="+kube36.kubernetes+","+kube37.kubernetes)
	smoke := s.Exec("make", "azure-smoke", "LOCATION=swedencentral", "ALLOW=203.0.113.0/24")
	rig.Step(t, "it says which quota to ask for", func(t *testing.T) {
		s.Command("subscription", "--new").Must(t)
		assert.Regexp(t, `standardDSv5Family .* ask for a limit of 12`, smoke.MustFail(t))
		s.Command("subscription", "--new", "--quota", "cores=12,standardDSv5Family=12").Must(t)
	})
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
