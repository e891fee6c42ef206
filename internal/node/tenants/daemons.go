package tenants

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// confinedMark is on a DaemonSet whose affinity the webhook has changed.
const confinedMark = naming.LabelDomain + "/workers-only"

// ReviewDaemons confines the DaemonSets that the webhook has not seen, and releases those that may now reach the members.
func (l Limits) ReviewDaemons(ctx context.Context, client kubernetes.Interface) error {
	all, err := client.AppsV1().DaemonSets("").List(ctx,
		metav1.ListOptions{FieldSelector: "metadata.namespace!=" + metav1.NamespaceSystem, ResourceVersion: "0"})
	if err != nil {
		return err
	}
	for _, daemons := range all.Items {
		err = errors.Join(err, kube.IgnoreNotFound(l.review(ctx, client, &daemons)))
	}
	return err
}

func (l Limits) review(ctx context.Context, client kubernetes.Interface, daemons *appsv1.DaemonSet) error {
	pod, sets := &daemons.Spec.Template.Spec, client.AppsV1().DaemonSets(daemons.Namespace)
	isConfined, reachesMembers := metav1.HasAnnotation(daemons.ObjectMeta, confinedMark), confine(pod.DeepCopy())
	if !isConfined && !reachesMembers {
		return nil
	}
	namespace, err := client.CoreV1().Namespaces().Get(ctx, daemons.Namespace, metav1.GetOptions{})
	if err != nil {
		return err
	}
	switch isLimited := isOrdinary(namespace.Labels) && !l.Config.ControlPlane.Allow.TenantPods; {
	case isLimited && reachesMembers:
		// What a webhook changes has no owner, so the next apply of the user's meets no conflict.
		_, err = sets.Patch(ctx, daemons.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
	case !isLimited && isConfined:
		release(pod)
		delete(daemons.Annotations, confinedMark)
		_, err = sets.Update(ctx, daemons, metav1.UpdateOptions{FieldManager: kube.Owned.FieldManager})
	}
	return err
}
