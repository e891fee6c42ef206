package cluster_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/cli/operate"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func checkCLI(t *testing.T, stack rig.Stack) {
	assert.Equal(t, strings.TrimSpace(stack.Pulumi("stack", "output", "kubeconfig", "--show-secrets").Must(t)),
		strings.TrimSpace(stack.Lazuli("kubeconfig").Must(t)))

	backup := strings.TrimSpace(stack.Lazuli("backup").Must(t))
	listed := rig.Decode[struct{ Backups []operate.Backup }](t, stack.Lazuli("backups", "--format=json")).Backups
	require.NotEmpty(t, listed)
	newest := listed[len(listed)-1]
	assert.Equal(t, []string{backup, rig.Kubernetes}, []string{newest.Name, newest.Kubernetes})
	assert.Greater(t, newest.Bytes, int64(1<<20))

	status := rig.Decode[operate.Status](t, stack.Lazuli("status", "--format=json"))
	assert.Equal(t, map[string]bool{members[0]: true, members[1]: true, members[2]: true}, status.Etcd)
	assert.Equal(t, backup, status.LastBackup)
	assert.WithinDuration(t, time.Now().AddDate(0, 0, 365), status.CertificatesExpire, 24*time.Hour)
	require.Len(t, status.Nodes, 5)
	assert.Equal(t, operate.Node{
		Name:       rig.Names(stack.Nodes(t, workers))[0],
		Pool:       "general",
		Machine:    "running",
		Ready:      new(true),
		UpToDate:   true,
		Kubernetes: rig.Kubernetes,
	}, status.Nodes[3])
	t.Log("\n" + stack.Lazuli("status").Must(t))

	assert.Contains(t, stack.Lazuli("logs", members[1], "--log=etcd").Must(t), `"caller":`)
	assert.Contains(t, stack.Lazuli("logs", members[1], "--log=kube-proxy").Must(t), "nftables")
	assert.Contains(t, stack.Lazuli("__complete", "logs", "").Must(t), status.Nodes[4].Name)
	assert.Contains(t, stack.Lazuli("kubeconfig", "--user").MustFail(t), "set api.authentication.jwt")
	lockedOut := stack.Exec("env", "PULUMI_CONFIG_PASSPHRASE=wrong", filepath.Join(rig.Checkout(), "bin", "lazuli"),
		"status", "--cwd", stack.Dir)
	assert.Contains(t, lockedOut.Must(t), "the stack's secrets cannot be read")
	assert.Contains(t, stack.Lazuli("logs", "nobody").MustFail(t), `the cluster has no node "nobody"`)
}

func unwellStatus(t *testing.T, stack rig.Stack) (status operate.Status) {
	printed, err := stack.Lazuli("status", "--format=json").Try()
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	require.Equal(t, 3, exit.ExitCode(), err)
	require.NoError(t, json.Unmarshal([]byte(printed), &status))
	return status
}

func checkCLIOnAFailedWorker(t *testing.T, stack rig.Stack) {
	nodes := unwellStatus(t, stack).Nodes
	i := slices.IndexFunc(nodes, func(node operate.Node) bool { return !*node.Ready })
	require.GreaterOrEqual(t, i, 0)
	assert.Contains(t, stack.Lazuli("logs", nodes[i].Name).Must(t), "wrong checksum")
}

func checkCLIWithTheAPIDown(t *testing.T, stack rig.Stack) {
	for _, member := range members {
		stack.ARM("POST",
			"/resourceGroups/"+naming.NodesGroup("sandbox")+"/providers/Microsoft.Compute/virtualMachines/"+member+
				"/powerOff").Must(t)
	}
	status := unwellStatus(t, stack)
	assert.Contains(t, status.API, "does not answer")
	assert.Empty(t, status.Etcd)
	assert.Equal(t, operate.Node{
		Name:       members[0],
		Machine:    "stopped",
		UpToDate:   true,
		Kubernetes: rig.Kubernetes,
	}, status.Nodes[0])
	assert.Contains(t, status.Problems[0], "az vm start")
	require.Regexp(t, `^\d{8}T\d{6}Z$`, status.LastBackup)
	assert.Contains(t, stack.Lazuli("backups").Must(t), status.LastBackup)
	assert.Contains(t, stack.Lazuli("backup").MustFail(t), "no control-plane node reports a quorum")
}
