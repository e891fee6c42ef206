package rig

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Kubectl calls the cluster from outside, through its public load balancer.
func (s Sandbox) Kubectl(args ...string) Command {
	return s.Exec(append([]string{"kubectl"}, args...)...)
}

// Apply applies a manifest.
func (s Sandbox) Apply(t testing.TB, manifest string) {
	t.Helper()
	command := s.Kubectl("apply", "--filename=-")
	command.Stdin = manifest
	command.Must(t)
}

// Nodes lists the nodes that match a label selector.
func (s Sandbox) Nodes(t testing.TB, selector string) []corev1.Node {
	t.Helper()
	return Decode[corev1.NodeList](t, s.Kubectl("get", "nodes", "--output=json", "--selector="+selector)).Items
}

// CheckNodes fails unless exactly count nodes match, and pods can run on each.
func (s Sandbox) CheckNodes(t testing.TB, selector string, count int) error {
	t.Helper()
	nodes := s.Nodes(t, selector)
	if len(nodes) != count {
		return fmt.Errorf("%d nodes match %q, not %d: %v", len(nodes), selector, count, Names(nodes))
	}
	for _, node := range nodes {
		// That asks nothing of a node that routes would not.
		if err := kube.CheckUsable(node.Name, &node, nodeconfig.Overlay); err != nil {
			return err
		}
	}
	return nil
}

// Names lists the nodes' names.
func Names(nodes []corev1.Node) (names []string) {
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}

// CallEtcd is a shell command for a member, which lacks only the path.
const CallEtcd = `cd /etc/kubernetes/pki/etcd && curl -sS --max-time 5 --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key https://127.0.0.1:2379`

// ListEtcdMembers has the member's own etcd answer from what it knows, with or without a quorum.
const ListEtcdMembers = CallEtcd + `/v3/cluster/member/list -d '{}'`

// Voters reads the answer to [ListEtcdMembers]. It finds none in that of a member that is not serving.
func Voters(answer string) (names []string) {
	var list struct {
		Members []struct {
			Name      string
			IsLearner bool
		}
	}
	_ = json.Unmarshal([]byte(answer), &list) // Anything else lists no member.
	for _, listed := range list.Members {
		if !listed.IsLearner {
			names = append(names, listed.Name)
		}
	}
	return names
}

// EtcdVoters asks etcd on a member for the names of those that have a vote.
func (s Sandbox) EtcdVoters(t testing.TB, member string) []string {
	t.Helper()
	return Voters(s.Shell(member, ListEtcdMembers).Must(t))
}

// CheckOnePerMember wants an add-on to have this many pods, each on a member of its own: two on one would both win its
// leader election.
func (s Sandbox) CheckOnePerMember(t testing.TB, app string, count int) {
	t.Helper()
	pods := Decode[corev1.PodList](t,
		s.Kubectl("get", "pods", "--namespace=kube-system", "--output=json", "--selector=k8s-app="+app)).Items
	members := map[string]bool{}
	for _, pod := range pods {
		assert.Equal(t, corev1.PodRunning, pod.Status.Phase, pod.Name)
		members[pod.Spec.NodeName] = true
	}
	assert.Len(t, pods, count, app)
	assert.Len(t, members, count, app)
}
