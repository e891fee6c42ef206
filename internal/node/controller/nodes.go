package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// initialize labels a new Node and, unless it awaits its pod network, opens it to pods. Doing it here, instead of in Azure's
// node manager on each worker, spares workers the right to edit Nodes.
func (c Controller) initialize(ctx context.Context, node *corev1.Node) error {
	if !slices.ContainsFunc(node.Spec.Taints, kube.IsUninitialized) {
		return nil
	}
	machine, err := c.Machine(ctx, node.Name)
	if err != nil {
		return err
	}
	if !strings.EqualFold(node.Spec.ProviderID, machine.ProviderID) {
		return fmt.Errorf("its provider ID is %q, but Azure says %q", node.Spec.ProviderID, machine.ProviderID)
	}

	labels := map[string]string{
		corev1.LabelTopologyRegion:     c.Location,
		corev1.LabelTopologyZone:       machine.Zone,
		corev1.LabelInstanceTypeStable: machine.Size,
	}
	var set kube.SetRecord
	if machine.Set == "" {
		labels[kube.ControlPlaneRole], labels[corev1.LabelNodeExcludeBalancers] = "", ""
	} else if set, err = (kube.SetRecords{Client: c.Client}).Get(ctx, machine.Set); err != nil {
		return err
	}

	node = node.DeepCopy()
	if c.Network.IsBuiltIn() && !slices.ContainsFunc(node.Spec.Taints, kube.AwaitsRoute) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: kube.RouteTaint, Effect: corev1.TaintEffectNoSchedule})
	}
	for key, value := range labels {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}
	if machine.Set != "" {
		set.Mark(node) // In the same write, or a pod could land before the pool's taints.
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, kube.IsUninitialized)
	if _, err := c.Client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{}); err != nil {
		return err
	}
	slog.Info("initialised", "node", node.Name, "zone", machine.Zone)
	return nil
}

// followNotices acts on a worker's own word, since Azure's notices reach only its scale set. A
// kubelet's credential can write to no other Node, so a hostile worker can drain only itself.
func (c Controller) followNotices(ctx context.Context, node *corev1.Node) error {
	if kube.HasNotice(node) {
		return errors.Join(kube.Unbalance(ctx, c.Client, node), kube.Evacuate(ctx, c.Client, node.Name))
	}
	if kube.Condition(node, kube.InMaintenance).Status != corev1.ConditionFalse {
		return nil
	}
	if err := kube.Reopen(ctx, c.Client, node.Name); err != nil {
		return err
	}
	// Left there, the condition would reopen the node in a later drain.
	_, err := c.Client.CoreV1().Nodes().PatchStatus(ctx, node.Name,
		[]byte(`{"status": {"conditions": [{"type": "`+kube.InMaintenance+`", "$patch": "delete"}]}}`))
	return kube.IgnoreNotFound(err)
}
