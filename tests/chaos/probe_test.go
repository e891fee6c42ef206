package chaos_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// findings are what is wrong, as the test sees it without Lazuli. Each is a kind, and what it is about.
type findings []string

// The kinds of findings.
const (
	gone, stopped, cutOff, unwell = "gone", "stopped", "cut off", "unwell"
	notReady, cordoned, announced = "not Ready", "cordoned", "awaits maintenance"
	wrongSize, noQuorum, noAPI    = "wrong size", "no quorum", "no API"
	storeDown, lacking, broken    = "store down", "lacking", "broken"
	// This one alone is no fault of the cluster, unless it lasts.
	workloadDown = "workload down"
)

func (f *findings) add(kind string, about ...string) {
	*f = append(*f, strings.Join(append([]string{kind}, about...), " "))
}

func (f findings) has(kind string, about ...string) bool {
	prefix := strings.Join(append([]string{kind}, about...), " ")
	return slices.ContainsFunc(f, func(finding string) bool { return finding == prefix || strings.HasPrefix(finding, prefix+" ") })
}

func (f findings) ofCluster() findings {
	return slices.DeleteFunc(slices.Clone(f), func(finding string) bool { return strings.HasPrefix(finding, workloadDown) })
}

func (s *turn) probe() (found findings) {
	if s.struck.isStoreDown {
		found.add(storeDown)
	} else if _, err := s.Blob(s.t, "records/cluster.json").Try(); err != nil {
		found.add(lacking, "records/cluster.json")
	}
	machines := s.machines()
	s.probeMachines(&found, machines)
	if _, err := s.Kubectl("get", "--raw=/readyz", "--request-timeout=5s").Try(); err != nil {
		found.add(noAPI, "through the load balancer")
	}
	s.probeObjects(&found, machines)
	running := s.running()
	for _, each := range s.ledgers {
		if running[each.name] != 1 {
			found.add(workloadDown, each.name)
		}
	}
	if running[guarded] != guardedPods {
		found.add(workloadDown, guarded)
	}
	if len(found) == 0 {
		s.probeServices(&found)
	}
	return found
}

const (
	checkServices = "systemctl is-active --quiet lazuli-node && systemctl is-active --quiet kubelet && " +
		"systemctl is-active --quiet containerd && nft list table ip lazuli | grep -q drop"
	checkPrograms = " && curl -sSfk --fail-early --max-time 3 https://127.0.0.1:6443/readyz 'https://127.0.0.1:{10257,10258,10259}/healthz'"
)

func (s *turn) probeMachines(found *findings, machines []machine) {
	var workers int
	var hasQuorum bool
	for _, member := range members {
		if !slices.ContainsFunc(machines, func(each machine) bool { return each.node == member }) {
			found.add(gone, member)
		}
	}
	for _, each := range machines {
		script := checkServices
		if isMember(each.node) {
			script += checkPrograms
			health, _ := s.Shell(each.node, rig.CallEtcd+"/health").Try() // Any other answer is no quorum.
			hasQuorum = hasQuorum || strings.Contains(health, `"health":"true"`)
		} else {
			workers++
		}
		switch answer, err := s.Shell(each.node, "echo up; "+script).Try(); {
		case !strings.HasPrefix(answer, "up"):
			found.add(stopped, each.node)
		case each.zone == s.struck.cutZone:
			found.add(cutOff, each.node)
		case err != nil:
			found.add(unwell, each.node)
		}
	}
	if workers != s.workers {
		found.add(wrongSize, fmt.Sprint(workers))
	}
	if !hasQuorum {
		found.add(noQuorum)
	}
}

func (s *turn) probeObjects(found *findings, machines []machine) {
	var list struct{ Items []json.RawMessage }
	printed, err := s.kubectl("", "get", "--namespace=kube-system", "nodes,namespaces,deployments,daemonsets", "--output=json")
	if err != nil || json.Unmarshal([]byte(printed), &list) != nil {
		found.add(noAPI, "on any member")
		return
	}
	present := map[string]bool{}
	for _, item := range list.Items {
		var node corev1.Node
		var deployment appsv1.Deployment
		var daemons appsv1.DaemonSet
		for _, each := range []any{&node, &deployment, &daemons} {
			_ = json.Unmarshal(item, each) // Only the one of its kind is used.
		}
		name := strings.ToLower(node.Kind) + ".apps/" + node.Name
		switch present[name], present[node.Name] = true, true; node.Kind {
		case "Node":
			probeNode(found, node, machines)
		case "Namespace":
			if node.Labels["app"] == "ledger" && !slices.ContainsFunc(s.ledgers, func(each ledger) bool { return each.name == node.Name }) {
				found.add(workloadDown, node.Name, "should not be there")
			}
		case "Deployment":
			if deployment.Status.AvailableReplicas < *deployment.Spec.Replicas {
				found.add(broken, name)
			}
		case "DaemonSet":
			if daemons.Status.ObservedGeneration == 0 || daemons.Status.NumberReady < daemons.Status.DesiredNumberScheduled {
				found.add(broken, name)
			}
		}
	}
	for _, name := range s.system {
		if !present[name] {
			found.add(lacking, name)
		}
	}
	for _, each := range machines {
		if !present[each.node] {
			found.add(notReady, each.node, "which has no Node")
		}
	}
}

func probeNode(found *findings, node corev1.Node, machines []machine) {
	holds := func(kind corev1.NodeConditionType) bool {
		return slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == kind && condition.Status == corev1.ConditionTrue
		})
	}
	if !slices.ContainsFunc(machines, func(each machine) bool { return each.node == node.Name }) {
		found.add(gone, node.Name)
	}
	if node.Spec.Unschedulable {
		found.add(cordoned, node.Name)
	}
	if holds(kube.InMaintenance) {
		found.add(announced, node.Name)
	}
	if !holds(corev1.NodeReady) || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && taint.Key != kube.ControlPlaneRole
	}) {
		found.add(notReady, node.Name)
	}
}

// probeServices has a pod on each worker that runs one look a new Service up and call it, and calls one from outside.
func (s *turn) probeServices(found *findings) {
	name := fmt.Sprint("probe-", s.raise("probes"))
	placed, err := s.kubectl("", "get", "pods", "--all-namespaces", "--selector=app in (guarded, ledger)",
		"--output=jsonpath={range .items[*]}{.spec.nodeName} {.metadata.namespace} {.metadata.name}{\"\\n\"}{end}")
	if err == nil {
		_, err = s.kubectl("", "expose", "deployment/"+guarded, "--name="+name, "--labels=app=probe", "--port=80", "--target-port=8080")
	}
	if err != nil {
		found.add(noAPI, "for a new Service")
		return
	}
	answers := func(call func() (string, error)) bool {
		for range 5 {
			if _, err := call(); err == nil {
				return true
			}
			time.Sleep(time.Second)
		}
		return false
	}
	tried := map[string]bool{}
	for line := range strings.Lines(placed) {
		if pod := strings.Fields(line); len(pod) == 3 && !tried[pod[0]] {
			if tried[pod[0]] = true; !answers(func() (string, error) {
				return s.kubectl("", "exec", "--namespace="+pod[1], pod[2], "--", "/program", "get", "http://"+name+".default.svc.cluster.local.")
			}) {
				found.add(broken, "Services on", pod[0])
			}
		}
	}
	address, err := s.kubectl("", "get", "service/"+guarded, "--output=jsonpath={.status.loadBalancer.ingress[0].ip}")
	if err != nil || address == "" || !answers(s.Exec("curl", "-sSf", "--max-time", "3", "http://"+address).Try) {
		found.add(broken, "the Services' load balancer")
	}
	_, _ = s.kubectl("", "delete", "services", "--selector=app=probe") // The next probe deletes what is left.
}
