package volumes

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
)

// podOn has the claim of [boundVolume]. Given a condition, that is false; otherwise it runs.
func podOn(node string, lacks corev1.PodConditionType, message string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Spec: corev1.PodSpec{NodeName: node}}
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	if lacks == "" {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	} else {
		pod.Status.Conditions = []corev1.PodCondition{{Type: lacks, Status: corev1.ConditionFalse, Message: message, LastTransitionTime: metav1.Now()}}
	}
	return pod
}

func TestOnlyAPodThatWaitsForAVolumeIsReported(t *testing.T) {
	for name, c := range map[string]struct {
		lacks          corev1.PodConditionType
		reason, detail string
		isReported     bool
	}{
		"it runs":             {reason: "FailedMount", detail: "an earlier failure"},
		"no disk at its LUN":  {corev1.PodReadyToStartContainers, "FailedMount", "failed to find disk on lun 0", true},
		"no network":          {corev1.PodReadyToStartContainers, "FailedCreatePodSandBox", "no address", false},
		"no worker in a zone": {corev1.PodScheduled, "", "2 node(s) didn't match PersistentVolume's node affinity", true},
		"no room":             {corev1.PodScheduled, "", "2 Insufficient cpu", false},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := newAPI(podOn("a", c.lacks, c.detail), &corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}, Reason: c.reason, Message: c.detail})
			problem, err := Waiting(t.Context(), api)
			require.NoError(t, err)
			assert.Empty(t, problem, "an attachment takes time")
			time.Sleep(5 * time.Minute)
			problem, err = Waiting(t.Context(), api)
			require.NoError(t, err)
			if c.isReported {
				assert.Equal(t, "pod shop/db cannot get its volume; see kubectl describe pod: "+c.detail, problem, name)
			} else {
				assert.Empty(t, problem, name)
			}
		})
	}
}

func TestAnUpdateWaitsForRestoredPodsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		holder  string
		objects func() []runtime.Object
		gone    []disk.Entry
		failure string
	}{
		"it runs":                    {objects: func() []runtime.Object { return []runtime.Object{podOn("a", "", ""), attachment(diskID, "a")} }},
		"disks are unmounting":       {holder: restoreHolder, objects: func() []runtime.Object { return nil }, failure: "still unmounting"},
		"its status is the backup's": {objects: func() []runtime.Object { return []runtime.Object{podOn("a", "", "")} }, failure: "shop/db has not started"},
		"it is not mounted": {
			objects: func() []runtime.Object {
				return []runtime.Object{podOn("a", corev1.PodReadyToStartContainers, ""), attachment(diskID, "a")}
			},
			failure: "shop/db has not started",
		},
		"its disk is gone":  {objects: func() []runtime.Object { return []runtime.Object{podOn("a", "", "")} }, gone: []disk.Entry{{ID: diskID}}},
		"it never had room": {objects: func() []runtime.Object { return []runtime.Object{podOn("", corev1.PodScheduled, "Insufficient cpu")} }},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := newAPI(append(c.objects(), restoredLease(c.holder), boundVolume(diskID))...)
			err := AwaitRestored(t.Context(), api, func(context.Context) ([]disk.Entry, error) { return c.gone, nil })
			if c.failure != "" {
				assert.ErrorContains(t, err, c.failure, name)
				return
			}
			require.NoError(t, err, name)
			assert.NoError(t, AwaitRestored(t.Context(), api, func(context.Context) ([]disk.Entry, error) { return nil, assert.AnError }), name)
		})
	}
}
