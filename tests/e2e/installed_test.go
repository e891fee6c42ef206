package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// TestWhatIsInstalled finds the parts on the cluster itself, so one that is added is tested, and must be in the manual.
func TestWhatIsInstalled(t *testing.T) {
	c := cluster{Stack: newSandbox(t, "--kubernetes="+rig.Kubernetes).Stack(t, "sandbox")}
	c.Edit(t, `{controlPlane: {count: 1, zones: [1]}, workloadIdentity: {enabled: true},
		addons: {snapshots: true}, nodePools: {general: {count: null, minCount: 1, maxCount: 2, zones: [1]}}}`)
	c.Up().Must(t)
	c.SaveKubeconfig(t)
	c.Lazuli("status").Must(t)
	c.scenario(t, "Objects", cluster.damageObjects)
	c.scenario(t, "Nodes", cluster.damageNodes)
	c.scenario(t, "BeyondTheAgents", cluster.damageWhatIsNotPutBack)
	c.scenario(t, "Addons", cluster.damageAddons)
	assert.NotContains(t, c.Up("--expect-no-changes").Must(t), "reports")
}

func checkListed(t *testing.T, names ...string) {
	page, err := os.ReadFile(filepath.Join(rig.Checkout(), "docs", "installed.md"))
	require.NoError(t, err)
	for _, name := range names {
		assert.True(t, strings.Contains(string(page), "`"+name+"`"), "docs/installed.md does not list %s", name)
	}
}

// asRoot runs kubectl as a user whose rights rest on no object.
func (c cluster) asRoot(args string) rig.Command {
	return c.Shell(members(1)[0], "kubectl --kubeconfig=/etc/kubernetes/super-admin.conf --namespace=kube-system "+args)
}

func (c cluster) objects(t *testing.T, selection string) map[string]unstructured.Unstructured {
	var list struct{ Items []map[string]any }
	printed := c.asRoot("get --show-managed-fields --output=json --ignore-not-found " + selection).Must(t)
	require.NoError(t, json.Unmarshal([]byte(cmp.Or(printed, "{}")), &list))
	found := map[string]unstructured.Unstructured{}
	for _, item := range list.Items {
		object := unstructured.Unstructured{Object: item}
		found[strings.ToLower(object.GetKind())+"/"+object.GetName()] = object
	}
	return found
}

// writtenBy names the objects that one of the managers has written, as kubectl takes them.
func (c cluster) writtenBy(t *testing.T, managers ...string) (names []string) {
	kinds := strings.Fields(c.asRoot("api-resources --verbs=list,delete --output=name").Must(t))
	kinds = slices.DeleteFunc(kinds, func(kind string) bool {
		return slices.Contains([]string{"nodes", "leases", "events", "certificatesigningrequests"}, strings.Split(kind, ".")[0])
	})
	startsWithAny := func(text string, prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
	}
	for name, object := range c.objects(t, strings.Join(kinds, ",")) {
		// The agents' records of pools and their probes change as they work.
		if !startsWithAny(object.GetName(), "lazuli-set-", "lazuli-repairs", "lazuli-probe-") &&
			slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
				return startsWithAny(entry.Manager, managers...)
			}) {
			names = append(names, name)
		}
	}
	require.NotEmpty(t, names)
	slices.Sort(names)
	return names
}

func (c cluster) damageObjects(t *testing.T) {
	// An account that has only a name has no manager.
	names := append(c.writtenBy(t, "kubeadm", "lazuli-node"),
		"serviceaccount/kube-proxy", "serviceaccount/coredns", "serviceaccount/network-policy")
	checkListed(t, names...)
	contents := func(t *testing.T) map[string]unstructured.Unstructured {
		objects := c.objects(t, strings.Join(names, " "))
		for _, object := range objects {
			for _, path := range [][]string{{"metadata"}, {"status"}, {"spec", "template", "metadata", "annotations"}} {
				unstructured.RemoveNestedField(object.Object, path...)
			}
		}
		return objects
	}
	before := contents(t)
	awaitWhole := func(t *testing.T) {
		rig.Eventually(t, 2*time.Minute, func() error {
			now := contents(t)
			for _, name := range names {
				if !assert.ObjectsAreEqual(before[name], now[name]) {
					return fmt.Errorf("%s is %v, not %v", name, now[name], before[name])
				}
			}
			return nil
		})
	}
	rig.Step(t, "deleted", func(t *testing.T) {
		c.asRoot("delete --wait=false " + strings.Join(names, " ")).Must(t)
		awaitWhole(t)
	})
	rig.Step(t, "changed", func(t *testing.T) {
		const nowhere = `{"spec": {"template": {"spec": {"nodeSelector": {"no": "where"}}}}}`
		patches := map[string]string{
			"clusterrole": `{"rules": []}`, "role": `{"rules": []}`,
			"clusterrolebinding": `{"subjects": []}`, "rolebinding": `{"subjects": []}`,
			"configmap": `{"data": null}`, "serviceaccount": `{"automountServiceAccountToken": false}`,
			"daemonset": nowhere, "deployment": `{"spec": {"replicas": 0}}`, "service": `{"spec": {"selector": {"no": "pod"}}}`,
			"validatingadmissionpolicy":        `{"spec": {"matchConditions": [{"name": "never", "expression": "false"}]}}`,
			"mutatingadmissionpolicy":          `{"spec": {"matchConditions": [{"name": "never", "expression": "false"}]}}`,
			"validatingadmissionpolicybinding": `{"spec": {"validationActions": ["Audit"]}}`,
			"mutatingadmissionpolicybinding":   `{"spec": {"policyName": "none"}}`,
			"mutatingwebhookconfiguration":     `{"webhooks": []}`,
		}
		for _, name := range names {
			kind, _, _ := strings.Cut(name, "/")
			require.Contains(t, patches, kind)
			c.asRoot("patch --type=merge " + name + " --patch='" + patches[kind] + "'").Must(t)
		}
		awaitWhole(t)
	})
	for _, workload := range []string{"daemonset/kube-proxy", "daemonset/network-policy", "deployment/coredns"} {
		c.asRoot("rollout status --timeout=3m " + workload).Must(t)
	}
	c.awaitStatus(t, "")
}

// Each breaks a part of a node that is no file of the agent's record, and then tells whether it is whole.
var nodeParts = map[string]struct{ damage, check string }{
	"kubelet":                      {"systemctl disable --now kubelet", "systemctl is-active kubelet && systemctl is-enabled kubelet"},
	"containerd":                   {"systemctl disable --now containerd", "systemctl is-active containerd && systemctl is-enabled containerd"},
	"lazuli-node":                  {"systemctl disable lazuli-node", "systemctl is-enabled lazuli-node"},
	"table ip lazuli":              {"nft flush table ip lazuli", "nft list table ip lazuli | grep drop"},
	"net.ipv4.ip_forward":          {"echo 0 >/proc/sys/net/ipv4/ip_forward", "grep 1 /proc/sys/net/ipv4/ip_forward"},
	"/etc/hosts":                   {"sed -i /lazuli.internal/d /etc/hosts", "grep lazuli.internal /etc/hosts"},
	"/usr/local/bin":               {"sha256sum /usr/local/bin/* >/root/bin && cd /usr/local/bin && rm -f $(readlink lazuli-node) lazuli-node etcdctl containerd runc kube*", "sha256sum -c /root/bin"},
	"/opt/cni/bin":                 {"sha256sum /opt/cni/bin/* >/root/cni && : >/opt/cni/bin/bridge", "sha256sum -c /root/cni"},
	"/opt/cni/bin/lazuli-policies": {"rm /opt/cni/bin/lazuli-policies", "test -x /opt/cni/bin/lazuli-policies"},
	"/etc/cni/net.d/10-containerd-net.conflist": {"rm /etc/cni/net.d/*", "test -s /etc/cni/net.d/10-containerd-net.conflist"},
}

func (c cluster) damageNodes(t *testing.T) {
	nodes := rig.Names(c.Nodes(t, ""))
	// The nodes take each round side by side.
	round := func(name string, damage func(node string) string, check string) {
		rig.Step(t, name, func(t *testing.T) {
			for _, node := range nodes {
				c.Shell(node, damage(node)).Must(t)
			}
			for _, node := range nodes {
				awaitPrinted(t, 3*time.Minute, c.Shell(node, check), "")
			}
		})
	}
	files, manifests := map[string]string{}, map[string]string{}
	for _, node := range nodes {
		type record struct{ Files []struct{ Path string } }
		for _, file := range rig.Decode[record](t, c.Shell(node, "cat /var/lib/lazuli/installed.json")).Files {
			if strings.Contains(file.Path, "/manifests/") {
				manifests[node] += " " + file.Path
			} else {
				files[node] += " " + file.Path
			}
		}
		c.Shell(node, "sha256sum"+files[node]+manifests[node]+" >/root/files").Must(t)
	}
	round("files are removed", func(node string) string { return "rm" + files[node] }, "sha256sum -c /root/files")
	round("files are overwritten", func(node string) string { return "echo nonsense | tee" + files[node] + manifests[node] }, "sha256sum -c /root/files")
	for _, name := range slices.Sorted(maps.Keys(nodeParts)) {
		checkListed(t, name)
		round(filepath.Base(name), func(string) string { return nodeParts[name].damage }, nodeParts[name].check)
	}
	// These come last, since a kubelet that restarts while etcd is down takes minutes to start any pod.
	c.awaitStatus(t, "")
	round("manifests are removed", func(node string) string { return "rm -f" + manifests[node] }, "sha256sum -c /root/files")
	for _, port := range []string{"6443", "10257", "10258", "10259"} {
		awaitPrinted(t, 6*time.Minute, c.Shell(members(1)[0], "curl -sSfk https://127.0.0.1:"+port+"/healthz"), "ok")
	}
	c.awaitStatus(t, "")
}

// signalProxy stops or continues a node's kube-proxy. Its rules go on serving the Services that it knew, as they do once it is gone.
func (c cluster) signalProxy(t *testing.T, node, signal string) {
	c.Shell(node, `kill -`+signal+` $(grep -hs '^[0-9]* (kube-proxy)' /proc/[0-9]*/stat | cut -d' ' -f1)`).Must(t)
}

func (c cluster) damageWhatIsNotPutBack(t *testing.T) {
	member, worker := members(1)[0], rig.Names(c.Nodes(t, general))[0]
	// A settle takes away the annotation of an earlier restart, and would so replace the stopped kube-proxy.
	c.asRoot(`patch daemonset/kube-proxy --patch='{"spec": {"template": {"metadata": {"annotations": null}}}}'`).Must(t)
	c.asRoot("rollout status --timeout=3m daemonset/kube-proxy").Must(t)
	c.signalProxy(t, worker, "STOP")
	c.Shell(member, "cd /etc/kubernetes/manifests && rm /var/lib/lazuli/installed.json kube-scheduler.yaml cloud-*").Must(t)
	c.awaitStatus(t, "kube-scheduler, cloud-controller-manager")
	blamed := worker + " reports: a new Service's address does not answer, although its pods do; see the log of kube-proxy"
	c.awaitStatus(t, blamed)

	failure := c.Up().MustFail(t)
	assert.Contains(t, failure, "a worker is damaged: "+blamed)
	printed, _ := c.Lazuli("status").Try() // It fails for the worker.
	assert.NotContains(t, printed, member+" reports", "the worker has not held up the repair of the control plane")
	c.signalProxy(t, worker, "CONT")
	c.awaitStatus(t, "")
}

func (c cluster) damageAddons(t *testing.T) {
	names := c.writtenBy(t, "pulumi-kubernetes")
	checkListed(t, names...)
	checkNamed := func(t *testing.T, problems ...string) {
		status, update := c.Lazuli("status").MustFail(t), c.Up().MustFail(t)
		for _, problem := range problems {
			assert.Contains(t, status, problem)
			assert.Contains(t, update, problem)
		}
		assert.Equal(t, len(problems), strings.Count(status, "the add-ons' "), status)
		assert.Equal(t, len(problems), strings.Count(c.Lazuli("status").MustFail(t), "the add-ons' "),
			"the failed update has not made status forget")
	}
	rig.Step(t, "deleted", func(t *testing.T) {
		// A class goes with its definition.
		for _, name := range slices.Backward(names) {
			c.asRoot("delete " + name).Must(t)
		}
		var problems []string
		for _, name := range names {
			problems = append(problems, name+" is gone")
		}
		checkNamed(t, problems...)
		c.Up("--refresh").Must(t)
		c.Lazuli("status").Must(t)
	})
	rig.Step(t, "changed", func(t *testing.T) {
		c.asRoot(`patch clusterrole/lazuli:azure-disk-controller --type=merge --patch='{"rules": []}'`).Must(t)
		c.asRoot(`patch daemonset/azure-disk-node --patch='{"spec": {"template": {"spec": {"nodeSelector": {"no": "where"}}}}}'`).Must(t)
		c.asRoot("set image deployment/cluster-autoscaler '*=busybox'").Must(t)
		c.asRoot("delete serviceaccount/metrics-server").Must(t)
		checkNamed(t, "clusterrole/lazuli:azure-disk-controller has been changed at .rules",
			"daemonset/azure-disk-node has been changed at .spec.template.spec.nodeSelector; run kubectl -n kube-system delete",
			"deployment/cluster-autoscaler has been changed at .spec.template.spec.containers[0].image",
			"serviceaccount/metrics-server is gone")
		c.asRoot("delete daemonset/azure-disk-node").Must(t)
		c.Up("--refresh").Must(t)
		c.Lazuli("status").Must(t)
		awaitPrinted(t, 3*time.Minute, c.Kubectl("top", "nodes"), members(1)[0])
	})
}
