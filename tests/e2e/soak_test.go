package e2e_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

var soakSeed = flag.Uint64("seed", 17, "chooses the faults of TestSoak")

// anyWorker is one that is in service, once the API answers.
func (c cluster) anyWorker(t *testing.T, random *rand.Rand) corev1.Node {
	var workers corev1.NodeList
	rig.Eventually(t, 10*time.Minute, func() error {
		listed, err := c.Kubectl("get", "nodes", "--selector="+general, "--output=json", "--request-timeout=10s").Try()
		if err != nil {
			return err
		}
		workers = corev1.NodeList{}
		err = json.Unmarshal([]byte(listed), &workers)
		workers.Items = slices.DeleteFunc(workers.Items, func(node corev1.Node) bool {
			return kube.HasNotice(&node) || kube.Condition(&node, corev1.NodeReady).Status != corev1.ConditionTrue
		})
		if err == nil && len(workers.Items) == 0 {
			return errors.New("no worker is in service")
		}
		return err
	})
	return workers.Items[int(random.Uint32())%len(workers.Items)]
}

func TestSoak(t *testing.T) {
	const length, workers = 30 * time.Minute, 3
	c := start(t, "nodePools: {general: {count: 3, zones: [1, 2, 3], repair: {after: 3m}}}")
	c.BuildCLI(t)
	random := rand.New(rand.NewPCG(*soakSeed, 0))
	inAzure := func(method, action string) func(*testing.T) {
		return func(t *testing.T) {
			// A deletion waits for its notice, and the next fault does not.
			command := c.ARM(method, machinePath(c.anyWorker(t, random))+action).Prepare(t.Context())
			require.NoError(t, command.Start())
			go func() { _ = command.Wait() }() // The count of machines that were lost shows whether it worked.
		}
	}
	faults := map[string]func(*testing.T){
		"delete a worker":   inAzure("DELETE", ""),
		"a Redeploy notice": inAzure("POST", "/redeploy"),
		"a Reboot notice":   inAzure("POST", "/performMaintenance"),
		"kill a kubelet": func(t *testing.T) {
			nodes := append(members(3), c.anyWorker(t, random).Name)
			c.Shell(nodes[random.IntN(len(nodes))], "systemctl kill --signal=KILL kubelet").Must(t)
		},
		"kill a kubelet for good": func(t *testing.T) {
			// With two down, repairs rightly take it for an outage.
			rig.Eventually(t, 10*time.Minute, func() error {
				_, err := c.Lazuli("status").Try()
				return err
			})
			c.Shell(c.anyWorker(t, random).Name, "systemctl stop lazuli-node kubelet").Must(t)
		},
		"reboot a member": func(t *testing.T) {
			for _, member := range members(3) {
				awaitPrinted(t, 5*time.Minute, c.Shell(member, "curl -skf https://127.0.0.1:6443/readyz"), "ok")
			}
			c.ARM("POST", vmPath(members(3)[random.IntN(3)])+"/restart").Must(t)
		},
	}

	first, done := rig.Names(c.Nodes(t, general)), map[string]int{}
	c.during(t, "faults", outagesAllowed, func(t *testing.T) {
		var round []string
		for began := time.Now(); time.Since(began) < length; round = round[1:] {
			if len(round) == 0 {
				round = slices.Sorted(maps.Keys(faults))
				random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
			}
			t.Logf("%s: %s", time.Since(began).Round(time.Second), round[0])
			faults[round[0]](t)
			done[round[0]]++
			time.Sleep(time.Duration(45+random.IntN(45)) * time.Second)
		}
	})
	t.Logf("seed %d: %v", *soakSeed, done)
	assert.Len(t, done, len(faults))

	// A kubelet that was stopped at the end is not missed at once.
	time.Sleep(time.Minute)
	rig.Eventually(t, 15*time.Minute, func() error {
		_, err := c.Lazuli("status").Try()
		return cmp.Or(err, c.CheckNodes(t, general, workers))
	})
	t.Log("\n" + c.Lazuli("status").Must(t))
	assert.NotEqual(t, first, rig.Names(c.Nodes(t, general)))
	c.awaitShop(t)
	c.checkSettled(t, 3, workers)
}
