package health_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// keyModel is three members, the pods and the scale sets, as far as their keys go.
type keyModel struct {
	members [3]nodeconfig.Keys
	// settled is the record in etcd. The others are what pods hold, and the CAs of each scale set.
	settled          nodeconfig.Keys
	podsToken        int
	podsTrust        []int
	sets             map[string]nodeconfig.Rotation
	workersSignature map[string]int
}

var keyMembers = []string{"cp-0", "cp-1", "cp-2"}

func newKeyModel() *keyModel {
	return &keyModel{podsTrust: []int{0}, sets: map[string]nodeconfig.Rotation{"": {}}, workersSignature: map[string]int{"": 0}}
}

func (m *keyModel) state() health.State {
	state := health.State{VMs: map[string]health.Power{}, Beats: map[string]heartbeat.Beat{}, Now: time.Now()}
	voters := map[string]bool{}
	for i, name := range keyMembers {
		voters[name], state.VMs[name] = true, health.Running
		state.Beats[name] = heartbeat.Beat{
			Time:        state.Now,
			Health:      heartbeat.Health{Voters: voters},
			Keys:        m.members[i],
			KeysSettled: m.members[i] == m.settled,
		}
	}
	return state
}

func (m *keyModel) next(state health.State, goal spec.Rotate) (health.KeyStep, spec.Problems) {
	sets := map[string]string{}
	for name := range m.sets {
		sets["set"+name] = name
	}
	return state.NextKeys(health.Wanted{Members: keyMembers, Rotate: goal}, sets)
}

// update lists the steps of one, between any two of which it can be killed.
func (m *keyModel) update(keys nodeconfig.Keys) (steps []func()) {
	for i := range m.members {
		steps = append(steps, func() { m.members[i] = keys })
	}
	set := rotation.Name(keys.Authorities)
	return append(steps,
		func() {
			if !slices.Contains(rotation.Trusted(m.settled.Authorities), keys.Authorities.To) {
				m.podsTrust = rotation.Trusted(keys.Authorities)
			}
			m.podsToken = rotation.InUse(keys.ServiceAccounts)
		},
		func() { m.settled = keys },
		func() {
			if _, exists := m.sets[set]; !exists {
				m.sets[set], m.workersSignature[set] = rotation.ForWorkers(keys.Authorities), rotation.InUse(keys.Authorities)
			}
		},
		func() { m.sets = map[string]nodeconfig.Rotation{set: m.sets[set]} },
	)
}

// check fails if any part would refuse another.
func (m *keyModel) check(t *testing.T) {
	for _, member := range m.members {
		for _, other := range m.members {
			require.True(t, rotation.Agree(member.Authorities, other.Authorities), "%+v", m)
			require.True(t, rotation.Agree(member.ServiceAccounts, other.ServiceAccounts), "%+v", m)
		}
		require.Contains(t, rotation.Trusted(member.ServiceAccounts), m.podsToken, "%+v", m)
		require.Contains(t, m.podsTrust, rotation.InUse(member.Authorities), "%+v", m)
		for name, set := range m.sets {
			require.Contains(t, rotation.Trusted(set), rotation.InUse(member.Authorities), "%+v", m)
			require.Contains(t, rotation.Trusted(member.Authorities), m.workersSignature[name], "%+v", m)
		}
	}
}

func TestRotationsKilledAtAnyStepNeverLoseTrustAndFinish(t *testing.T) {
	for seed := range uint64(300) {
		random, m, goal := rand.New(rand.NewPCG(seed, 19)), newKeyModel(), spec.Rotate{}
		up := func(stepsBeforeKill int) {
			step, refusals := m.next(m.state(), goal)
			require.Empty(t, refusals)
			steps := m.update(step.Keys)
			for _, do := range steps[:min(stepsBeforeKill, len(steps))] {
				do()
				m.check(t)
			}
		}
		for range 20 {
			numbers := []*int{&goal.Admin, &goal.SecretsKey, &goal.ServiceAccountKey, &goal.CertificateAuthorities}
			if random.IntN(3) == 0 {
				*numbers[random.IntN(len(numbers))] += 1 + random.IntN(2)
			}
			up(random.IntN(12))
		}
		// One to repeat a phase, two to end its rotation, and three for a number that was raised meanwhile.
		for range 6 {
			up(100)
		}
		want := nodeconfig.Keys{
			Admin:           goal.Admin,
			Secrets:         goal.SecretsKey,
			ServiceAccounts: nodeconfig.Rotation{To: goal.ServiceAccountKey},
			Authorities:     nodeconfig.Rotation{To: goal.CertificateAuthorities},
		}
		require.Equal(t, [3]nodeconfig.Keys{want, want, want}, m.members, "seed %d", seed)
	}
}

func TestARotationTakesThreeUpdatesAndSaysWhatIsLeft(t *testing.T) {
	m := newKeyModel()
	for _, want := range []string{"phase 1 of 3", "phase 2 of 3", ""} {
		step, _ := m.next(m.state(), spec.Rotate{ServiceAccountKey: 1, CertificateAuthorities: 4})
		for _, do := range m.update(step.Keys) {
			do()
		}
		lines := m.state().Rotations(keyMembers)
		if want == "" {
			assert.Empty(t, lines)
			continue
		}
		require.Len(t, lines, 2)
		assert.Regexp(t, "serviceAccountKey, "+want+".*run pulumi up again", lines[0])
		assert.Regexp(t, "certificateAuthorities, "+want+".*run pulumi up again", lines[1])
	}
}

func TestWhenARotationIsRefusedOrHeld(t *testing.T) {
	m, keys := newKeyModel(), nodeconfig.Keys{Admin: 2, ServiceAccounts: nodeconfig.Rotation{To: 1, Phase: nodeconfig.Trusting}}
	for _, do := range m.update(keys) {
		do()
	}
	_, refusals := m.next(m.state(), spec.Rotate{Admin: 1})
	assert.Regexp(t, `(?s)rotate.admin.*set this to 2 or more.*rotate.serviceAccountKey.*set this to 1 or more`, refusals.Error())

	damaged := m.state()
	damaged.VMs["cp-1"] = health.Stopped
	_, refusals = m.next(damaged, spec.Rotate{Admin: 2, ServiceAccountKey: 1, SecretsKey: 1})
	assert.Regexp(t, "rotate.secretsKey.*the VM of cp-1 is stopped", refusals.Error())

	// The update that repairs the member must pass.
	step, refusals := m.next(damaged, spec.Rotate{Admin: 2, ServiceAccountKey: 1})
	assert.Empty(t, refusals)
	assert.Equal(t, keys, step.Keys)
	assert.Contains(t, step.HeldBy, "cp-1 is stopped")

	step, _ = m.next(health.State{}, spec.Rotate{CertificateAuthorities: 3})
	assert.Equal(t, nodeconfig.Keys{Authorities: nodeconfig.Rotation{To: 3}}, step.Keys, "a new cluster has no phases")
}
