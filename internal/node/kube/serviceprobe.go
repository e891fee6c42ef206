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
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const (
	probeLabel = naming.LabelDomain + "/probe"
	// The label's values tell apart probes that may run at once.
	onceProbe, standingProbe = "settle", "workers"
	dnsPort                  = 53
)

// ServiceProbe tests Services with a new one, since CoreDNS and kube-proxy go on serving the old ones after they have
// lost the API.
type ServiceProbe struct {
	Client kubernetes.Interface
	// Network may be one that the user has yet to bring, and then nothing is tested.
	Network nodeconfig.PodNetwork
	// DNS is the address of the cluster's.
	DNS netip.Addr
	// dial is for tests.
	dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// RunOnce makes a Service of CoreDNS's pods, and fails unless its name resolves and its address answers.
func (p ServiceProbe) RunOnce(ctx context.Context, patience time.Duration) error {
	return errors.Join(p.run(ctx, onceProbe, patience), p.clear(ctx, onceProbe, ""))
}

// RunAndLeave leaves the Service until its next run, for workers, which can make none.
func (p ServiceProbe) RunAndLeave(ctx context.Context, patience time.Duration) error {
	return p.run(ctx, standingProbe, patience)
}

func (p ServiceProbe) run(ctx context.Context, owner string, patience time.Duration) error {
	if p.Network == nodeconfig.NoNetwork {
		return nil
	}
	service, err := p.Client.CoreV1().Services(metav1.NamespaceSystem).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "lazuli-probe-", Labels: map[string]string{probeLabel: owner}},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"k8s-app": "kube-dns"},
			Ports:    []corev1.ServicePort{{Port: dnsPort}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("no Service can be made: %w", err)
	}
	return errors.Join(p.await(ctx, service, patience), p.clear(ctx, owner, service.Name))
}

// Follow tests the Service that [ServiceProbe.RunAndLeave] has left. It fails only for what may be this node's fault.
func (p ServiceProbe) Follow(ctx context.Context) error {
	if p.Network == nodeconfig.NoNetwork {
		return nil
	}
	// From the API server's cache, since every worker asks.
	services, err := p.Client.CoreV1().Services(metav1.NamespaceSystem).List(ctx,
		metav1.ListOptions{LabelSelector: probeLabel + "=" + standingProbe, ResourceVersion: "0"})
	if err != nil || len(services.Items) == 0 {
		return nil //nolint:nilerr // The control plane reports its own trouble, and the kubelet's.
	}
	newest := slices.MaxFunc(services.Items, func(a, b corev1.Service) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	if err := p.await(ctx, &newest, 5*time.Second); !errors.Is(err, errNoEndpoints) && !errors.Is(err, errNoDNSPod) {
		return err
	}
	return nil
}

var (
	errNoAnswer    = errors.New("a new Service's address does not answer")
	errNoEndpoints = errors.New("a new Service gets no endpoints; see the log of kube-controller-manager")
	errNoDNSPod    = errors.New("no pod of CoreDNS is ready; see kubectl -n kube-system describe pods -l k8s-app=kube-dns")
)

func (p ServiceProbe) await(ctx context.Context, service *corev1.Service, patience time.Duration) error {
	var last error
	_ = retry.Poll(ctx, patience, func() error { last = p.check(ctx, service); return last }) // It only wraps last.
	if errors.Is(last, errNoAnswer) {
		return p.explain(ctx, service)
	}
	return last
}

func (p ServiceProbe) connect(ctx context.Context, network, address string) (net.Conn, error) {
	dial := p.dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: time.Second}).DialContext
	}
	return dial(ctx, network, net.JoinHostPort(address, fmt.Sprint(dnsPort)))
}

func (p ServiceProbe) answers(ctx context.Context, address string) bool {
	connection, err := p.connect(ctx, "tcp", address)
	if err == nil {
		connection.Close()
	}
	return err == nil
}

// check tries the address first, as CoreDNS would remember for a while that it did not know the name.
func (p ServiceProbe) check(ctx context.Context, service *corev1.Service) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if !p.answers(ctx, service.Spec.ClusterIP) {
		return errNoAnswer
	}
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return p.connect(ctx, network, p.DNS.String())
	}}
	found, _ := resolver.LookupHost(ctx, service.Name+"."+service.Namespace+".svc.cluster.local.") // None is the failure.
	if !slices.Contains(found, service.Spec.ClusterIP) {
		return errors.New("a new Service's name does not resolve; see the log of CoreDNS")
	}
	return nil
}

// explain finds the part that keeps a Service's address from answering.
func (p ServiceProbe) explain(ctx context.Context, service *corev1.Service) error {
	list, err := p.Client.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx,
		metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name})
	if err != nil {
		return errNoAnswer
	}
	if len(list.Items) == 0 {
		return errNoEndpoints
	}
	cause := errNoDNSPod
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			switch {
			case !*pointer.OrEmpty(endpoint.Conditions.Ready) || len(endpoint.Addresses) == 0:
			case p.answers(ctx, endpoint.Addresses[0]):
				return fmt.Errorf("%w, although its pods do; see the log of kube-proxy", errNoAnswer)
			default:
				cause = errors.New("the pod network does not lead to the pods of CoreDNS; check the routes and security rules")
			}
		}
	}
	return cause
}

func (p ServiceProbe) clear(ctx context.Context, owner, except string) error {
	services := p.Client.CoreV1().Services(metav1.NamespaceSystem)
	list, err := services.List(ctx, metav1.ListOptions{LabelSelector: probeLabel + "=" + owner})
	for _, service := range pointer.OrEmpty(list).Items {
		if service.Name != except {
			err = errors.Join(err, IgnoreNotFound(services.Delete(ctx, service.Name, metav1.DeleteOptions{})))
		}
	}
	return err
}
