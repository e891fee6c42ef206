package rollout

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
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
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// fakeFleet has one set for each pool, of the same name. Its workers register at once. The methods that it lacks must
// not be called.
type fakeFleet struct {
	Fleet
	roller Roller

	mutex   sync.Mutex
	workers map[string][]azure.Machine
	made    int
	// breaks is the set on whose new workers the extension fails.
	breaks    string
	deleteErr error
	// laterSets are further ones, whose names start with their pool's.
	laterSets, deletedSets []string
	// owners are in the sets' tags.
	owners map[string]string
	store  *fakeStore
	// conditions are those of new Nodes.
	conditions []corev1.NodeCondition
	// labels and taints are those of both pools.
	labels map[string]string
	taints []string
}

func (f *fakeFleet) Sets(context.Context) (sets []azure.Set, _ error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, name := range append([]string{"a", "b"}, f.laterSets...) {
		set := azure.Set{Name: name, UniqueID: name, Capacity: len(f.workers[name]), Tags: map[string]string{naming.PoolTag: name[:1]}}
		if owner := f.owners[name]; owner != "" {
			set.Tags[ownership.Tag] = owner
		}
		if !slices.Contains(f.deletedSets, name) {
			sets = append(sets, set)
		}
	}
	return sets, nil
}

func (f *fakeFleet) DeleteSet(_ context.Context, set string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.deletedSets = append(f.deletedSets, set); len(f.workers[set]) > 0 {
		return errors.New("a set was deleted with its workers")
	}
	return nil
}

// Instances has no addresses, like the real one.
func (f *fakeFleet) Instances(ctx context.Context, set azure.Set) ([]azure.Machine, error) {
	machines, err := f.Addressed(ctx, set)
	for i := range machines {
		machines[i].Address = netip.Addr{}
	}
	return machines, err
}

func (f *fakeFleet) Addressed(_ context.Context, set azure.Set) ([]azure.Machine, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.workers[set.Name]), nil
}

func (f *fakeFleet) Grow(ctx context.Context, set azure.Set, capacity int) (err error) {
	defer time.Sleep(time.Second)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for len(f.workers[set.Name]) < capacity {
		f.made++
		id := fmt.Sprint(f.made)
		worker := azure.Machine{Name: set.Name + "-" + id, Set: set.Name, InstanceID: id, VMID: id}
		if set.Name == f.breaks {
			worker.FailedExtensions, err = map[string]string{"setup": "exit status 1"}, errors.New("a raw dump")
		}
		f.workers[set.Name] = append(f.workers[set.Name], worker)
		_, createErr := f.roller.Client.CoreV1().Nodes().Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: worker.Name},
			Status:     corev1.NodeStatus{Conditions: f.conditions},
		}, metav1.CreateOptions{})
		err = errors.Join(err, createErr)
	}
	return err
}

func (f *fakeFleet) Delete(ctx context.Context, set string, instanceIDs []string) error {
	time.Sleep(map[string]time.Duration{"b": time.Minute}[set])
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err := errors.Join(ctx.Err(), f.deleteErr); err != nil {
		return err
	}
	f.workers[set] = slices.DeleteFunc(f.workers[set], func(worker azure.Machine) bool {
		return slices.Contains(instanceIDs, worker.InstanceID)
	})
	return nil
}

func (*fakeFleet) Retag(context.Context, azure.Set, map[string]string) error { return nil }
func (*fakeFleet) Balanced(context.Context) ([]string, error)                { return nil, nil }

// resize rolls out two pools with these counts.
func (f *fakeFleet) resize(t *testing.T, a, b int) error {
	plan := nodeconfig.Rollout{Owner: ownership.Group}
	for name, count := range map[string]int{"a": a, "b": b} {
		plan.Sets = append(plan.Sets, nodeconfig.WantedSet{
			Name: name, ConfigURL: name, MinCount: count, MaxCount: count, MaxSurge: "1", MaxUnavailable: "0",
			DrainTimeoutSeconds: 60, Refill: true, Extensions: []string{"setup"}, Labels: f.labels, Taints: f.taints,
		})
	}
	return f.roller.Run(t.Context(), plan)
}

func (f *fakeFleet) assertOpen(t *testing.T, count int) {
	t.Helper()
	nodes, err := f.roller.Client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Len(t, nodes.Items, count)
	assert.False(t, slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return node.Spec.Unschedulable }))
}

func withFleet(t *testing.T, test func(*testing.T, *fakeFleet)) {
	synctest.Test(t, func(t *testing.T) {
		client, fleet := fake.NewClientset(), &fakeFleet{workers: map[string][]azure.Machine{}}
		nodes, err := kube.WatchNodes(t.Context(), client)
		require.NoError(t, err)
		fleet.store = &fakeStore{blobs: map[string][]byte{}}
		fleet.roller = Roller{
			Records: Records{Copies: kube.SetRecords{Client: client}, Store: fleet.store, ContainerURL: "store/records"},
			Fleet:   fleet, Client: client, Nodes: nodes, Network: nodeconfig.NoNetwork,
			Config: func(_ context.Context, url string) (nodeconfig.Config, error) {
				return nodeconfig.Config{Pool: &nodeconfig.Pool{Name: url}}, nil
			},
		}
		require.NoError(t, fleet.resize(t, 1, 2))
		test(t, fleet)
	})
}

func TestAFailedExtensionFailsEachRolloutAndNoOtherPool(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		fleet.breaks = "a"
		for _, worker := range []string{"a-4", "a-5"} {
			assert.EqualError(t, fleet.resize(t, 2, 1), "pool a: extension setup failed on worker "+worker+": exit status 1")
			fleet.assertOpen(t, 2)
		}
		fleet.breaks = ""
		require.NoError(t, fleet.resize(t, 2, 1))
		fleet.assertOpen(t, 3)
	})
}

func TestNoWorkerIsDrainedForOneWhoseDiskIsFull(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		fleet.laterSets = []string{"b2"}
		fleet.conditions = []corev1.NodeCondition{{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue}}
		err := fleet.roller.Run(t.Context(), nodeconfig.Rollout{Owner: ownership.Group, Sets: []nodeconfig.WantedSet{
			{Name: "b2", ConfigURL: "b", MinCount: 2, MaxCount: 2, MaxSurge: "1", MaxUnavailable: "0", DrainTimeoutSeconds: 60},
		}})
		require.ErrorContains(t, err, "worker b2-4 is short of disk space")
		fleet.assertOpen(t, 4)
	})
}

func TestNoWorkerWithAPodNetworkIsDrainedForOneWithout(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		fleet.conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		require.NoError(t, fleet.resize(t, 0, 0))
		require.NoError(t, fleet.resize(t, 0, 1))
		fleet.laterSets, fleet.conditions = []string{"b2"}, nil
		err := fleet.roller.Run(t.Context(), nodeconfig.Rollout{Owner: ownership.Group, Sets: []nodeconfig.WantedSet{wantedSet("b2", 1)}})
		require.ErrorContains(t, err, "the new worker b2-5 is not Ready")
		fleet.assertOpen(t, 2)
	})
}

func TestAPoolNeedsOneWorkerWithDiskSpace(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		require.NoError(t, fleet.resize(t, 0, 1))
		fleet.conditions = []corev1.NodeCondition{{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue}}
		require.NoError(t, fleet.resize(t, 0, 2), "one full disk must not hold up an update")
		for range 2 {
			require.ErrorContains(t, fleet.resize(t, 2, 2), "worker a-5 is short of disk space")
		}
	})
}

func TestLabelsAndTaintsChangeInPlace(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		nodes, name := fleet.roller.Client.CoreV1().Nodes(), fleet.workers["b"][0].Name
		require.NoError(t, kube.Label(t.Context(), fleet.roller.Client, name, "own", "kept"))
		synctest.Wait() // The fake API takes an update from a cache that lags.
		fleet.labels, fleet.taints = map[string]string{"old": "1", "both": "1"}, []string{"old:NoSchedule", "both=1:NoSchedule"}
		require.NoError(t, fleet.resize(t, 1, 2))
		fleet.labels, fleet.taints = map[string]string{"new": "2", "both": "2"}, []string{"both=2:NoSchedule", "new:NoExecute"}
		require.NoError(t, fleet.resize(t, 1, 2))

		node, err := nodes.Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, map[string]string{
			"own": "kept", "new": "2", "both": "2", naming.PoolLabel: "b", naming.RestrictedPoolLabel: "b",
		}, node.Labels)
		assert.Equal(t, []corev1.Taint{{Key: "both", Value: "2", Effect: "NoSchedule"}, {Key: "new", Effect: "NoExecute"}},
			node.Spec.Taints)
		assert.Equal(t, 3, fleet.made)

		// From now on a former label is anybody's.
		require.NoError(t, kube.Label(t.Context(), fleet.roller.Client, name, "old", "mine"))
		synctest.Wait()
		require.NoError(t, fleet.resize(t, 1, 2))
		assert.Equal(t, "mine", fleet.roller.Nodes.Find(name).Labels["old"])
	})
}

func TestAWorkerInServiceIsNotDeletedForItsExtension(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		fleet.workers["b"][0].FailedExtensions = map[string]string{"of-a-policy": "no"}
		require.NoError(t, fleet.resize(t, 1, 2))
		fleet.workers["b"][0].FailedExtensions["setup"] = "no"
		assert.ErrorContains(t, fleet.resize(t, 1, 2), "pool b: extension setup failed")
		fleet.assertOpen(t, 3)
	})
}

func TestAFailedRolloutReopensNodesAndResumesTheRefill(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		fleet.deleteErr = assert.AnError
		require.ErrorIs(t, fleet.resize(t, 1, 1), assert.AnError)
		fleet.assertOpen(t, 3)

		fleet.workers["b"] = nil
		require.NoError(t, (&Refiller{Fleet: fleet, Records: fleet.roller.Records}).RunOnce(t.Context()))
		assert.Len(t, fleet.workers["b"], 2)
	})
}
