package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestLongAWorkerWithItsOwnKernel(t *testing.T) {
	stack := newSandbox(t, "--kubernetes="+rig.Kubernetes, "--own-kernel=-general-").Stack(t, "sandbox")
	stack.Edit(t, rig.NoAddons)
	stack.Edit(t, "{controlPlane: {count: 1}, nodePools: {general: {count: 1, size: Standard_D2s_v6, "+
		"dataDisks: {data: {lun: 3, sizeGB: 1, mountPath: /data}}}}}")
	stack.Up().Must(t)
	stack.SaveKubeconfig(t)
	node := stack.Nodes(t, general)[0]
	try := func(script string) (string, error) {
		body, err := json.Marshal([]string{script})
		require.NoError(t, err)
		return stack.ARM("POST", strings.TrimPrefix(node.Spec.ProviderID, "azure://")+"/runCommand",
			fmt.Sprintf(`{"commandId": "RunShellScript", "script": %s}`, body)).Try()
	}
	expect := func(t *testing.T, script, want string) {
		t.Helper()
		printed, err := try(script)
		require.NoError(t, err)
		assert.Contains(t, printed, `[stdout]\n`+want, script)
	}
	inPod := func(script string) rig.Command {
		return stack.Kubectl("exec", "deployment/guest", "--", "sh", "-c", script)
	}
	stack.Apply(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: guest}, spec: {selector: {matchLabels: {app: guest}},
		template: {metadata: {labels: {app: guest}}, spec: {tolerations: [{key: example.com/rehearsal, operator: Exists}],
		terminationGracePeriodSeconds: 1, containers: [{name: idle, image: busybox, command: [sleep, "3600"]}]}}}}`)

	check := func(t *testing.T) {
		rig.Eventually(t, 10*time.Minute, func() error {
			_, err := inPod("nslookup kubernetes.default.svc.cluster.local").Try()
			return err
		})
		expect(t, "stat -fc %T /sys/fs/cgroup", "cgroup2fs")
		expect(t, "grep -cE '^(overlay|br_netfilter|nf_conntrack) ' /proc/modules", "3")
		expect(t, "echo $(sysctl -n net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables net.netfilter.nf_conntrack_max "+
			"fs.inotify.max_user_instances)", "1 1 1048576 8192")
		expect(t, "echo $(sysctl -n kernel.panic kernel.panic_on_oops net.ipv4.neigh.default.gc_thresh3)", "10 1 16384")
		expect(t, "findmnt -no SOURCE /data", "/dev/nvme0n")
		expect(t, "echo $(grep ^nameserver /etc/resolv.conf) $(grep resolvConf /etc/kubernetes/kubelet.yaml)",
			"nameserver 127.0.0.53 resolvConf: /run/systemd/resolve/resolv.conf")
		assert.Equal(t, "cri-containerd.apparmor.d (enforce)\n", inPod("cat /proc/self/attr/current").Must(t))

		url := stack.Shell(members(1)[0], `. /etc/lazuli/environment && printf %s "${LAZULI_METADATA_URL:?}"`).Must(t)
		expect(t, "curl -so /dev/null -w '%{http_code}' -H Metadata:true '"+url+"/metadata/instance?api-version=2021-02-01'", "200")
		assert.Contains(t, inPod("wget -T5 -O- "+url+"/metadata/instance").MustFail(t), "timed out")
	}
	rig.Step(t, "it joins and runs a pod", check)
	rig.Step(t, "it comes back from a reboot", func(t *testing.T) {
		expect(t, "echo kept >/data/file && systemd-run --quiet --on-active=5 systemctl reboot && echo going", "going")
		rig.Eventually(t, 10*time.Minute, func() error {
			if now := stack.Nodes(t, general)[0]; now.Status.NodeInfo.BootID == node.Status.NodeInfo.BootID {
				return fmt.Errorf("%s is still in its first boot", node.Name)
			}
			return stack.CheckNodes(t, general, 1)
		})
		expect(t, "cat /data/file", "kept")
		check(t)
	})
	assert.Contains(t, stack.Command("status").Must(t), `"linkLocalPackets":0,`)
}
