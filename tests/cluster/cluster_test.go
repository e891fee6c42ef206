// Package cluster_test boots real clusters. It needs root on Linux.
package cluster_test

import (
	"encoding/base64"
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/deploy/known"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const workers = "lazuli.io/pool=general"

var members = []string{"sandbox-cp-0", "sandbox-cp-1", "sandbox-cp-2"}

func TestMakeUp(t *testing.T) {
	s := rig.New(t)
	rig.Step(t, "make up, which says what it waits for", func(t *testing.T) {
		printed := s.Make("up").Must(t)
		assert.Len(t, regexp.MustCompile(`(?m)^sandbox-\S+ +Ready `).FindAllString(printed, -1), 5)
		assert.Regexp(t, `sandbox-cp-\d apply: start [\w ]+: waiting: `, printed)
	})
	s.BuildCLI(t)
	stack, ledger := s.Stack(t, "sandbox"), s.StartLedger(t, "ledger", "", "topology.kubernetes.io/zone: westeurope-2")

	rig.Step(t, "nodes have provider IDs, zones and a pod network", func(t *testing.T) { checkNodes(t, s) })
	rig.Step(t, "etcd has three members on their own disks", func(t *testing.T) { checkEtcd(t, s) })
	rig.Step(t, "no flag of the real programs is refused as unknown", func(t *testing.T) { checkKnownFlags(t, s) })
	rig.Step(t, "pods, DNS, logs, exec and top work", func(t *testing.T) { checkWorkloads(t, s) })
	rig.Step(t, "a claim binds in its pod's zone", func(t *testing.T) {
		ledger.CheckMoved(t, []string{})
		assert.Equal(t, []string{"2"}, ledger.Disk(t).Zones)
		s.CheckOnePerMember(t, "azure-disk-controller", 2)
	})
	rig.Step(t, "a second up changes nothing", func(t *testing.T) {
		stack.Pulumi("up", "--yes", "--expect-no-changes").Must(t)
		stack.Pulumi("up", "--yes", "--expect-no-changes", "--refresh").Must(t)
	})
	rig.Step(t, "the CLI shows the cluster, its logs and its backups", func(t *testing.T) { checkCLI(t, stack) })
	rig.Step(t, "no secret is in plain sight", func(t *testing.T) { checkSecrets(t, stack) })
	const ownImage = "registry.example.com/team/shop:1.0"
	loadImage(t, s, ownImage)
	rig.Step(t, "a worker that cannot boot stops a roll, and the next up finishes it with the volume",
		func(t *testing.T) { checkRoll(t, stack, ledger) })
	rig.Step(t, "a node that is made later pulls a loaded image", func(t *testing.T) { checkLoadedImage(t, s, ownImage) })
	rig.Step(t, "a backup is restored, and each pod gets its own volume", func(t *testing.T) { checkRestore(t, stack, ledger) })
	rig.Step(t, "nothing was aimed at the link-local address", func(t *testing.T) {
		assert.Contains(t, s.Command("status").Must(t), `"linkLocalPackets":0,`)
	})

	rig.Step(t, "the CLI is of use with the API down", func(t *testing.T) { checkCLIWithTheAPIDown(t, stack) })

	running := s.Footprint(t)
	rig.Step(t, "destroy empties the subscription", func(t *testing.T) {
		stack.Pulumi("destroy", "--yes").Must(t)
		assert.Empty(t, s.Resources(t, ""))
	})
	rig.Step(t, "make down leaves nothing", func(t *testing.T) { running.CheckGoneAfterDown(t, s) })
}

func checkNodes(t *testing.T, s rig.Sandbox) {
	require.NoError(t, s.CheckNodes(t, "", 5))
	assert.Empty(t, s.Resources(t, "/routeTables"))
	zones := map[string]string{}
	for _, machine := range s.Resources(t, "/virtualMachines") {
		zones["azure://"+machine.ID] = "westeurope-" + machine.Zones[0]
	}
	nodes := s.Nodes(t, "")
	for _, node := range nodes {
		require.Contains(t, zones, node.Spec.ProviderID)
		assert.Equal(t, []string{"v" + rig.Kubernetes, "containerd://" + pins.Newest[pins.Containerd]}, []string{
			node.Status.NodeInfo.KubeletVersion, node.Status.NodeInfo.ContainerRuntimeVersion,
		})
		assert.Equal(t, zones[node.Spec.ProviderID], node.Labels[corev1.LabelTopologyZone])
		assert.Equal(t, "Overlay", kube.Condition(&node, kube.PodsReachable).Reason)
	}
	for i, name := range members {
		assert.Equal(t, name, nodes[i].Name)
		assert.Equal(t, fmt.Sprint("westeurope-", i+1), nodes[i].Labels[corev1.LabelTopologyZone])
	}
}

func checkEtcd(t *testing.T, s rig.Sandbox) {
	assert.ElementsMatch(t, members, s.EtcdVoters(t, members[0]))
	devices := map[string]bool{}
	for i, disk := range s.Resources(t, "/disks")[:len(members)] {
		assert.True(t, strings.HasSuffix(disk.ManagedBy, "/"+members[i]), "%s is attached to %s", disk.Name,
			disk.ManagedBy)
		attached := s.Shell(members[i], "readlink -f /dev/disk/azure/scsi1/lun0").Must(t)
		assert.Equal(t, attached,
			s.Shell(members[i], "findmnt -no SOURCE --target /var/lib/etcd/data/member/wal").Must(t))
		devices[attached] = true
	}
	assert.Len(t, devices, 3)
}

func checkKnownFlags(t *testing.T, s rig.Sandbox) {
	for _, program := range []known.Kind{known.APIServer, known.ControllerManager, known.Scheduler} {
		help := s.Kubectl("exec", "--namespace=kube-system", string(program)+"-"+members[0], "--", string(program), "--help").Must(t)
		flags := regexp.MustCompile(`(?m)^ {2,6}(?:-\w, )?--([a-z0-9-]+)`).FindAllStringSubmatch(help, -1)
		require.NotEmpty(t, flags)
		for _, flag := range flags {
			assert.Contains(t, append(program.In(pins.NewestMinor), "help", "version"), flag[1], program)
		}
	}
}

const workload = `
apiVersion: v1
kind: Pod
metadata: {name: server, labels: {app: server}}
spec:
  nodeName: %s
  terminationGracePeriodSeconds: 0
  containers:
    - name: server
      image: busybox
      command: [sh, -c, "echo hello >/tmp/index.html && exec httpd -f -vv -p 8080 -h /tmp"]
---
apiVersion: v1
kind: Service
metadata: {name: server}
spec: {selector: {app: server}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Pod
metadata: {name: client}
spec:
  nodeName: %s
  terminationGracePeriodSeconds: 0
  containers: [{name: client, image: busybox, command: [sleep, "3600"]}]
`

func checkWorkloads(t *testing.T, s rig.Sandbox) {
	server := s.Kubectl("config", "view", "--output=jsonpath={.clusters[0].cluster.server}").Must(t)
	assert.Regexp(t, `^https://198\.51\.100\.\d+:6443$`, server, "the kubeconfig must name the public load balancer")

	names := rig.Names(s.Nodes(t, workers))
	s.Apply(t, fmt.Sprintf(workload, names[0], names[1]))
	s.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/server", "pod/client").Must(t)
	var reply string
	rig.Eventually(t, time.Minute, func() (err error) {
		reply, err = s.Kubectl("exec", "client", "--", "wget", "-qO-", "-T5",
			"http://server.default.svc.cluster.local").Try()
		return err
	})
	assert.Equal(t, "hello\n", reply)
	assert.Regexp(t, `Name:\s+management.azure.com`,
		s.Kubectl("exec", "client", "--", "nslookup", "-type=a", "management.azure.com.").Must(t))
	client := net.ParseIP(s.Kubectl("get", "pod/client", "--output=jsonpath={.status.podIP}").Must(t))
	assert.Contains(t, s.Kubectl("logs", "server").Must(t), client.String(),
		"the server must see the client's own address")

	rig.Eventually(t, 2*time.Minute, func() error {
		top, err := s.Kubectl("top", "nodes", "--no-headers").Try()
		if measured := regexp.MustCompile(`\d+m .* \d+Mi`).FindAllString(top, -1); err == nil && len(measured) != 5 {
			return fmt.Errorf("not all nodes are measured:\n%s", top)
		}
		return err
	})
	assert.NotContains(t,
		s.Kubectl("get", "--namespace=kube-system", "deployment/metrics-server", "--output=json").Must(t), "insecure")
}

func checkSecrets(t *testing.T, stack rig.Stack) {
	// The first line of each key's body.
	var secrets []string
	for _, key := range regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----\\+n([^\\]+)`).FindAllStringSubmatch(
		stack.Pulumi("stack", "export", "--show-secrets").Must(t), -1) {
		secrets = append(secrets, key[1])
	}
	require.NotEmpty(t, secrets, "the search must be able to find keys")

	worker := stack.Nodes(t, workers)[0].Name
	customData := stack.Shell(worker, "cat /var/lib/cloud/instance/user-data.txt").Must(t)
	require.Contains(t, customData, "task='apply'")
	for place, text := range map[string]string{
		"the exported state":  stack.Pulumi("stack", "export").Must(t),
		"custom data":         customData,
		"resources and tags":  stack.ARM("GET", "/resources").Must(t),
		"the worker's config": stack.Shell(worker, "cat /etc/lazuli/config.json /var/log/lazuli/*").Must(t),
		"the member's configs": stack.Shell(members[0],
			"cat /etc/lazuli/config.json /etc/kubernetes/azure.json /var/log/lazuli/*").Must(t),
	} {
		for _, encoded := range regexp.MustCompile(`[A-Za-z0-9+/]{100,}={0,2}`).FindAllString(text, -1) {
			decoded, _ := base64.StdEncoding.DecodeString(encoded) // Whatever part decodes is searched.
			text += string(decoded)
		}
		for _, secret := range append(secrets, "PRIVATE KEY") {
			assert.False(t, strings.Contains(text, secret), "%s holds a private key", place)
		}
	}
}
