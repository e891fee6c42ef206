package operate

import (
	"context"

	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func (c Cluster) health(ctx context.Context) (health.State, error) {
	return health.Read(ctx, sdkSource(c), string(c.wanted.Name))
}

// sdkSource is the [health.Source] that asks through Azure's SDK.
type sdkSource Cluster

func (s sdkSource) Power(ctx context.Context, member string) (health.Power, error) {
	vm, err := s.fleet.Member(ctx, nodeconfig.Member{Name: member})
	if isNotFound(err) {
		return health.Absent, nil
	}
	return power(vm.Stopped), err
}

func (s sdkSource) ContainerMetadata(ctx context.Context, container string) (map[string]string, error) {
	group, account := string(s.wanted.StateStoreGroup), string(s.wanted.StateStore)
	live, err := s.storage.NewBlobContainersClient().Get(ctx, group, account, container, nil)
	metadata := map[string]string{}
	for key, value := range pointer.OrEmpty(live.ContainerProperties).Metadata {
		metadata[key] = *value
	}
	return metadata, err
}
