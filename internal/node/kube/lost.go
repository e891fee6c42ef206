package kube

import (
	"context"
	"errors"
	"log/slog"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// RemoveLost deletes those of the named Nodes that have no machine, and their pods. The cloud controller does that only for
// a scale set's instances, and Kubernetes would take five minutes to start the pods elsewhere.
func RemoveLost(ctx context.Context, client kubernetes.Interface, names []string, hasMachine func(string) (bool, error)) error {
	for _, name := range names {
		exists, err := hasMachine(name)
		if err != nil {
			return err
		}
		if exists {
			continue
		}
		slog.Info("deleting a Node whose VM is gone", "node", name)
		// The Node goes first, or it would get the next pods.
		nodeErr := IgnoreNotFound(client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
		pods, err := podsOn(ctx, client, name)
		for _, pod := range pods {
			deleteErr := client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
			err = errors.Join(err, IgnoreNotFound(deleteErr))
		}
		if err := errors.Join(nodeErr, err); err != nil {
			return err
		}
	}
	return nil
}
