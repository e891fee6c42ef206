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
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
	// stopped has the workers that were powered off, unless that fails with stopErr.
	stopped []string
	stopErr error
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

func (p *pool) PowerOff(_ context.Context, worker azure.Machine) error {
	if p.stopErr == nil {
		p.stopped = append(p.stopped, worker.Name)
	}
	return p.stopErr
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
		report := p.run(10)
		assert.Equal(t, 3, report.Missing)
		assert.Equal(t, "pool web has 6 of 9 workers Ready", report.Shortfall)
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

// unanswered is a pool whose workers do not answer Azure's notice.
type unanswered struct{ *pool }

func (u unanswered) Delete(ctx context.Context, set string, ids []string) error {
	time.Sleep(5 * time.Minute)
	return u.pool.Delete(ctx, set, ids)
}

func TestARefillDoesNotWaitForTheEndOfADeletion(t *testing.T) {
	withPool(t, 60, func(t *testing.T, p *pool) {
		minutes := make(chan int, 2)
		p.Fleet, p.Refill = unanswered{p}, func() { minutes <- int(time.Since(p.start).Minutes()) }
		p.setReady(corev1.ConditionUnknown, 0)
		p.run(2)
		assert.Equal(t, []int{2, 7}, []int{<-minutes, <-minutes})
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

func (p *pool) patch(number int, patch string) {
	_, err := p.Client.CoreV1().Nodes().Patch(p.t.Context(), nodeName(number), types.MergePatchType, []byte(patch),
		metav1.PatchOptions{})
	require.NoError(p.t, err)
}

func TestARepairIsAnnouncedUntilTheWorkerRecovers(t *testing.T) {
	withPool(t, 600, func(t *testing.T, p *pool) {
		p.setReady(corev1.ConditionUnknown, 4)
		assert.Equal(t, "web-000004 will be replaced at 00:11 UTC unless it is Ready, cordoned or annotated lazuli.io/repair=false",
			p.run(1).RepairsDue)
		p.setReady(corev1.ConditionTrue, 4)
		assert.Empty(t, p.run(0).RepairsDue)
	})
}

func TestAPersonCanKeepAWorkerFromRepair(t *testing.T) {
	for reason, patches := range map[string][2]string{
		"it is cordoned": {`{"spec": {"unschedulable": true}}`, `{"spec": {"unschedulable": false}}`},
		"it has the annotation lazuli.io/repair=false": {
			`{"metadata": {"annotations": {"lazuli.io/repair": "false"}}}`, `{"metadata": {"annotations": null}}`,
		},
	} {
		withPool(t, 600, func(t *testing.T, p *pool) {
			p.patch(0, patches[0])
			p.setReady(corev1.ConditionUnknown, 0)
			assert.Equal(t, "web-000000 is not repaired while "+reason, p.run(60).RepairsDue)
			p.patch(0, patches[1])
			p.run(20)
			assert.Equal(t, []string{"0 at 70"}, p.deleted, "it gets the whole time after that")
		})
	}
}

func TestARolloutKeepsItsWorkersFromRepair(t *testing.T) {
	for _, c := range []struct {
		rollingTo int
		during    []string
	}{{9, nil}, {0, []string{"1 at 11"}}} {
		withPool(t, 600, func(t *testing.T, p *pool) {
			p.setReady(corev1.ConditionUnknown, 1)
			p.run(1)
			require.NoError(t, kube.SetRecords{Client: p.Client}.Put(t.Context(), kube.SetRecord{
				Name: "web", Pool: "web", RollingTo: c.rollingTo, RepairAfterSeconds: 600, DrainTimeoutSeconds: 60,
			}))
			require.NoError(t, kube.WithoutAutoscaler(t.Context(), p.Client, func() error {
				p.badImage = true
				p.add()
				p.badImage = false
				assert.Empty(t, p.run(60).RepairsDue)
				return nil
			}))
			assert.Equal(t, c.during, p.deleted)
			p.run(15)
			assert.Len(t, p.deleted, 2, "a rollout that has failed holds nothing back")
		})
	}
}

// detachWhenOutOfService does for a volume on the first worker what Kubernetes does, and returns when that has happened.
func (p *pool) detachWhenOutOfService() (detached *time.Time) {
	ctx, attachments := p.t.Context(), p.Client.StorageV1().VolumeAttachments()
	_, err := attachments.Create(ctx, &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: storagev1.VolumeAttachmentSpec{NodeName: nodeName(0)},
	}, metav1.CreateOptions{})
	require.NoError(p.t, err)
	detached = new(time.Time)
	go func() {
		for node := p.Nodes.Find(nodeName(0)); node != nil; node = p.Nodes.Find(nodeName(0)) {
			if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeOutOfService }) {
				*detached = time.Now()
				assert.Empty(p.t, p.deleted)
				assert.NoError(p.t, attachments.Delete(ctx, "data", metav1.DeleteOptions{}))
				return
			}
			time.Sleep(20 * time.Second)
		}
	}()
	return detached
}

func TestVolumesAreReleasedOnlyFromAWorkerThatIsOff(t *testing.T) {
	for _, stopErr := range []error{nil, assert.AnError} {
		withPool(t, 600, func(t *testing.T, p *pool) {
			p.stopErr = stopErr
			p.setReady(corev1.ConditionUnknown, 0, 1)
			p.run(1)
			detached := p.detachWhenOutOfService()
			p.run(15)
			assert.Len(t, p.deleted, 2)
			if stopErr == nil {
				assert.Equal(t, []string{nodeName(0)}, p.stopped, "the other has no volume")
				assert.WithinDuration(t, p.start.Add(11*time.Minute), *detached, 30*time.Second)
			} else {
				assert.Zero(t, *detached)
			}
		})
	}
}
