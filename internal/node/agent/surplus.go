package agent

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// removeSurplus readies members that are no longer declared for the deletion of their VMs.
func (c *cluster) removeSurplus(ctx context.Context, n node) error {
	const drainTimeout = 15 * time.Minute
	members, err := c.nodes.List(labels.SelectorFromSet(labels.Set{kube.ControlPlaneRole: ""}))
	if err != nil {
		return err
	}
	var surplus []string
	for _, node := range members {
		if !n.isDeclared(node.Name) {
			surplus = append(surplus, node.Name)
		}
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
