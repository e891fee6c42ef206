package chaos_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// damage is what a fault has done.
type damage struct {
	// what is for the log.
	what string
	// end is set for a fault that lasts until the test ends it.
	end func()
	// needsRemedy is set for one that the cluster cannot mend by itself.
	needsRemedy bool
	// endsPods and stopsEtcd say that it may, so that no change is blamed for that.
	endsPods, stopsEtcd bool
	// cutZone and isStoreDown tell the probe what it cannot see.
	cutZone     string
	isStoreDown bool
}

var faults = map[string]struct {
	weight int
	strike func(*turn) damage
}{
	"lose-worker":    {3, onWorker("DELETE", "", false)},
	"stop-worker":    {2, onWorker("POST", "/powerOff", true)},
	"reboot-worker":  {1, onWorker("POST", "/restart", false)},
	"redeploy":       {1, onWorker("POST", "/redeploy", false)},
	"maintenance":    {1, onWorker("POST", "/performMaintenance", false)},
	"lose-member":    {2, onMember("DELETE", "", true)},
	"stop-member":    {2, onMember("POST", "/deallocate", true)},
	"reboot-member":  {2, onMember("POST", "/restart", false)},
	"lose-etcd-disk": {1, (*turn).loseEtcdDisk},
	"cut-zone":       {3, (*turn).cutZone},
	"store-down":     {2, (*turn).takeTheStoreAway},
	"set-records":    {2, deleting(false, "--namespace=kube-system configmaps --selector=lazuli.io/set-record")},
	"objects": {3, deleting(false,
		"--namespace=kube-public configmaps --selector=lazuli.io/pod-network",
		"--namespace=kube-system daemonset/kube-proxy",
		"--namespace=kube-system deployment/coredns",
		"--namespace=kube-system service/kube-dns",
		"--namespace=kube-system daemonset/network-policy",
		"clusterrolebinding/lazuli:cloud-controller-manager")},
	"add-ons": {2, deleting(true,
		"--namespace=kube-system deployment/metrics-server",
		"--namespace=kube-system deployment/azure-disk-controller",
		"--namespace=kube-system daemonset/azure-disk-node")},
	"node-object": {1, (*turn).deleteNode},
	"blobs":       {2, (*turn).spoilBlob},
	"files":       {3, (*turn).damageNode},
	"dead-worker": {1, (*turn).stopKubelet},
}

func (s *turn) strike() {
	s.struck = faults[s.Fault].strike(s)
	s.log("struck: %s", s.struck.what)
}

func (s *turn) endFault() {
	s.struck.end()
	s.struck.end, s.struck.cutZone, s.struck.isStoreDown = nil, "", false
	s.log("ended the fault")
}

// machine is a VM, or an instance of a scale set.
type machine struct{ id, node, zone string }

func (s *turn) machines() (all []machine) {
	type listed struct {
		ID, Type   string
		Zones      []string
		Properties struct{ OSProfile struct{ ComputerName string } }
	}
	for _, each := range rig.Decode[struct{ Value []listed }](s.t, s.ARM("GET", "/resources")).Value {
		if strings.HasSuffix(each.Type, "/virtualMachines") {
			all = append(all, machine{each.ID, strings.ToLower(each.Properties.OSProfile.ComputerName), strings.Join(each.Zones, "")})
		}
	}
	return all
}

func isMember(node string) bool { return slices.Contains(members, node) }

// hit tries until it has worked on a machine, since an update may take the one that was chosen away.
func (s *turn) hit(wantsMember bool, act func(machine) error) (victim machine) {
	draw := s.Chance.IntN(60)
	rig.Eventually(s.t, 3*time.Minute, func() error {
		candidates := slices.DeleteFunc(s.machines(), func(each machine) bool { return isMember(each.node) != wantsMember })
		if len(candidates) == 0 {
			return errors.New("no such machine is left")
		}
		victim = candidates[draw%len(candidates)]
		return act(victim)
	})
	return victim
}

func (s *turn) inAzure(method, action string) func(machine) error {
	return func(victim machine) error {
		_, err := s.ARM(method, victim.id+action).Try()
		return err
	}
}

func (s *turn) inShell(script string) func(machine) error {
	return func(victim machine) error {
		_, err := s.Shell(victim.node, script).Try()
		return err
	}
}

func onWorker(method, action string, needsRemedy bool) func(*turn) damage {
	return func(s *turn) damage {
		return damage{what: s.hit(false, s.inAzure(method, action)).node, needsRemedy: needsRemedy, endsPods: true}
	}
}

func onMember(method, action string, needsRemedy bool) func(*turn) damage {
	return func(s *turn) damage {
		return damage{what: s.hit(true, s.inAzure(method, action)).node, needsRemedy: needsRemedy, stopsEtcd: true}
	}
}

func (s *turn) loseEtcdDisk() damage {
	victim := s.hit(true, func(victim machine) error {
		disks := slices.DeleteFunc(s.Resources(s.t, "/disks"), func(disk rig.Resource) bool { return disk.ManagedBy != victim.id })
		if len(disks) != 1 {
			return fmt.Errorf("%s has the disks %v", victim.node, disks)
		}
		if err := s.inAzure("DELETE", "")(victim); err != nil {
			return err
		}
		_, err := s.ARM("DELETE", disks[0].ID).Try()
		return err
	})
	return damage{what: victim.node, needsRemedy: true, stopsEtcd: true}
}

func (s *turn) cutZone() damage {
	zone := oneOf(s, "1", "2", "3")
	s.fault(s.t, "--cut-zone="+zone)
	return damage{what: "zone " + zone, end: func() { s.fault(s.t) }, endsPods: zone != "3", stopsEtcd: true, cutZone: zone}
}

func (s *turn) takeTheStoreAway() damage {
	s.fault(s.t, "--no-blobs")
	return damage{what: "the state store", end: func() { s.fault(s.t) }, isStoreDown: true}
}

func deleting(needsRemedy bool, choices ...string) func(*turn) damage {
	return func(s *turn) damage {
		objects := oneOf(s, choices...)
		s.mustKubectl(append([]string{"delete", "--wait=false", "--ignore-not-found"}, strings.Fields(objects)...)...)
		return damage{what: objects, needsRemedy: needsRemedy}
	}
}

func (s *turn) deleteNode() damage {
	return damage{endsPods: true, what: s.hit(false, func(victim machine) error {
		_, err := s.kubectl("", "delete", "node/"+victim.node)
		return err
	}).node}
}

var records = regexp.MustCompile(`<Name>((?:cluster|settled|set-[^<]+|outline-[^<]+)\.json)</Name>`)

// spoilBlob deletes one of the records that can be made again.
func (s *turn) spoilBlob() damage {
	var paths []string
	for _, container := range []string{"records", "secrets"} {
		for _, match := range records.FindAllStringSubmatch(s.Blob(s.t, container+"?restype=container&comp=list").Must(s.t), -1) {
			paths = append(paths, container+"/"+match[1])
		}
	}
	path := oneOf(s, paths...)
	if _, err := s.Blob(s.t, path, "--request", "DELETE").Try(); err != nil && !strings.Contains(err.Error(), "404") {
		s.t.Fatal(err)
	}
	return damage{what: path, needsRemedy: true}
}

func (s *turn) damageNode() damage {
	scripts := []string{
		"systemctl kill --signal=KILL kubelet",
		"systemctl stop containerd",
		"echo nonsense >/etc/kubernetes/kubelet.yaml && systemctl restart --no-block kubelet",
		"nft flush table ip lazuli",
		"ip link delete pods-tunnel",
	}
	onMember := oneOf(s, true, false)
	if onMember {
		scripts = append(scripts, "rm /etc/kubernetes/manifests/etcd.yaml", "rm /etc/kubernetes/manifests/kube-apiserver.yaml")
	}
	script := oneOf(s, scripts...)
	// Nothing is put back while an update works on the node.
	return damage{what: s.hit(onMember, s.inShell(script)).node + ": " + script, stopsEtcd: onMember, needsRemedy: s.needsUp}
}

func (s *turn) stopKubelet() damage {
	return damage{what: s.hit(false, s.inShell("systemctl stop lazuli-node kubelet")).node, endsPods: true}
}
