package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

const (
	probeLabel = naming.LabelDomain + "/probe"
	dnsPort    = 53
)

// ServiceProbe tests Services with a new one, since CoreDNS and kube-proxy go on serving the old ones after they have
// lost the API.
type ServiceProbe struct {
	Client kubernetes.Interface
	// Owner tells apart probes that may run at once.
	Owner string
	// DNS is the address of the cluster's.
	DNS netip.Addr
}

// Run makes a Service of CoreDNS's pods, and fails unless its name resolves and its address answers.
func (p ServiceProbe) Run(ctx context.Context, patience time.Duration) error {
	if err := p.clear(ctx); err != nil {
		return err
	}
	service, err := p.Client.CoreV1().Services(metav1.NamespaceSystem).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "lazuli-probe-", Labels: map[string]string{probeLabel: p.Owner}},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"k8s-app": "kube-dns"},
			Ports:    []corev1.ServicePort{{Port: dnsPort}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("no Service can be made: %w", err)
	}
	// The address comes first, as CoreDNS would remember for a while that it did not know the name.
	var last error
	_ = retry.Poll(ctx, patience, func() error { last = p.check(ctx, service); return last }) // It only wraps last.
	return errors.Join(last, p.clear(ctx))
}

func (p ServiceProbe) check(ctx context.Context, service *corev1.Service) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	dialer := net.Dialer{Timeout: time.Second}
	connection, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(service.Spec.ClusterIP, fmt.Sprint(dnsPort)))
	if err != nil {
		return errors.New("a new Service's address does not answer; see the logs of kube-proxy and CoreDNS")
	}
	connection.Close()
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return dialer.DialContext(ctx, network, netip.AddrPortFrom(p.DNS, dnsPort).String())
	}}
	found, _ := resolver.LookupHost(ctx, service.Name+"."+service.Namespace+".svc.cluster.local.") // None is the failure.
	if !slices.Contains(found, service.Spec.ClusterIP) {
		return errors.New("a new Service's name does not resolve; see the log of CoreDNS")
	}
	return nil
}

func (p ServiceProbe) clear(ctx context.Context) error {
	return p.Client.CoreV1().RESTClient().Delete().Namespace(metav1.NamespaceSystem).Resource("services").
		Param("labelSelector", probeLabel+"="+p.Owner).Do(ctx).Error()
}
