package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

// stopGrace is the kubelet's default, which outlasts the API server's warning to the load balancers.
const stopGrace = 30 * time.Second

func connectContainerd() (*grpc.ClientConn, error) {
	return grpc.NewClient(layout.ContainerdSocket,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
}

func withRuntime(ctx context.Context, use func(context.Context, cri.RuntimeServiceClient) error) error {
	connection, err := connectContainerd()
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
		running, err := runningIn(ctx, runtime, pod)
		if err != nil {
			return nil, err
		}
		ids = append(ids, running...)
	}
	return ids, err
}

func runningIn(ctx context.Context, runtime cri.RuntimeServiceClient, pod *cri.PodSandbox) (ids []string, err error) {
	running, err := runtime.ListContainers(ctx, &cri.ListContainersRequest{Filter: &cri.ContainerFilter{
		PodSandboxId: pod.GetId(),
		State:        &cri.ContainerStateValue{State: cri.ContainerState_CONTAINER_RUNNING},
	}})
	for _, container := range running.GetContainers() {
		ids = append(ids, container.GetId())
	}
	return ids, err
}

func (local) StopContainer(ctx context.Context, id string) error {
	return withRuntime(ctx, func(ctx context.Context, runtime cri.RuntimeServiceClient) error {
		return stopContainer(ctx, runtime, id)
	})
}

func (local) KillContainer(ctx context.Context, id string) error {
	return withRuntime(ctx, func(ctx context.Context, runtime cri.RuntimeServiceClient) error {
		_, err := runtime.StopContainer(ctx, &cri.StopContainerRequest{ContainerId: id})
		return err
	})
}

func stopContainer(ctx context.Context, runtime cri.RuntimeServiceClient, id string) error {
	_, err := runtime.StopContainer(ctx, &cri.StopContainerRequest{ContainerId: id, Timeout: int64(stopGrace.Seconds())})
	return err
}

func (local) RestartNetworkedPods(ctx context.Context, before time.Time) error {
	return withRuntime(ctx, func(ctx context.Context, runtime cri.RuntimeServiceClient) error {
		return stopNetworkedPods(ctx, runtime, before)
	})
}

func stopNetworkedPods(ctx context.Context, runtime cri.RuntimeServiceClient, before time.Time) error {
	pods, err := runtime.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{})
	var stops errgroup.Group
	for _, pod := range pods.GetItems() {
		if pod.GetState() != cri.PodSandboxState_SANDBOX_READY || pod.GetCreatedAt() > before.UnixNano() {
			continue
		}
		stops.Go(func() error {
			found, err := runtime.PodSandboxStatus(ctx, &cri.PodSandboxStatusRequest{PodSandboxId: pod.GetId()})
			if err != nil || found.GetStatus().GetLinux().GetNamespaces().GetOptions().GetNetwork() == cri.NamespaceMode_NODE {
				return err
			}
			// Stopping the pod alone would kill its containers with no warning.
			running, err := runningIn(ctx, runtime, pod)
			var containers errgroup.Group
			for _, id := range running {
				containers.Go(func() error { return stopContainer(ctx, runtime, id) })
			}
			err = errors.Join(err, containers.Wait())
			_, stopErr := runtime.StopPodSandbox(ctx, &cri.StopPodSandboxRequest{PodSandboxId: pod.GetId()})
			return errors.Join(err, stopErr)
		})
	}
	return errors.Join(err, stops.Wait())
}
