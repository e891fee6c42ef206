package health

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Source is a way to ask Azure: Pulumi's provider for the deployer, and Azure's SDK for the CLI. It is asked side by side.
type Source interface {
	// Power is [Absent] for a VM that does not exist.
	Power(ctx context.Context, member string) (Power, error)
	// ContainerMetadata reads that of one of the state store's containers.
	ContainerMetadata(ctx context.Context, container string) (map[string]string, error)
}

// Read looks at every member that a cluster can have, since one that is no longer declared may still vote.
func Read(ctx context.Context, source Source, cluster string) (State, error) {
	state := State{Group: naming.NodesGroup(cluster), VMs: map[string]Power{}}
	var powers [naming.MaxMembers]Power
	var reads errgroup.Group
	for i := range powers {
		reads.Go(func() (err error) {
			powers[i], err = source.Power(ctx, naming.Member(cluster, i))
			return err
		})
	}
	reads.Go(func() error { return state.ReadHeartbeats(ctx, source) })
	err := reads.Wait()
	for i, power := range powers {
		state.VMs[naming.Member(cluster, i)] = power
	}
	return state, err
}

// ReadHeartbeats brings them up to date, and leaves the VMs as they were found.
func (s *State) ReadHeartbeats(ctx context.Context, source Source) error {
	s.Now = time.Now()
	metadata, err := source.ContainerMetadata(ctx, layout.RecordsContainer)
	if err == nil {
		s.Beats, err = heartbeat.Decode(metadata)
	}
	return err
}
