package kube

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	certutil "k8s.io/client-go/util/cert"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// DistrustForExtensions takes the CAs for which isRetired holds out of what extension API servers trust. The API server
// only ever adds to that.
func DistrustForExtensions(ctx context.Context, client kubernetes.Interface, isRetired func(certificatePEM string) bool) error {
	configMaps := client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	shared, err := configMaps.Get(ctx, "extension-apiserver-authentication", metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, key := range []string{"client-ca-file", "requestheader-client-ca-file"} {
		certificates, err := certutil.ParseCertsPEM([]byte(shared.Data[key]))
		if err != nil {
			return fmt.Errorf("%s in ConfigMap %s: %w", key, shared.Name, err)
		}
		var kept string
		for _, certificate := range certificates {
			if text, _ := certutil.EncodeCertificates(certificate); !isRetired(string(text)) { // A buffer takes all.
				kept += string(text)
			}
		}
		if shared.Data[key] = kept; kept == "" {
			return fmt.Errorf("the API server has not put its CA in ConfigMap %s yet", shared.Name)
		}
	}
	_, err = configMaps.Update(ctx, shared, metav1.UpdateOptions{})
	return err
}

// CheckPodsGet fails until every namespace gives its pods this bundle of CAs.
func CheckPodsGet(ctx context.Context, client kubernetes.Interface, bundle string) error {
	published, err := client.CoreV1().ConfigMaps(metav1.NamespaceAll).List(ctx,
		metav1.ListOptions{FieldSelector: "metadata.name=kube-root-ca.crt"})
	if err != nil {
		return err
	}
	for _, each := range published.Items {
		if each.Data["ca.crt"] != bundle {
			return fmt.Errorf("namespace %s still has the former CAs in kube-root-ca.crt", each.Namespace)
		}
	}
	return nil
}

// RestartPods evicts those on the nodes that something will make again, one at a time and within their budgets. Most
// programs read their CAs only when they start.
func RestartPods(ctx context.Context, client kubernetes.Interface, nodes []string) error {
	var all []corev1.Pod
	for _, node := range nodes {
		pods, err := podsOn(ctx, client, node)
		if err != nil {
			return err
		}
		all = append(all, slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
			owner := metav1.GetControllerOf(&pod)
			return owner == nil || owner.Kind == "Node"
		})...)
	}
	for _, pod := range all {
		slog.Info("restarting", "pod", pod.Namespace+"/"+pod.Name)
		err := retry.Poll(ctx, 10*time.Minute, func() error {
			now, err := client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
			if err != nil || now.UID != pod.UID {
				return IgnoreNotFound(err)
			}
			return evict(ctx, client, *now)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
