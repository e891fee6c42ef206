package monitor

import (
	"context"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// Store locates the state store. Its group is empty in a preview that does not know it yet.
type Store struct{ Group, Account string }

// providerSource is the [health.Source] that asks through Pulumi's provider.
type providerSource struct {
	run        *pulumi.Context
	options    []pulumi.InvokeOption
	nodesGroup string
	store      Store
}

func (s providerSource) Power(_ context.Context, member string) (health.Power, error) {
	vm, err := compute.LookupVirtualMachine(s.run, &compute.LookupVirtualMachineArgs{
		ResourceGroupName: s.nodesGroup,
		VmName:            member,
		Expand:            new("instanceView"),
	}, s.options...)
	if exists, err := engine.Found(err); !exists {
		return health.Absent, err
	}
	for _, status := range vm.InstanceView.Statuses {
		if naming.MeansStopped(*pointer.OrEmpty(status.Code)) {
			return health.Stopped, nil
		}
	}
	return health.Running, nil
}

// ContainerMetadata is empty for a container that does not exist yet.
func (s providerSource) ContainerMetadata(_ context.Context, container string) (map[string]string, error) {
	if s.store.Group == "" {
		return nil, nil
	}
	live, err := storage.LookupBlobContainer(s.run, &storage.LookupBlobContainerArgs{
		ResourceGroupName: s.store.Group,
		AccountName:       s.store.Account,
		ContainerName:     container,
	}, s.options...)
	_, err = engine.Found(err)
	return pointer.OrEmpty(live).Metadata, err
}
