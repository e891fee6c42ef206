package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Warnings lists what is wrong that is no member's trouble, and that does not stop an update.
func (s State) Warnings(members []string) (warnings []string) {
	warn := func(format string, values ...any) { warnings = append(warnings, fmt.Sprintf(format, values...)) }
	var newest string
	var every time.Duration
	for _, member := range members {
		beat := s.Beats[member]
		if newest = max(newest, beat.Backup); !s.reports(member) {
			continue
		}
		every = max(every, time.Duration(beat.BackupSeconds)*time.Second)
		if beat.BackupProblem != "" {
			warn("%s cannot back etcd up: %s", member, beat.BackupProblem)
		}
		if beat.QuotaPercent > 0 {
			warn("etcd's database on %s is at %d%% of its quota; raise etcd.quotaGB, or delete objects",
				member, beat.QuotaPercent)
		}
		if beat.DiskPercent > 0 {
			warn("the etcd disk of %s is %d%% full; raise etcd.diskSizeGB", member, beat.DiskPercent)
		}
	}
	// One may be missed, and the next takes time.
	switch begun, known := naming.BackupTime(newest); {
	case s.isOutOfTouch() && 2*len(s.silent()) > len(members):
		warn("no control-plane node has reported of late, so whether etcd has a quorum is not known; " +
			"check that the state store is up, that the nodes reach it, and this machine's clock")
	case known && len(s.Voters()) == 0:
		warn("etcd has no quorum. If most of its disks are lost, set etcd.restoreFrom.backup; the newest is %s", newest)
	case known && every > 0 && s.Now.Sub(begun) > 2*every+5*time.Minute:
		warn("etcd's backups have stopped: the newest is %s; see lazuli logs on each control-plane node", newest)
	}
	if shortfall := s.Shortfall(); shortfall != "" {
		warn("%s; see lazuli logs on a worker that stays so", shortfall)
	}
	if fault := s.WorkerFault(); fault != "" {
		warn("%s", fault)
	}
	for _, field := range []func(heartbeat.Beat) string{
		func(beat heartbeat.Beat) string { return beat.RepairsDue },
		func(beat heartbeat.Beat) string { return beat.Removals },
		func(beat heartbeat.Beat) string { return beat.VolumeProblem },
		describeMove,
	} {
		if text := s.fromLeader(field); text != "" {
			warn("%s", text)
		}
	}
	return warnings
}

// fromLeader is a text that only one member reports.
func (s State) fromLeader(field func(heartbeat.Beat) string) (text string) {
	for _, member := range slices.Sorted(maps.Keys(s.Beats)) {
		if s.reports(member) {
			text = cmp.Or(text, field(s.Beats[member]))
		}
	}
	return text
}

// Shortfall names the pools that lack usable workers.
func (s State) Shortfall() string {
	return s.fromLeader(func(beat heartbeat.Beat) string { return beat.Shortfall })
}

// WorkerFault names a part on a worker that its agent could not put back. While Services fail on the control plane too,
// no worker is blamed.
func (s State) WorkerFault() string {
	fault := s.fromLeader(func(beat heartbeat.Beat) string { return beat.WorkerFault })
	if fault == "" || s.fromLeader(func(beat heartbeat.Beat) string { return beat.ServiceProblem }) != "" {
		return ""
	}
	return fault + "; mend that, or drain the worker and delete it from its scale set, which then gets a new one"
}

// Repairs lists those of the last day.
func (s State) Repairs() string {
	return s.fromLeader(func(beat heartbeat.Beat) string { return beat.Repairs })
}

// Cordoned is a [heartbeat.ShortList] of the nodes that take no new pods.
func (s State) Cordoned() string {
	return s.fromLeader(func(beat heartbeat.Beat) string { return beat.Cordoned })
}

// DescribeCordoned is the warning about such nodes.
func DescribeCordoned(nodes string) string {
	return "cordoned, and so closed to new pods: " + nodes +
		"; unless an update or a person is at work there, run kubectl uncordon"
}

// DescribeShort is the warning about a scale set that has too few machines.
func DescribeShort(set string, present, fewest int) string {
	return fmt.Sprintf("scale set %s has %d of %d workers; the control plane adds the rest, and pulumi up waits for them",
		set, present, fewest)
}
