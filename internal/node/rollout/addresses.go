package rollout

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

const internalAnnotation = "service.beta.kubernetes.io/azure-load-balancer-internal"

// forgetTakenAddresses clears the status of internal Services whose addresses went to workers while their load balancer
// was gone. The cloud controller asks Azure for the address in the status, and would be refused for ever.
func (r Roller) forgetTakenAddresses(ctx context.Context, goals []*setGoal) error {
	taken := map[string]bool{}
	for _, goal := range goals {
		for _, each := range goal.finalWorkers {
			taken[each.Address.String()] = true
		}
	}
	isTaken := func(ingress corev1.LoadBalancerIngress) bool { return taken[ingress.IP] }
	return retry.Poll(ctx, 2*time.Minute, func() error {
		services, err := r.Client.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, service := range services.Items {
			isInternal := service.Annotations[internalAnnotation] == "true"
			if !isInternal || !slices.ContainsFunc(service.Status.LoadBalancer.Ingress, isTaken) {
				continue
			}
			slog.Info("a worker has a Service's former address", "namespace", service.Namespace, "service", service.Name)
			service.Status.LoadBalancer = corev1.LoadBalancerStatus{}
			_, refusal := r.Client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, &service, metav1.UpdateOptions{})
			err = errors.Join(err, kube.IgnoreNotFound(refusal))
		}
		return err
	})
}
