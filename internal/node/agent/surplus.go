package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// surplus names the Nodes of members that are no longer declared.
func (c *cluster) surplus(n node) (names []string, err error) {
	members, err := c.nodes.List(labels.SelectorFromSet(labels.Set{kube.ControlPlaneRole: ""}))
	for _, node := range members {
		if !n.isDeclared(node.Name) {
			names = append(names, node.Name)
		}
	}
	return names, err
}

// removeLostSurplus frees CoreDNS, all of whose pods may be on such members.
func (c *cluster) removeLostSurplus(ctx context.Context, n node) error {
	surplus, surplusErr := c.surplus(n)
	fleet, err := azure.NewFleet(n.config, n.credential)
	if err := errors.Join(surplusErr, err); err != nil {
		return err
	}
	return kube.RemoveLost(ctx, c.client, surplus, func(name string) (bool, error) {
		return fleet.HasMember(ctx, nodeconfig.Member{Name: name})
	})
}

// removeSurplus readies members that are no longer declared for the deletion of their VMs.
func (c *cluster) removeSurplus(ctx context.Context, n node) error {
	const drainTimeout = 15 * time.Minute
	surplus, err := c.surplus(n)
	if err != nil {
		return err
	}
	if err := kube.DrainAll(ctx, c.client, c.nodes, surplus, drainTimeout); err != nil {
		return err
	}
	// Each sees its own target and stops its API server, which would fail its clients once its etcd is out.
	err = n.watchBeats(ctx, func(beats map[string]heartbeat.Beat) error {
		for name, beat := range beats {
			if !n.isDeclared(name) && beat.IsFresh(time.Now()) && beat.Problem == "" &&
				beat.RetiredFor != string(heartbeat.NoMachine) {
				return fmt.Errorf("%s has not left service: %s", name, beat.Waiting)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	etcdMembers, err := n.etcdMembers()
	for more := true; more && err == nil; {
		err = retry.Poll(ctx, 2*time.Minute, func() (err error) {
			more, err = etcdMembers.RemoveSurplus(ctx)
			return err
		})
	}
	for _, name := range surplus {
		if err == nil {
			err = kube.IgnoreNotFound(c.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
		}
	}
	return err
}
