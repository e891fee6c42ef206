package noderelease

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/fingerprint"
)

func beforeSafeDefaults() Release { return Release{Level: guardingLevel - 1, Pins: Newest().Pins} }

func withNetwork(network string) (spec.Cluster, error) {
	settings, err := spec.Parse([]byte("{kubernetesVersion: 1.37.3, api: {access: private}, network: " + network + "}"))
	if err != nil {
		return settings, err
	}
	return settings.OnPodNetwork(spec.PodNetwork{CNI: spec.Routes})
}

func TestPoliciesAreEnforcedByDefaultFromTheirLevelOn(t *testing.T) {
	earlier := beforeSafeDefaults()
	for network, want := range map[string][]bool{
		"{}":                           {false, true},
		"{policy: null}":               {false, true},
		"{policy: true}":               {true, true},
		"{policy: false}":              {false, false},
		"{policy: 'False'}":            {false, false},
		"{ignorePolicies: true}":       {false, false},
		"{cni: none}":                  {false, false},
		"{cni: cilium, policy: false}": {false, false},
	} {
		settings, err := withNetwork(network)
		require.NoError(t, err, network)
		was, is := earlier.Fill(settings), Newest().Fill(Newest().Fill(settings))
		assert.Equal(t, want, []bool{was.Network.Policy, is.Network.Policy}, network)
		assert.Empty(t, earlier.Check(was), network)
	}
}

func TestPolicyFalseRestartsNothingOnAnEarlierRelease(t *testing.T) {
	sum := func(network string) string {
		settings, err := withNetwork(network)
		require.NoError(t, err)
		return fingerprint.Settings(beforeSafeDefaults().Fill(settings), spec.AgentBinary{}, "")
	}
	assert.Equal(t, sum("{}"), sum("{policy: false}"))
}

func TestIgnoringPoliciesIsRefusedWhereItCannotHold(t *testing.T) {
	_, err := withNetwork("{policy: true, ignorePolicies: true}")
	require.ErrorContains(t, err, `network.ignorePolicies: "true": network.policy says the opposite`)
	_, err = withNetwork("{cni: cilium, ignorePolicies: true}")
	require.ErrorContains(t, err, `network.ignorePolicies: "true": this is for network.cni overlay and routes`)
}

func TestTheMoveToSafeDefaultsListsThem(t *testing.T) {
	kubernetes := version.Version{Major: 1, Minor: 37}
	assert.Contains(t, beforeSafeDefaults().Changes(Newest(), kubernetes), "enforces NetworkPolicies (network.policy)")
	assert.NotContains(t, older().Changes(Newest(), kubernetes), "defaults")
	assert.NotContains(t, Newest().Changes(beforeSafeDefaults(), kubernetes), "defaults")
}
