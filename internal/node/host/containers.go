package host

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

// stopGrace is the kubelet's default, which outlasts the API server's warning to the load balancers.
const stopGrace = 30 * time.Second

func withRuntime(ctx context.Context, use func(context.Context, cri.RuntimeServiceClient) error) error {
	connection, err := grpc.NewClient(layout.ContainerdSocket,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
	if err != nil {
		return err
	}
	defer connection.Close()
	ctx, cancel := context.WithTimeout(ctx, 2*stopGrace)
	defer cancel()
	if err := use(ctx, cri.NewRuntimeServiceClient(connection)); err != nil {
		return fmt.Errorf("ask containerd: %w", err)
	}
	return nil
}

func (local) StaticContainers(ctx context.Context, component string) (ids []string, err error) {
	err = withRuntime(ctx, func(ctx context.Context, runtime cri.RuntimeServiceClient) (err error) {
		ids, err = staticContainers(ctx, runtime, component)
		return err
	})
	return ids, err
}

func staticContainers(ctx context.Context, runtime cri.RuntimeServiceClient, component string) (ids []string, err error) {
	pods, err := runtime.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{
		Filter: &cri.PodSandboxFilter{LabelSelector: map[string]string{"component": component}},
	})
	for _, pod := range pods.GetItems() {
		// Any pod can have the label. The kubelet writes this annotation over a pod's own.
		if pod.GetAnnotations()["kubernetes.io/config.source"] != "file" {
			continue
		}
		running, err := runtime.ListContainers(ctx, &cri.ListContainersRequest{Filter: &cri.ContainerFilter{
			PodSandboxId: pod.GetId(),
			State:        &cri.ContainerStateValue{State: cri.ContainerState_CONTAINER_RUNNING},
		}})
		if err != nil {
			return nil, err
		}
		for _, container := range running.GetContainers() {
			ids = append(ids, container.GetId())
		}
	}
	return ids, err
}

func (local) StopContainer(ctx context.Context, id string) error {
	return withRuntime(ctx, func(ctx context.Context, runtime cri.RuntimeServiceClient) error {
		_, err := runtime.StopContainer(ctx, &cri.StopContainerRequest{ContainerId: id, Timeout: int64(stopGrace.Seconds())})
		return err
	})
}
