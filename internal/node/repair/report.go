package repair

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// Report is how the pools stand, in the words of a heartbeat.
type Report struct {
	// Missing counts the usable workers that the pools lack, and Shortfall names those pools.
	Missing   int
	Shortfall string
	Repairs   string
	// RepairsDue says which workers will be repaired when, and Removals which sets are being drained for their deletion.
	RepairsDue, Removals string
}

// Report asks only the API. It passes over a pool that a rollout has.
func (r *Repairer) Report(ctx context.Context) (report Report, err error) {
	nodes, nodesErr := r.Nodes.List(labels.Everything())
	records, recordsErr := kube.SetRecords{Client: r.Client}.List(ctx)
	if err := errors.Join(nodesErr, recordsErr); err != nil {
		return report, err
	}
	wanted, usable := map[string]int{}, map[string]int{}
	for _, set := range records {
		wanted[set.Pool] += set.KeptSize()
		usable[set.Pool] += min(set.KeptSize(), count(nodes, func(node *corev1.Node) bool {
			return set.Has(node.Name) && r.faultOf(node) == "" && kube.CheckUsable(node.Name, node, r.Network) == nil &&
				kube.Condition(node, kube.Leaving).Status != corev1.ConditionTrue
		}))
	}
	var short []string
	for _, pool := range slices.Sorted(maps.Keys(wanted)) {
		if missing := wanted[pool] - usable[pool]; missing > 0 {
			report.Missing += missing
			short = append(short, fmt.Sprintf("pool %s has %d of %d workers Ready", pool, usable[pool], wanted[pool]))
		}
	}
	if held := r.held.Load(); held != nil && len(short) > 0 {
		short = append(short, "repairs wait: "+*held)
	}
	report.Shortfall = strings.Join(short, "; ")
	report.RepairsDue = strings.Join(r.describeDue(*pointer.OrEmpty(r.due.Load())), "; ")

	// A damaged history stops repairs, which say so.
	past, _ := readHistory(ctx, r.Client)
	var recent []string
	for _, repair := range slices.Backward(past.Entries) {
		if time.Since(repair.Time) < 24*time.Hour {
			recent = append(recent, fmt.Sprintf("%s %s (%s)", repair.Node, repair.Fault, clock(repair.Time)))
		}
	}
	if len(recent) > 0 {
		report.Repairs = fmt.Sprintf("%d in the last day: %s", len(recent), strings.Join(recent, ", "))
	}
	return report, nil
}

func clock(at time.Time) string { return at.UTC().Format("15:04 MST") }
