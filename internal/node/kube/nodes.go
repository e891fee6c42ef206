package kube

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listersv1 "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Nodes is a watched copy of the cluster's Nodes, cheap to poll.
type Nodes struct{ listersv1.NodeLister }

// WatchNodes keeps the copy current until ctx ends.
func WatchNodes(
	ctx context.Context, client kubernetes.Interface, options ...informers.SharedInformerOption,
) (Nodes, error) {
	nodes := informers.NewSharedInformerFactoryWithOptions(client, 0,
		append(options, informers.WithTransform(Slim))...).Core().V1().Nodes()
	informer := nodes.Informer()
	go informer.RunWithContext(ctx)
	first, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if !cache.WaitForCacheSync(first.Done(), informer.HasSynced) {
		return Nodes{}, errors.New("the API server does not list the nodes")
	}
	return Nodes{nodes.Lister()}, nil
}

// Slim drops from a watched object what takes most of the memory and is never read.
func Slim(object any) (any, error) {
	if node, ok := object.(*corev1.Node); ok {
		node.Status.Images = nil
	}
	if object, ok := object.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	return object, nil
}

// Only limits [WatchNodes] to one Node, which is all that a kubelet may see.
func Only(name string) informers.SharedInformerOption {
	return informers.WithTweakListOptions(func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	})
}

// Find returns the named Node, or nil.
func (n Nodes) Find(name string) *corev1.Node {
	node, _ := n.Get(name) // A lister's only error is that there is none.
	return node
}
