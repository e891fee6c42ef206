package summary

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAddonsGoWithTheClusterOfTheirCA(t *testing.T) {
	secret := func(text string) string { return `{"plaintext": ` + strconv.Quote(strconv.Quote(text)) + `}` }
	addon := func(content string) string {
		return `{"type": "lazuli:addons:AzureDisk", "outputs": {"installed": ` + secret(content) + `}},`
	}
	stateWith := func(addons string) []byte {
		return []byte(`{"deployment": {"resources": [` + addons + `{"type": "lazuli:addons:MetricsServer"},
			{"type": "lazuli:addons:Autoscaler", "outputs": {"installed": {"ciphertext": "v1:x"}}},
			{"type": "lazuli:index:ControlPlane", "outputs": {"cluster": "blue", "members": ["blue-cp-0"]}},
			{"type": "lazuli:index:ControlPlane", "outputs": {"cluster": "red", "members": ["red-cp-0"],
				"kubeconfig": ` + secret("clusters: [{cluster: {certificate-authority-data: cmVk}}]") + `}}]}}`)
	}
	red, err := find(stateWith(addon(`{"version": 1, "ca": "red", "objects": [{"kind": "A"}]}`)+
		addon(`{"version": 1, "ca": "blue", "objects": [{"kind": "B"}]}`)), "red")
	require.NoError(t, err)
	assert.Equal(t, []map[string]any{{"kind": "A"}}, red.AddonObjects)
	_, err = find(stateWith(addon(`{"version": 2}`)), "red")
	assert.ErrorContains(t, err, "a later version of Lazuli")
}

func TestFindingOneOfSeveralClusters(t *testing.T) {
	state := []byte(`{"deployment": {"resources": [
		{"type": "lazuli:index:NodePool", "outputs": {"cluster": "red", "scaleSetNames": ["a"]}},
		{"type": "lazuli:index:NodePool", "outputs": {"cluster": "blue", "scaleSetNames": ["b"]}},
		{"type": "lazuli:index:NodePool"},
		{"type": "lazuli:index:ControlPlane", "outputs": {"cluster": "red", "members": ["red-cp-0"], "kubeconfig": {"plaintext": "\"open\""}}},
		{"type": "lazuli:index:ControlPlane", "outputs": {"cluster": "blue", "members": ["blue-cp-0"], "kubeconfig": {"ciphertext": "v1:x"}}}]}}`)
	for name, want := range map[string]Cluster{
		"red":  {Name: "red", Members: []string{"red-cp-0"}, Kubeconfig: "open", ScaleSetNames: []string{"a"}},
		"blue": {Name: "blue", Members: []string{"blue-cp-0"}, ScaleSetNames: []string{"b"}},
	} {
		got, err := find(state, name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := find(state, "")
	assert.EqualError(t, err, "choose one of the stack's clusters with --cluster: red, blue")
	_, err = find([]byte(`{}`), "")
	assert.ErrorContains(t, err, "the stack has no cluster")
}
