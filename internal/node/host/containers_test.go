package host

import (
	"context"
	"testing"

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
