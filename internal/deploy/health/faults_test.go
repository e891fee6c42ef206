package health_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
)

func TestABrokenPartIsNamedBeforeWhatFollowsFromIt(t *testing.T) {
	s := stateWith(reporting("a", func(beat *heartbeat.Beat) {
		beat.Fault, beat.ServiceProblem, beat.WorkerFault = "kube-controller-manager does not run", "no endpoints", "w fails"
	}))
	assert.Equal(t, []string{"a reports: kube-controller-manager does not run; pulumi up converges it again"}, s.Troubles(members))
	assert.True(t, s.NeedsApply("a", members))
	assert.Empty(t, s.Warnings(members))
}

func TestAMemberThatIsDownGoesBeforeOneWithABrokenPart(t *testing.T) {
	s := stateWith(reporting("a", func(beat *heartbeat.Beat) { beat.ObjectFault = "gone" }), crashed("c"))
	assert.Equal(t, []string{"c", "a", "b"}, s.Order(members))
	assert.Len(t, s.Troubles(members), 2)
}

func TestAWorkersWordDisturbsNoMember(t *testing.T) {
	s := stateWith(reporting("a", func(beat *heartbeat.Beat) { beat.WorkerFault = "w fails" }))
	assert.Empty(t, s.Troubles(members))
	assert.Contains(t, s.WorkerFault(), "w fails")
	assert.Equal(t, []string{s.WorkerFault()}, s.Warnings(members))
}
