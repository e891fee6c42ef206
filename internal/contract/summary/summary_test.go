package summary

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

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
