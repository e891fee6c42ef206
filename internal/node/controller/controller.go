// Package controller is what the leading control-plane agent does for the cluster: it initialises
// new Nodes and keeps their labels and taints, approves their kubelets' serving certificates, and drains
// those that Azure is about to delete or restart.
package controller

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/workqueue"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Controller takes what it knows of a node from Azure, never from the node's own word.
type Controller struct {
	Client   kubernetes.Interface
	Location string
	Network  nodeconfig.PodNetwork
	// Machine finds the cluster's machine with this node name.
	Machine func(ctx context.Context, node string) (azure.Machine, error)
	// AlsoLead is more work for the leader. Its context ends with the lead.
	AlsoLead func(context.Context, kube.Nodes)
}

// Run competes for the lead as member, and works while it has it, until ctx ends.
func (c Controller) Run(ctx context.Context, member string) error {
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Name: "lazuli-node", Namespace: metav1.NamespaceSystem},
			Client:     c.Client.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: member},
		},
		LeaseDuration:   15 * time.Second,
		RenewDeadline:   10 * time.Second,
		RetryPeriod:     2 * time.Second,
		ReleaseOnCancel: true,
		Callbacks:       leaderelection.LeaderCallbacks{OnStartedLeading: c.lead, OnStoppedLeading: func() {}},
	})
	for err == nil && ctx.Err() == nil {
		elector.Run(ctx)
	}
	return err
}

func (c Controller) lead(ctx context.Context) {
	factory := informers.NewSharedInformerFactoryWithOptions(c.Client, 0, informers.WithTransform(kube.Slim))
	nodes := factory.Core().V1().Nodes().Informer()
	requests := factory.Certificates().V1().CertificateSigningRequests().Informer()
	factory.Start(ctx.Done())
	go reconcile(ctx, nodes, c.initialize)
	go reconcile(ctx, nodes, c.awaitPodNetwork)
	go reconcile(ctx, nodes, (&poolLabels{records: kube.SetRecords{Client: c.Client}}).putBack)
	go reconcile(ctx, nodes, c.followNotices)
	go reconcile(ctx, requests, c.review)
	if cache.WaitForCacheSync(ctx.Done(), nodes.HasSynced) {
		c.AlsoLead(ctx, kube.Nodes{NodeLister: factory.Core().V1().Nodes().Lister()})
	}
}

// notDue has [reconcile] come back to an object after this long.
type notDue time.Duration

func (n notDue) Error() string { return "not due for " + time.Duration(n).String() }

// reconcile calls handle for each object as it appears or changes, and again after a failure.
func reconcile[T metav1.Object](
	ctx context.Context, informer cache.SharedIndexInformer, handle func(context.Context, T) error,
) {
	queue := workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](100*time.Millisecond, 2*time.Second))
	defer context.AfterFunc(ctx, queue.ShutDown)()
	enqueue := func(object any) { queue.Add(object.(T).GetName()) }
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, object any) { enqueue(object) },
	}); err != nil {
		slog.Error("cannot watch", "error", err)
		return
	}

	// Each waits on the API for most of its time.
	const handlers = 4
	var group sync.WaitGroup
	for range handlers {
		group.Go(func() { work(ctx, queue, informer.GetStore(), handle) })
	}
	group.Wait()
}

func work[T metav1.Object](
	ctx context.Context,
	queue workqueue.TypedRateLimitingInterface[string],
	store cache.Store,
	handle func(context.Context, T) error,
) {
	logging := rate.Sometimes{Interval: 10 * time.Second}
	for {
		name, closed := queue.Get()
		if closed {
			return
		}
		object, exists, err := store.GetByKey(name)
		if err == nil && exists {
			err = handle(ctx, object.(T))
		}
		if left, isEarly := errors.AsType[notDue](err); isEarly {
			queue.AddAfter(name, time.Duration(left))
		} else if err != nil {
			logging.Do(func() { slog.Warn("will try again", "object", name, "error", err) })
			queue.AddRateLimited(name)
		} else {
			queue.Forget(name)
		}
		queue.Done(name)
	}
}
