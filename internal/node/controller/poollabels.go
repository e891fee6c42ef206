package controller

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// poolLabels keeps workers' labels and taints as their pools have them.
type poolLabels struct {
	records kube.SetRecords

	mutex  sync.Mutex
	listed time.Time
	sets   []kube.SetRecord
}

func (p *poolLabels) putBack(ctx context.Context, node *corev1.Node) error {
	sets, err := p.list(ctx)
	i := slices.IndexFunc(sets, func(set kube.SetRecord) bool { return set.Has(node.Name) })
	if i < 0 || !sets[i].Mark(node.DeepCopy()) {
		return err
	}
	// The list may be from before a rollout changed them.
	set, err := p.records.Get(ctx, sets[i].Name)
	if err != nil {
		return kube.IgnoreNotFound(err)
	}
	return p.records.Conform(ctx, set, node)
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
