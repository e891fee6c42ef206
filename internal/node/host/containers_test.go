package host

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// twoPods has a static pod and a tenant's with the same labels, and one container in each.
type twoPods struct{ cri.RuntimeServiceClient }

func (twoPods) ListPodSandbox(context.Context, *cri.ListPodSandboxRequest, ...grpc.CallOption) (*cri.ListPodSandboxResponse, error) {
	return &cri.ListPodSandboxResponse{Items: []*cri.PodSandbox{
		{Id: "tenant", Annotations: map[string]string{"kubernetes.io/config.source": "api"}},
		{Id: "static", Annotations: map[string]string{"kubernetes.io/config.source": "file"}},
	}}, nil
}

func (twoPods) ListContainers(_ context.Context, request *cri.ListContainersRequest, _ ...grpc.CallOption) (*cri.ListContainersResponse, error) {
	return &cri.ListContainersResponse{Containers: []*cri.Container{{Id: "in " + request.GetFilter().GetPodSandboxId()}}}, nil
}

func TestATenantsPodDoesNotPassForAStaticOne(t *testing.T) {
	ids, err := staticContainers(t.Context(), twoPods{}, "kube-apiserver")
	require.NoError(t, err)
	assert.Equal(t, []string{"in static"}, ids)
}

// podsOfAllKinds records what is stopped. Only one of its pods must be.
type podsOfAllKinds struct {
	twoPods
	stopped []string
}

func (*podsOfAllKinds) ListPodSandbox(context.Context, *cri.ListPodSandboxRequest, ...grpc.CallOption) (*cri.ListPodSandboxResponse, error) {
	return &cri.ListPodSandboxResponse{Items: []*cri.PodSandbox{
		{Id: "old", CreatedAt: 1}, {Id: "on the host", CreatedAt: 1}, {Id: "new", CreatedAt: 3},
		{Id: "ended", CreatedAt: 1, State: cri.PodSandboxState_SANDBOX_NOTREADY},
	}}, nil
}

func (*podsOfAllKinds) PodSandboxStatus(_ context.Context, request *cri.PodSandboxStatusRequest, _ ...grpc.CallOption) (*cri.PodSandboxStatusResponse, error) {
	options := &cri.NamespaceOption{}
	if request.GetPodSandboxId() == "on the host" {
		options.Network = cri.NamespaceMode_NODE
	}
	return &cri.PodSandboxStatusResponse{Status: &cri.PodSandboxStatus{
		Linux: &cri.LinuxPodSandboxStatus{Namespaces: &cri.Namespace{Options: options}},
	}}, nil
}

func (p *podsOfAllKinds) StopContainer(_ context.Context, request *cri.StopContainerRequest, _ ...grpc.CallOption) (*cri.StopContainerResponse, error) {
	p.stopped = append(p.stopped, request.GetContainerId())
	return nil, nil
}

func (p *podsOfAllKinds) StopPodSandbox(_ context.Context, request *cri.StopPodSandboxRequest, _ ...grpc.CallOption) (*cri.StopPodSandboxResponse, error) {
	p.stopped = append(p.stopped, request.GetPodSandboxId())
	return nil, nil
}

func TestOnlyPodsThatHaveLostTheirNetworkAreStopped(t *testing.T) {
	runtime := &podsOfAllKinds{}
	require.NoError(t, stopNetworkedPods(t.Context(), runtime, time.Unix(0, 2)))
	assert.Equal(t, []string{"in old", "old"}, runtime.stopped)
}
