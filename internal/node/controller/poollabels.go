package controller

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// poolLabels keeps workers' labels as their pools have them.
type poolLabels struct {
	records kube.SetRecords

	mutex  sync.Mutex
	listed time.Time
	sets   []kube.SetRecord
}

// putBack goes by the Node's name, which a kubelet cannot choose.
func (p *poolLabels) putBack(ctx context.Context, node *corev1.Node) error {
	sets, err := p.list(ctx)
	i := slices.IndexFunc(sets, func(set kube.SetRecord) bool {
		const instanceDigits = 6
		prefix := node.Name[:max(0, len(node.Name)-instanceDigits)]
		return strings.EqualFold(prefix, naming.ComputerNamePrefix(set.Name, false)) ||
			strings.EqualFold(prefix, naming.ComputerNamePrefix(set.Name, true))
	})
	if i < 0 || slices.ContainsFunc(node.Spec.Taints, kube.IsUninitialized) {
		return err
	}
	for key, wanted := range sets[i].NodeLabels() {
		if value, isSet := node.Labels[key]; isSet && value == wanted {
			continue
		}
		slog.Info("putting a label back", "node", node.Name, "label", key)
		if err := kube.Label(ctx, p.records.Client, node.Name, key, wanted); err != nil {
			return err
		}
	}
	return nil
}

// list may lack a set that is some seconds old, whose Nodes have only just been labelled.
func (p *poolLabels) list(ctx context.Context) (_ []kube.SetRecord, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if time.Since(p.listed) > 2*time.Second {
		if p.sets, err = p.records.List(ctx); err == nil {
			p.listed = time.Now()
		}
	}
	return p.sets, err
}
