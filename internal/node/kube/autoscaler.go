package kube

import (
	"context"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycoordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// WithoutAutoscaler runs work while the autoscaler is paused, by holding the Lease that it leads
// with. That leaves its Deployment to Pulumi, and lets it resume by itself if this process dies.
func WithoutAutoscaler(ctx context.Context, client kubernetes.Interface, work func() error) error {
	// These are the autoscaler's own. It gives up the lead once it has failed to renew for renewDeadline.
	const leaseSeconds, renewDeadline, retryPeriod = 15, 10 * time.Second, 2 * time.Second
	leases, self := client.CoordinationV1().Leases(metav1.NamespaceSystem), Owned.FieldManager
	giveTo := func(ctx context.Context, holder string) error {
		_, err := leases.Apply(ctx,
			applycoordinationv1.Lease(naming.AutoscalerLease, metav1.NamespaceSystem).WithSpec(
				applycoordinationv1.LeaseSpec().
					WithHolderIdentity(holder).WithLeaseDurationSeconds(leaseSeconds).WithRenewTime(metav1.NowMicro())),
			Owned)
		return err
	}
	var wasLed bool
	err := retry.Poll(ctx, time.Minute, func() error {
		lease, err := leases.Get(ctx, naming.AutoscalerLease, metav1.GetOptions{})
		if IgnoreNotFound(err) != nil {
			return err
		}
		wasLed = wasLed || (err == nil && lease.Spec.HolderIdentity != nil && *lease.Spec.HolderIdentity != "")
		return giveTo(ctx, self)
	})
	if err != nil {
		return err
	}

	holding, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		retry.Forever(holding, "keep the autoscaler paused", retryPeriod,
			func(ctx context.Context) error { return giveTo(ctx, self) })
	}()
	defer func() {
		stop()
		<-stopped
		_ = giveTo(ctx, "") // Otherwise the Lease runs out.
	}()
	if wasLed {
		slog.Info("waiting for the autoscaler to stop")
		time.Sleep(renewDeadline + 2*retryPeriod)
	}
	return work()
}

// IsAutoscalerPaused reports whether [WithoutAutoscaler] is at work on any member, as it is for each rollout.
func IsAutoscalerPaused(ctx context.Context, client kubernetes.Interface) (bool, error) {
	lease, err := client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, naming.AutoscalerLease, metav1.GetOptions{})
	if err != nil {
		return false, IgnoreNotFound(err)
	}
	holder, renewed := lease.Spec.HolderIdentity, lease.Spec.RenewTime
	return holder != nil && *holder == Owned.FieldManager && renewed != nil && time.Since(renewed.Time) < time.Minute, nil
}
