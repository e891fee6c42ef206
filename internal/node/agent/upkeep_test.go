package agent

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
)

func (m testMember) setTarget(t *testing.T, target heartbeat.Target) {
	content, err := target.Encode()
	require.NoError(t, err)
	m.blobs.blobs[m.config.ControlPlane.RecordsURL+"/"+heartbeat.TargetBlob(self)] = content
}

func (m testMember) isCordoned(t *testing.T) bool {
	own, err := m.client.CoreV1().Nodes().Get(t.Context(), self, metav1.GetOptions{})
	require.NoError(t, err)
	return own.Spec.Unschedulable
}

func TestAMemberLeavesServiceForAnotherVMAndComesBack(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.setTarget(t, "bigger")
		require.NoError(t, m.runOnce(t.Context()))
		assert.Equal(t, "bigger", m.heartbeat(t).RetiredFor)
		assert.True(t, m.isCordoned(t))
		assert.Empty(t, m.host.containers(apiServer))
		assert.NotEmpty(t, m.host.containers(etcdPod), "it votes until its VM goes")

		m.setTarget(t, heartbeat.Target(m.config.ControlPlane.Machine))
		for range 2 {
			require.NoError(t, m.runOnce(t.Context()))
		}
		assert.Empty(t, m.heartbeat(t).RetiredFor)
		assert.False(t, m.isCordoned(t))
		assert.NotEmpty(t, m.host.containers(apiServer))
	})
}

func TestAMemberStaysInServiceWhileAnotherIsDown(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.etcd.down[other] = true
		m.setTarget(t, "bigger")
		require.ErrorContains(t, m.runOnce(t.Context()), "prod-cp-1 is down")
		assert.Equal(t, "prod-cp-1 is down", m.heartbeat(t).Waiting)
		assert.Empty(t, m.heartbeat(t).RetiredFor)
		assert.False(t, m.isCordoned(t))
		assert.NotEmpty(t, m.host.containers(apiServer))
	})
}

func TestOneFailedProbeIsNotReported(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.etcd.down[self] = true
		for _, want := range []string{"", "etcd is not healthy"} {
			require.Error(t, m.runOnce(t.Context()))
			assert.Equal(t, want, m.heartbeat(t).Problem)
		}
		m.etcd.down[self] = false
		require.NoError(t, m.runOnce(t.Context()))
		assert.True(t, m.heartbeat(t).IsWell())
	})
}

func TestAMemberStopsOnceARestoreHasBegun(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		const record = `{"version":1,"generation":2,"owner":"prod-cp-0","phase":"restoring","restored":["a"]}`
		m.blobs.blobs[m.config.ControlPlane.RecordsURL+"/cluster.json"] = []byte(record)
		require.NoError(t, m.runOnce(t.Context()))
		for _, pod := range append([]staticPod{etcdPod}, kubernetesPods...) {
			assert.Empty(t, m.host.containers(pod), pod.name)
		}
		assert.Equal(t, []string{"kill kube-apiserver"}, m.host.events)
	})
}

func TestALostRecordIsReportedAndWrittenAgain(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		url := m.config.ControlPlane.RecordsURL + "/cluster.json"
		record := m.blobs.blobs[url]
		delete(m.blobs.blobs, url)
		require.NoError(t, m.runOnce(t.Context()))
		assert.True(t, m.heartbeat(t).RecordLost)

		require.NoError(t, m.applyMember(t.Context()))
		require.NoError(t, m.runOnce(t.Context()))
		assert.False(t, m.heartbeat(t).RecordLost)
		assert.Equal(t, record, m.blobs.blobs[url])
		assert.Empty(t, m.host.events)
	})
}

func TestServicesThatKeepFailingAreReported(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		var result error
		m.services.leads, m.services.probe = m.etcd.Leads, func(context.Context) error { return result }
		for _, round := range []struct {
			result error
			want   string
		}{{assert.AnError, ""}, {assert.AnError, assert.AnError.Error()}, {nil, ""}} {
			result = round.result
			require.Equal(t, result, m.services.runOnce(t.Context()))
			require.NoError(t, m.runOnce(t.Context()))
			assert.Equal(t, round.want, m.heartbeat(t).ServiceProblem)
		}
	})
}

func TestARenewalThatKeepsFailingPauses(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.host.runtimeErr = assert.AnError
		for range 2 * time.Minute / upkeepPause {
			require.Error(t, m.renew(t.Context()))
			time.Sleep(upkeepPause)
		}
		assert.Equal(t, []string{"restart kubelet", "restart kubelet"}, m.host.events)
	})
}

func TestAMemberWhoseNodeStaysLostRegistersAgain(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		require.NoError(t, m.client.CoreV1().Nodes().Delete(t.Context(), self, metav1.DeleteOptions{}))
		for _, want := range [][]string{nil, nil, {"restart containerd", "restart kubelet"}} {
			require.NoError(t, m.runOnce(t.Context()))
			assert.Equal(t, want, m.host.events)
			time.Sleep(20 * time.Second)
		}
	})
}

func TestTheLeaderAloneBacksUpOnScheduleAndPrunes(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		runFor := func(minutes int) []string {
			for range minutes {
				require.NoError(t, m.backups.runOnce(t.Context()))
				time.Sleep(time.Minute)
			}
			names, err := m.blobs.List(t.Context(), "backups")
			require.NoError(t, err)
			return names
		}
		m.etcd.follows = true
		assert.Empty(t, runFor(60))

		m.etcd.follows = false
		assert.ElementsMatch(t, []string{
			"20000101T011500Z", "20000101T013000Z", "20000101T014500Z", "20000101T020000Z",
		}, runFor(61))
		assert.Len(t, m.host.events, 5)
	})
}
