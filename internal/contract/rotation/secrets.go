package rotation

import (
	"slices"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Readable lists the generations under which Secrets may be stored, with [InUse] first. Until they have been written
// again that is any, since a restore may have brought them.
func Readable(r nodeconfig.Rotation) []int {
	generations := []int{InUse(r)}
	for generation := r.To; generation >= 0 && r.Phase != nodeconfig.Rotated; generation-- {
		if generation != InUse(r) {
			generations = append(generations, generation)
		}
	}
	return generations
}

// Reopened reads every earlier generation again.
func Reopened(r nodeconfig.Rotation) nodeconfig.Rotation {
	if r.Phase == nodeconfig.Rotated && r.To > 0 {
		r.From, r.Phase = r.To, nodeconfig.Using
	}
	return r
}

// BeginSecrets is a member's key for Secrets once it takes a config that wants a generation. A lower one is a rollback,
// which comes before any member has used the higher.
func BeginSecrets(own nodeconfig.Rotation, wanted int) nodeconfig.Rotation {
	switch wanted {
	case own.To:
		return own
	case 0:
		return nodeconfig.Rotation{}
	}
	return nodeconfig.Rotation{From: min(InUse(own), wanted), To: wanted, Phase: nodeconfig.Trusting}
}

// allWrite reports whether each of these members stores Secrets under a generation.
func allWrite(members []heartbeat.Beat, generation int) bool {
	return !slices.ContainsFunc(members, func(beat heartbeat.Beat) bool { return InUse(beat.SecretsKey) != generation })
}

// AdvanceSecrets is the step that a member may take by itself. members has every one's beat, and rewritten is the
// generation under which all Secrets have been stored.
func AdvanceSecrets(own nodeconfig.Rotation, members []heartbeat.Beat, rewritten int) nodeconfig.Rotation {
	lacksIt := func(beat heartbeat.Beat) bool { return beat.SecretsKey.To != own.To }
	if slices.ContainsFunc(members, lacksIt) ||
		(own.Phase == nodeconfig.Using && (rewritten != own.To || !allWrite(members, own.To))) {
		return own
	}
	return Next(own, own.To)
}
