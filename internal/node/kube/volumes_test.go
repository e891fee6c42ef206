package kube_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

func nodeWithVolume(ready corev1.ConditionStatus) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: corev1.NodeStatus{
		Conditions:   []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}},
		VolumesInUse: []corev1.UniqueVolumeName{"disk"},
	}}
}

func daemonWithVolume() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       "shop",
			Name:            "logs",
			OwnerReferences: []metav1.OwnerReference{{Kind: "DaemonSet", Controller: new(true)}},
		},
		Spec: corev1.PodSpec{
			NodeName: "a",
			Volumes: []corev1.Volume{{
				Name:         "data",
				VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}},
			}},
		},
	}
}

func TestADrainWaitsForVolumes(t *testing.T) {
	const detachesAfter = time.Minute
	for name, c := range map[string]struct {
		objects      []runtime.Object
		attachedTo   string
		stuck, waits bool
	}{
		"one that detaches": {
			objects:    []runtime.Object{nodeWithVolume(corev1.ConditionTrue)},
			attachedTo: "a",
			waits:      true,
		},
		"one that does not": {
			objects:    []runtime.Object{nodeWithVolume(corev1.ConditionTrue)},
			attachedTo: "a",
			waits:      true,
			stuck:      true,
		},
		"one of another node": {objects: []runtime.Object{nodeWithVolume(corev1.ConditionTrue)}, attachedTo: "b"},
		"one of a lost node": {
			objects:    []runtime.Object{nodeWithVolume(corev1.ConditionUnknown)},
			attachedTo: "a",
		},
		"one of a pod that stays": {
			objects:    []runtime.Object{nodeWithVolume(corev1.ConditionTrue), daemonWithVolume()},
			attachedTo: "a",
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := fake.NewClientset(append(c.objects,
				&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "b"}},
				&corev1.PersistentVolume{
					ObjectMeta: metav1.ObjectMeta{Name: "pv"},
					Spec: corev1.PersistentVolumeSpec{ClaimRef: &corev1.ObjectReference{
						Namespace: "shop",
						Name:      "logs-data",
					}},
				},
				&storagev1.VolumeAttachment{
					ObjectMeta: metav1.ObjectMeta{Name: "csi-1"},
					Spec: storagev1.VolumeAttachmentSpec{
						NodeName: c.attachedTo,
						Source:   storagev1.VolumeAttachmentSource{PersistentVolumeName: new("pv")},
					},
				})...)
			nodes, err := kube.WatchNodes(t.Context(), client)
			require.NoError(t, err)
			if !c.stuck {
				defer time.AfterFunc(detachesAfter, func() {
					assert.NoError(t,
						client.StorageV1().VolumeAttachments().Delete(t.Context(), "csi-1", metav1.DeleteOptions{}))
				}).Stop()
			}

			began := time.Now()
			err = kube.DrainAll(t.Context(), client, nodes, []string{"a"}, time.Second)
			assert.Equal(t, c.waits, time.Since(began) >= detachesAfter, name)
			if c.stuck {
				assert.ErrorContains(t, err, "volume pv is still attached to node a")
			} else {
				assert.NoError(t, err, name)
			}
			node, err := client.CoreV1().Nodes().Get(t.Context(), "a", metav1.GetOptions{})
			require.NoError(t, err)
			assert.Equal(t, !c.stuck, node.Spec.Unschedulable, name)
		})
	}
}

func TestAWorkerIsDrainedOnceItsVolumesAreUnmounted(t *testing.T) {
	isDrained := func(node *corev1.Node, pods ...runtime.Object) bool {
		drained, err := kube.IsDrained(t.Context(), fake.NewClientset(pods...), node)
		require.NoError(t, err)
		return drained
	}
	node := nodeWithVolume(corev1.ConditionTrue)
	assert.False(t, isDrained(node, daemonWithVolume()), "it is open")
	node.Spec.Unschedulable = true
	assert.True(t, isDrained(node, daemonWithVolume()))
	assert.False(t, isDrained(node), "a volume is mounted")
	node.Status.VolumesInUse = nil
	assert.True(t, isDrained(node))
	assert.False(t, isDrained(node, &corev1.Pod{}), "a pod has yet to leave")
}
