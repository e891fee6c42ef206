package repair

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// pool is a fleet of one set with nine workers in three zones, which refills at once.
type pool struct {
	*Repairer
	t        *testing.T
	start    time.Time
	machines []azure.Machine
	made     int
	// badImage keeps new workers from joining.
	badImage bool
	apiErr   error
	// deleted has each worker's number and the minute at which it went.
	deleted []string
}

func (p *pool) Sets(context.Context) ([]azure.Set, error) {
	return []azure.Set{{Name: "web", Capacity: len(p.machines)}}, nil
}

func (p *pool) Instances(context.Context, azure.Set) ([]azure.Machine, error) { return p.machines, nil }

func (p *pool) Delete(_ context.Context, _ string, ids []string) error {
	p.deleted = append(p.deleted, fmt.Sprintf("%s at %d", ids[0], int(time.Since(p.start).Minutes())))
	p.machines = slices.DeleteFunc(p.machines, func(machine azure.Machine) bool { return machine.InstanceID == ids[0] })
	time.Sleep(time.Second)
	p.add()
	return nil
}

func nodeName(number int) string { return fmt.Sprintf("web-%06d", number) }

func (p *pool) add() {
	id, zone := fmt.Sprint(p.made), fmt.Sprint(p.made%3)
	p.machines = append(p.machines, azure.Machine{Name: nodeName(p.made), Set: "web", InstanceID: id, VMID: id, Zone: zone})
	if !p.badImage {
		_, err := p.Client.CoreV1().Nodes().Create(p.t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{
			Name: nodeName(p.made), CreationTimestamp: metav1.Now(),
			Labels: map[string]string{naming.PoolLabel: "web", corev1.LabelTopologyZone: zone},
		}}, metav1.CreateOptions{})
		require.NoError(p.t, err)
		p.setReady(corev1.ConditionTrue, p.made)
	}
	p.made++
}

func (p *pool) setReady(status corev1.ConditionStatus, numbers ...int) {
	for _, number := range numbers {
		_, err := p.Client.CoreV1().Nodes().PatchStatus(p.t.Context(), nodeName(number),
			fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": %q}]}}`, status))
		require.NoError(p.t, err)
	}
}

func (p *pool) run(minutes int) Report {
	for range minutes {
		time.Sleep(time.Minute - time.Since(p.start)%time.Minute)
		_ = p.RunOnce(p.t.Context()) // The report tells of what holds it back.
	}
	time.Sleep(time.Second)
	report, err := p.Report(p.t.Context())
	require.NoError(p.t, err)
	return report
}

func withPool(t *testing.T, afterSeconds int, test func(*testing.T, *pool)) {
	synctest.Test(t, func(t *testing.T) {
		client, p := fake.NewClientset(), &pool{t: t, start: time.Now()}
		nodes, err := kube.WatchNodes(t.Context(), client)
		require.NoError(t, err)
		require.NoError(t, kube.SetRecords{Client: client}.Put(t.Context(),
			kube.SetRecord{Name: "web", Pool: "web", RefillTo: 9, RepairAfterSeconds: afterSeconds, DrainTimeoutSeconds: 60}))
		p.Repairer = &Repairer{
			Fleet: p, Client: client, Nodes: nodes, Network: nodeconfig.Cilium,
			CheckAPI: func(context.Context) error { return p.apiErr },
		}
		for range 9 {
			p.add()
		}
		test(t, p)
	})
}

func TestBrokenWorkersAreReplacedOneAtATime(t *testing.T) {
	withPool(t, 600, func(t *testing.T, p *pool) {
		p.setReady(corev1.ConditionUnknown, 0, 1, 2)
		assert.Equal(t, Report{Missing: 3, Shortfall: "pool web has 6 of 9 workers Ready"}, p.run(10))
		p.setReady(corev1.ConditionTrue, 2)
		assert.Equal(t, Report{
			Repairs: "2 in the last day: web-000001 was not Ready (00:12 UTC), web-000000 was not Ready (00:11 UTC)",
		}, p.run(30))
		assert.Equal(t, []string{"0 at 11", "1 at 12"}, p.deleted)

		events, err := p.Client.CoreV1().Events(metav1.NamespaceDefault).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		assert.Len(t, events.Items, 2)
	})
}

func TestABadImageIsTriedEverMoreRarely(t *testing.T) {
	withPool(t, 600, func(t *testing.T, p *pool) {
		p.badImage = true
		p.setReady(corev1.ConditionFalse, 0)
		p.run(60)
		p.Repairer = &Repairer{Fleet: p, Client: p.Client, Nodes: p.Nodes, CheckAPI: p.CheckAPI} // Another member leads.
		assert.Contains(t, p.run(120).Shortfall, "repairs wait: pool web has no new worker since its last; the next is at 05:11")
		assert.Equal(t, []string{"0 at 11", "9 at 31", "10 at 71", "11 at 151"}, p.deleted)
	})
}

func TestNothingIsRepairedInAnOutageOrRightAfterIt(t *testing.T) {
	for want, c := range map[string]struct {
		down   []int
		apiErr error
	}{
		"2 of 3 nodes in zone 0 are down": {down: []int{0, 3}},
		"are down, which looks like":      {down: []int{0, 1, 2, 4}},
		"the API is unwell":               {down: []int{0}, apiErr: assert.AnError},
	} {
		withPool(t, 600, func(t *testing.T, p *pool) {
			p.apiErr = c.apiErr
			p.setReady(corev1.ConditionUnknown, c.down...)
			assert.Contains(t, p.run(60).Shortfall, want)
			p.apiErr = nil
			p.setReady(corev1.ConditionTrue, c.down[1:]...)
			p.run(20)
			assert.Equal(t, []string{"0 at 71"}, p.deleted, want)
		})
	}
}

func TestRepairsCanBeOff(t *testing.T) {
	withPool(t, 0, func(t *testing.T, p *pool) {
		p.setReady(corev1.ConditionUnknown, 0)
		assert.Equal(t, 1, p.run(60).Missing)
		assert.Empty(t, p.deleted)
	})
}

func TestAKubeletThatOnlyLacksItsUsersNetworkIsNotBroken(t *testing.T) {
	withPool(t, 600, func(t *testing.T, p *pool) {
		p.Network = nodeconfig.NoNetwork
		p.setReady(corev1.ConditionFalse, 0)
		p.setReady(corev1.ConditionUnknown, 1)
		p.run(60)
		assert.Equal(t, []string{"1 at 11"}, p.deleted)
	})
}
