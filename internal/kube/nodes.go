package kube

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listersv1 "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Nodes is a watched copy of the cluster's Nodes, cheap to poll.
type Nodes struct{ listersv1.NodeLister }

// WatchNodes keeps the copy current until ctx ends.
func WatchNodes(ctx context.Context, client kubernetes.Interface) (Nodes, error) {
	nodes := informers.NewSharedInformerFactory(client, 0).Core().V1().Nodes()
	informer := nodes.Informer()
	go informer.RunWithContext(ctx)
	first, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if !cache.WaitForCacheSync(first.Done(), informer.HasSynced) {
		return Nodes{}, errors.New("the API server does not list the nodes")
	}
	return Nodes{nodes.Lister()}, nil
}

// Find returns the named Node, or nil.
func (n Nodes) Find(name string) *corev1.Node {
	node, _ := n.Get(name) // A lister's only error is that there is none.
	return node
}
