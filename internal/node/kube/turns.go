package kube

import (
	"context"
	"errors"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

var errTurnLost = errors.New("the API was out of reach for too long, so another control-plane node may have taken this over")

// InTurn does work once no other member does that of the same name. A gate's task outlives an update that is killed, and the
// next update may choose another member for it.
func InTurn(ctx context.Context, client kubernetes.Interface, name, member string, work func(context.Context) error) error {
	holding, release := context.WithCancel(ctx)
	defer release()
	turn := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceSystem},
			Client:     client.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: member},
		},
		// A turn outlasts a restart of the member's API server.
		LeaseDuration:   2 * time.Minute,
		RenewDeadline:   90 * time.Second,
		RetryPeriod:     2 * time.Second,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) { turn <- ctx },
			OnStoppedLeading: func() {},
			OnNewLeader: func(holder string) {
				if holder != member && holder != "" {
					slog.Info("waiting: " + holder + " is still at this for an earlier update")
				}
			},
		},
	})
	if err != nil {
		return err
	}
	released := make(chan struct{})
	go func() {
		defer close(released)
		elector.Run(holding)
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case own := <-turn:
		if err = work(own); err != nil && own.Err() != nil && ctx.Err() == nil {
			err = errors.Join(err, errTurnLost)
		}
	}
	release()
	<-released
	return err
}
