package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStateFromBeforeARotationAndARoll(t *testing.T) {
	c := cluster{Stack: newSandbox(t).Stack(t, "sandbox")}
	c.up(t, "{controlPlane: {count: 1}, nodePools: {general: {count: 1, zones: [1]}}, addons: {metricsServer: {enabled: false}}}")
	c.SaveKubeconfig(t)
	stale := filepath.Join(t.TempDir(), "state.json")
	c.Pulumi("stack", "export", "--file", stale).Must(t)

	c.up(t, "{rotate: {secretsKey: 1}, nodePools: {general: {kubelet: {maxPods: 100}}}}")
	c.Kubectl("create", "secret", "generic", "password", "--from-literal=text=open").Must(t)
	backup, member := strings.TrimSpace(c.Lazuli("backup").Must(t)), members(1)[0]
	const keys = "cat /etc/kubernetes/apiserver/encryption.yaml /etc/kubernetes/pki/backup.key | sha256sum"
	before, workers := c.Shell(member, keys).Must(t), c.versions(t, general)

	c.Pulumi("stack", "import", "--file", stale).Must(t)
	c.Up("--refresh").Must(t)
	assert.Equal(t, before, c.Shell(member, keys).Must(t))
	assert.Equal(t, workers, c.versions(t, general))

	// This also starts the API server again.
	c.up(t, restoreFrom(backup))
	assert.Equal(t, "b3Blbg==", c.Kubectl("get", "secret/password", "--output=jsonpath={.data.text}").Must(t))
	c.checkSettled(t, 1, 1)
}
