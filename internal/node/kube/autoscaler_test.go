package kube_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// checkedLock refuses to write over another's change, as the API server does and its fake does not.
type checkedLock struct {
	*resourcelock.LeaseLock
	seen string
}

func (l *checkedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.LeaseLock.Get(ctx)
	if err == nil {
		l.seen = record.HolderIdentity
	}
	return record, raw, err
}

func (l *checkedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if stored, _, err := l.LeaseLock.Get(ctx); err != nil || stored.HolderIdentity != l.seen {
		return assert.AnError
	}
	l.seen = record.HolderIdentity
	return l.LeaseLock.Update(ctx, record)
}

// runAutoscaler elects as cluster-autoscaler does, and starts again whenever it has lost the lead.
func runAutoscaler(ctx context.Context, client kubernetes.Interface, lease metav1.ObjectMeta, acting *atomic.Bool) {
	for ctx.Err() == nil {
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Lock: &checkedLock{LeaseLock: &resourcelock.LeaseLock{
				LeaseMeta:  lease,
				Client:     client.CoordinationV1(),
				LockConfig: resourcelock.ResourceLockConfig{Identity: "autoscaler"},
			}},
			LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(context.Context) { acting.Store(true) },
				OnStoppedLeading: func() { acting.Store(false) },
			},
		})
	}
}

func TestTheAutoscalerPausesAndResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := metav1.ObjectMeta{Namespace: "kube-system", Name: "cluster-autoscaler"}
		client := fake.NewClientset(&coordinationv1.Lease{ObjectMeta: lease})
		var acting atomic.Bool
		go runAutoscaler(t.Context(), client, lease, &acting)
		time.Sleep(5 * time.Second)
		require.True(t, acting.Load())

		require.ErrorIs(t, kube.WithoutAutoscaler(t.Context(), client, func() error {
			for range 60 {
				require.False(t, acting.Load())
				time.Sleep(time.Second)
			}
			return assert.AnError
		}), assert.AnError)
		time.Sleep(5 * time.Second)
		assert.True(t, acting.Load(), "also after a failure")
	})
}
