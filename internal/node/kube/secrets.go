package kube

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/pager"
)

// EditSecrets writes each Secret for which edit is true. Even unchanged, one of a former key is then stored anew.
func EditSecrets(ctx context.Context, client kubernetes.Interface, edit func(*corev1.Secret) bool) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.CoreV1().Secrets(metav1.NamespaceAll).List(ctx, options)
	})
	pages.PageSize, pages.PageBufferSize = 100, 1
	// etcd syncs its disk once for all the writes that are waiting.
	const writers = 8
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(writers)
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		if secret := object.(*corev1.Secret); edit(secret) {
			writes.Go(func() error { return writeSecret(ctx, client, secret) })
		}
		return nil
	})
	return cmp.Or(writes.Wait(), err)
}

func writeSecret(ctx context.Context, client kubernetes.Interface, secret *corev1.Secret) error {
	_, err := client.CoreV1().Secrets(secret.Namespace).Update(ctx, secret, metav1.UpdateOptions{})
	// In a conflict someone else has just written it.
	if IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("write Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	return nil
}
