package rollout

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// fakeStore has blobs by their URLs, with a hash for an ETag.
type fakeStore struct {
	mutex sync.Mutex
	blobs map[string][]byte
	// unreadable starts the URLs that fail.
	unreadable string
}

func (s *fakeStore) Read(_ context.Context, url string) ([]byte, string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.unreadable != "" && strings.HasPrefix(url, s.unreadable) {
		return nil, "", http.ErrHandlerTimeout
	}
	if content := s.blobs[url]; content != nil {
		return content, digest.Of(content), nil
	}
	return nil, "", azure.ErrNoBlob
}

func (s *fakeStore) Write(_ context.Context, url string, content []byte, etag string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if old := s.blobs[url]; (old == nil) != (etag == "") || (old != nil && etag != digest.Of(old)) {
		return azure.ErrChanged
	}
	s.blobs[url] = content
	return nil
}

func (s *fakeStore) Delete(_ context.Context, url string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.blobs, url)
	return nil
}

func (s *fakeStore) List(_ context.Context, container string) (names []string, _ error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for url := range maps.Keys(s.blobs) {
		if name, isIn := strings.CutPrefix(url, container+"/"); isIn {
			names = append(names, name)
		}
	}
	return names, nil
}

// set writes these blobs or, with no content, deletes them.
func (s *fakeStore) set(content string, blobs ...ownership.Blob) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, blob := range blobs {
		url := "store/" + blob.Container + "/" + blob.Name
		if s.blobs[url] = []byte(content); content == "" {
			delete(s.blobs, url)
		}
	}
}

func wantedSet(name string, count int) nodeconfig.WantedSet {
	return nodeconfig.WantedSet{
		Name: name, ConfigURL: name[:1], MinCount: count, MaxCount: count, MaxSurge: "1", MaxUnavailable: "0",
		DrainTimeoutSeconds: 60, Refill: true,
	}
}

func (f *fakeFleet) loseCopies(t *testing.T, sets ...string) {
	for _, set := range sets {
		require.NoError(t, f.roller.Records.Copies.Delete(t.Context(), set))
	}
}

// hold puts a pod on a set's first worker that never finishes stopping, and returns what ends it.
func (f *fakeFleet) hold(t *testing.T, set string) (release func()) {
	pods := f.roller.Client.CoreV1().Pods("default")
	_, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "stubborn", DeletionTimestamp: new(metav1.Now())},
		Spec:       corev1.PodSpec{NodeName: f.workers[set][0].Name},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	return func() { require.NoError(t, pods.Delete(t.Context(), "stubborn", metav1.DeleteOptions{})) }
}

// keep has a leader work for some minutes, and returns its report.
func keep(t *testing.T, keeper *Keeper, minutes int) (unrecorded, removals string) {
	for range 2 * minutes {
		_ = keeper.RunOnce(t.Context()) // The tests look at what it has done.
		time.Sleep(30 * time.Second)
	}
	unrecorded, removals, err := keeper.Report(t.Context())
	require.NoError(t, err)
	return unrecorded, removals
}

func TestAFormerSetIsDrainedWhateverRecordIsLost(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, *fakeFleet){
		"the copy": func(t *testing.T, fleet *fakeFleet) { fleet.loseCopies(t, "b") },
		"the blob": func(_ *testing.T, fleet *fakeFleet) { fleet.store.set("", ownership.Record("b")) },
		"both": func(t *testing.T, fleet *fakeFleet) {
			fleet.loseCopies(t, "b")
			fleet.store.set("{damaged", ownership.Record("b"))
		},
	} {
		withFleet(t, func(t *testing.T, fleet *fakeFleet) {
			lose(t, fleet)
			fleet.laterSets = []string{"b2"}
			plan := nodeconfig.Rollout{Owner: ownership.Group, Sets: []nodeconfig.WantedSet{wantedSet("a", 1), wantedSet("b2", 2)}}
			release := fleet.hold(t, "b")
			require.ErrorContains(t, fleet.roller.Run(t.Context(), plan), "pod default/stubborn", name)
			assert.Len(t, fleet.workers["b"], 2, name)
			release()
			require.NoError(t, fleet.roller.Run(t.Context(), plan), name)
			assert.Equal(t, []string{"b"}, fleet.deletedSets, name)
			fleet.assertOpen(t, 3)
			recorded, err := fleet.roller.Records.recordedSets(t.Context())
			require.NoError(t, err)
			assert.ElementsMatch(t, []string{"a", "b2"}, recorded, name)
		})
	}
}

func TestAnUnrecordedPoolGoesOnlyIfItsTagsNameTheOwner(t *testing.T) {
	for owner, deleted := range map[string][]string{ownership.Group: {"b"}, "guest-b": nil, "": nil} {
		withFleet(t, func(t *testing.T, fleet *fakeFleet) {
			fleet.owners = map[string]string{"b": owner}
			fleet.loseCopies(t, "b")
			fleet.store.set("", ownership.Record("b"))
			require.NoError(t, fleet.roller.Run(t.Context(),
				nodeconfig.Rollout{Owner: ownership.Group, Sets: []nodeconfig.WantedSet{wantedSet("a", 1)}}))
			assert.Equal(t, deleted, fleet.deletedSets, owner)
			unrecorded, _ := keep(t, &Keeper{Roller: fleet.roller}, 1)
			assert.Equal(t, deleted == nil, strings.Contains(unrecorded, "scale set b has no record"), owner)
		})
	}
}

func TestRecordsThatARestoreBringsBackAreMended(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		copies := fleet.roller.Records.Copies
		fleet.labels = map[string]string{"now": "1"}
		require.NoError(t, fleet.resize(t, 1, 2))
		fleet.loseCopies(t, "a")
		for _, earlier := range []kube.SetRecord{
			{Name: "b", UniqueID: "b", Owner: ownership.Group, Pool: "b", RefillTo: 5, Labels: map[string]string{"then": "1"}},
			{Name: "b0", Owner: ownership.Group, Pool: "b", RefillTo: 5},
		} {
			require.NoError(t, copies.Put(t.Context(), earlier))
		}
		require.NoError(t, (&Refiller{Fleet: fleet, Records: fleet.roller.Records}).RunOnce(t.Context()))
		assert.Len(t, fleet.workers["b"], 2, "an earlier size counts for nothing")

		keep(t, &Keeper{Roller: fleet.roller}, 1)
		mended, err := copies.List(t.Context())
		require.NoError(t, err)
		require.Len(t, mended, 2)
		for _, record := range mended {
			assert.Equal(t, fleet.labels, record.Labels)
			assert.Len(t, fleet.workers[record.Name], record.RefillTo)
			assert.Equal(t, record.Name == "b", slices.Contains(record.FormerLabels, "then"))
		}
	})
}

const lone = ownership.OwnPrefix + "c"

var claims = []ownership.Blob{ownership.Claim(lone), ownership.Outline(lone)}

// withLonePool adds the pool c by itself, with two workers.
func withLonePool(t *testing.T, test func(*testing.T, *fakeFleet, *Keeper)) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		fleet.laterSets, fleet.owners = []string{"c"}, map[string]string{"c": lone}
		fleet.store.set("{}", claims...)
		require.NoError(t, fleet.roller.Run(t.Context(),
			nodeconfig.Rollout{Owner: lone, Sets: []nodeconfig.WantedSet{wantedSet("c", 2)}}))
		test(t, fleet, &Keeper{Roller: fleet.roller})
	})
}

func TestAPoolThatItsStackGivesUpIsDrainedAndDeleted(t *testing.T) {
	withLonePool(t, func(t *testing.T, fleet *fakeFleet, keeper *Keeper) {
		release := fleet.hold(t, "c")
		fleet.store.set("", claims...)
		fleet.loseCopies(t, "c")
		_, removals := keep(t, keeper, 5)
		assert.Regexp(t, "^pool c is being removed, and the last try failed: .*pod default/stubborn", removals)
		assert.Len(t, fleet.workers["c"], 2)

		release()
		_, removals = keep(t, keeper, 2)
		assert.Empty(t, removals)
		assert.Equal(t, []string{"c"}, fleet.deletedSets)
		fleet.assertOpen(t, 3)
		_, _, err := fleet.store.Read(t.Context(), "store/records/set-c.json")
		assert.ErrorIs(t, err, azure.ErrNoBlob, "another stack waits for that")
	})
}

func TestAPoolThatIsPutBackKeepsItsWorkers(t *testing.T) {
	withLonePool(t, func(t *testing.T, fleet *fakeFleet, keeper *Keeper) {
		release := fleet.hold(t, "c")
		fleet.store.set("", claims...)
		require.NoError(t, keeper.RunOnce(t.Context()))
		time.Sleep(time.Second)
		_, removals := keep(t, keeper, 0)
		assert.Contains(t, removals, "pool c is being drained and removed")

		fleet.store.set("{}", claims[0])
		release()
		_, removals = keep(t, keeper, 2)
		assert.Empty(t, removals)
		fleet.assertOpen(t, 5)
		fleet.workers["c"] = nil
		require.NoError(t, (&Refiller{Fleet: fleet, Records: fleet.roller.Records}).RunOnce(t.Context()))
		assert.Len(t, fleet.workers["c"], 2)
	})
}

func TestNoLossRemovesAPool(t *testing.T) {
	for name, c := range map[string]struct {
		lose func(*testing.T, *fakeFleet)
		says string
	}{
		"its claim":   {lose: func(_ *testing.T, fleet *fakeFleet) { fleet.store.set("", claims[0]) }},
		"its outline": {lose: func(_ *testing.T, fleet *fakeFleet) { fleet.store.set("", claims[1]) }},
		"the way to a container": {lose: func(_ *testing.T, fleet *fakeFleet) {
			fleet.store.set("", claims[0])
			fleet.store.unreadable = "store/secrets"
		}},
		"the state store": {
			lose: func(_ *testing.T, fleet *fakeFleet) { clear(fleet.store.blobs) },
			says: "the state store does not say whether pool c is wanted",
		},
		"everything": {
			lose: func(t *testing.T, fleet *fakeFleet) {
				clear(fleet.store.blobs)
				fleet.loseCopies(t, "c")
			},
			says: "scale set c has no record",
		},
	} {
		withLonePool(t, func(t *testing.T, fleet *fakeFleet, keeper *Keeper) {
			c.lose(t, fleet)
			unrecorded, removals := keep(t, keeper, 10)
			assert.Equal(t, c.says == "", unrecorded+removals == "", name)
			assert.Contains(t, unrecorded+removals, c.says, name)
			assert.Empty(t, fleet.deletedSets, name)
			fleet.assertOpen(t, 5)
		})
	}
}
