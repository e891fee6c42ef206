package cluster_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func checkRoll(t *testing.T, stack rig.Stack, ledger rig.Ledger) {
	before := ledger.Nodes(t)
	stack.Command("fault", "--corrupt", "/kubelet$").Must(t)
	stack.Edit(t, "nodePools: {general: {labels: {roll: one}, kubelet: {maxPods: 100}}}")
	printed := stack.Up().MustFail(t)
	assert.Regexp(t,
		`node sandbox-general-\w+-000000 failed at step "download kubelet": wrong checksum for .*end of /var/log/lazuli/apply.log:.*step: download`,
		printed)
	assert.Regexp(t, `Node: +sandbox-general-\w+-000000\s+Step: +download kubelet\s+Cause: +wrong checksum`, printed)
	checkCLIOnAFailedWorker(t, stack)
	assert.Equal(t, before, ledger.Nodes(t))

	stack.Command("fault").Must(t)
	stack.Up().Must(t)
	require.NoError(t, stack.CheckNodes(t, workers, 2))
	require.NoError(t, stack.CheckNodes(t, "roll=one", 2))
	ledger.CheckMoved(t, before)
}

func checkRestore(t *testing.T, stack rig.Stack, ledger rig.Ledger) {
	written := ledger.Nodes(t)
	mixup := stack.MixUp(t, written[len(written)-1], func(rig.Mixup) { stack.Kubectl("create", "configmap", "earlier").Must(t) })
	stack.Kubectl("create", "configmap", "later").Must(t)
	mixup.Restore(t)
	assert.Equal(t, "configmap/earlier\n",
		stack.Kubectl("get", "configmaps", "earlier", "later", "--ignore-not-found", "--output=name").Must(t))
	assert.ElementsMatch(t, members, stack.EtcdVoters(t, members[0]))
	require.NoError(t, stack.CheckNodes(t, "", 5))
	assert.Equal(t, written, ledger.Nodes(t))
}

// loadImage has the sandbox serve an image of the user's, which prints its own name.
func loadImage(t *testing.T, s rig.Sandbox, name string) {
	program := s.Shell(members[0], "cat $(find /var/lib/containerd -type f -path '*/bin/busybox' | head -1)").Must(t)
	pack := func(files map[string]string) string {
		var packed bytes.Buffer
		archive := tar.NewWriter(&packed)
		for path, content := range files {
			require.NoError(t, archive.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(content))}))
			_, err := archive.Write([]byte(content))
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		return packed.String()
	}
	layer, path := pack(map[string]string{"echo": program}), filepath.Join(t.TempDir(), "image.tar")
	require.NoError(t, os.WriteFile(path, []byte(pack(map[string]string{
		"layer.tar":     layer,
		"manifest.json": fmt.Sprintf(`[{"Config": "config.json", "RepoTags": [%q], "Layers": ["layer.tar"]}]`, name),
		"config.json": fmt.Sprintf(
			`{"os": "linux", "architecture": "amd64", "config": {"Entrypoint": ["/echo", %q]}, "rootfs": {"type": "layers", "diff_ids": ["sha256:%s"]}}`,
			name, digest.Of(layer)),
	})), 0o600))
	s.Command("load", path).Must(t)
}

func checkLoadedImage(t *testing.T, s rig.Sandbox, name string) {
	s.Kubectl("run", "loaded", "--image="+name, "--restart=Never").Must(t)
	s.Kubectl("wait", "pod/loaded", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=2m").Must(t)
	assert.Equal(t, name+"\n", s.Kubectl("logs", "loaded").Must(t))
}
