package monitor

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// Store locates the state store. Its group is empty in a preview that does not know it yet.
type Store struct{ Group, Account string }

// Metadata reads that of one of its containers. It is empty for one that does not exist, and offline.
func (s Store) Metadata(checks *preflight.Checker, container string) (map[string]string, error) {
	if engine.IsOffline(checks.Run) {
		return nil, nil
	}
	return deployerSource{checks: checks, store: s}.ContainerMetadata(checks.Run.Context(), container)
}

// deployerSource is the [health.Source] that asks as the deployer.
type deployerSource struct {
	checks *preflight.Checker
	store  Store
	// found, if set, takes each VM that is read.
	found func(member string, vm *subscription.VM)
}

func (s deployerSource) Power(ctx context.Context, member string) (health.Power, error) {
	client, err := s.checks.Client()
	if err != nil {
		return health.Absent, err
	}
	vm, err := client.VM(ctx, naming.NodesGroup(s.checks.Cluster), member)
	if vm == nil {
		return health.Absent, err
	}
	if s.found != nil {
		s.found(member, vm)
	}
	if vm.Stopped {
		return health.Stopped, nil
	}
	return health.Running, nil
}

// checkStore refuses to go on without the state store of members that exist. They would pass for a new cluster.
func (s deployerSource) checkStore() error {
	if s.store.Group == "" {
		return nil
	}
	_, err := storage.LookupStorageAccount(s.checks.Run, &storage.LookupStorageAccountArgs{
		ResourceGroupName: s.store.Group,
		AccountName:       s.store.Account,
	}, s.checks.Options...)
	if exists, err := engine.Found(err); exists || err != nil {
		return err
	}
	return fmt.Errorf("the state store %s is gone from resource group %s; recover it in Azure's portal, or else make an "+
		"empty account of that name, kind and SKU and run pulumi up --refresh", s.store.Account, s.store.Group)
}

// ContainerMetadata is empty for a container that does not exist yet.
func (s deployerSource) ContainerMetadata(_ context.Context, container string) (map[string]string, error) {
	if s.store.Group == "" {
		return nil, nil
	}
	live, err := storage.LookupBlobContainer(s.checks.Run, &storage.LookupBlobContainerArgs{
		ResourceGroupName: s.store.Group,
		AccountName:       s.store.Account,
		ContainerName:     container,
	}, s.checks.Options...)
	_, err = engine.Found(err)
	return pointer.OrEmpty(live).Metadata, err
}
