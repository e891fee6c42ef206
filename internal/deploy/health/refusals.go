package health

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Wanted is the control plane that the settings describe.
type Wanted struct {
	Members    []string
	Kubernetes version.Version
	// Machine and Settings are fingerprints, as in a heartbeat.
	Machine, Settings string
	// RestoreFrom is a [restore.Name]. RestoreRefusal says why the node release can begin none, if it cannot.
	RestoreFrom, RestoreRefusal string
	Size                        string
	Pins                        pins.Set
	Rotate                      spec.Rotate
}

// Refusals lists the edits that the control plane cannot take as it is.
func (s State) Refusals(wanted Wanted) spec.Problems {
	if s.IsRestoring(wanted) {
		return append(s.versionRefusals(wanted), s.restoreRefusals(wanted)...)
	}
	return append(s.versionRefusals(wanted), s.quorumRefusals(wanted)...)
}

// ReferenceRefusals keeps the pools of another stack from being made for a control plane that is no longer, or not yet,
// the one that their reference describes.
func (s State) ReferenceRefusals(wanted Wanted, keys nodeconfig.Keys) spec.Problems {
	for _, member := range wanted.Members {
		if beat := s.Beats[member]; s.reports(member) && (beat.Settings != wanted.Settings || beat.Keys != keys) {
			return spec.Problems{{
				Path:   "reference",
				Remedy: member + " runs other settings; finish pulumi up on the cluster's stack, and take its reference again",
			}}
		}
	}
	return nil
}

// IsRestoring reports whether a member that has run has yet to take on the backup that is asked for.
func (s State) IsRestoring(wanted Wanted) bool {
	return wanted.RestoreFrom != "" && slices.ContainsFunc(wanted.Members, func(member string) bool {
		beat, hasRun := s.Beats[member]
		return hasRun && beat.RestoreFrom != wanted.RestoreFrom
	})
}

// restoreRefusals are for stopped members, which would come back later with the old data and might make a quorum.
func (s State) restoreRefusals(wanted Wanted) spec.Problems {
	stopped := slices.DeleteFunc(slices.Clone(wanted.Members), func(member string) bool {
		return s.VMs[member] != Stopped
	})
	if len(stopped) == 0 {
		return nil
	}
	return spec.Problems{{
		Path:   "etcd.restoreFrom.backup",
		Value:  restore.Backup(wanted.RestoreFrom),
		Remedy: "a restore must reach every control-plane node, and " + strings.Join(s.Troubles(stopped), "; and "),
	}}
}

func (s State) versionRefusals(wanted Wanted) spec.Problems {
	var kubernetesErr, etcdErr error
	var begun bool
	for _, member := range wanted.Members {
		beat := s.Beats[member]
		if running, known := version.Parse(beat.Kubernetes); known {
			kubernetesErr = cmp.Or(kubernetesErr, version.CheckUpgrade(running, wanted.Kubernetes))
			etcdErr = cmp.Or(etcdErr, wanted.Pins.CheckEtcdUpgrade(running, beat.Etcd, wanted.Kubernetes))
			begun = begun || running.Minor == wanted.Kubernetes.Minor
		}
	}
	if begun {
		etcdErr = nil // The upgrade cannot be undone, so it must be let finish.
	}
	if err := cmp.Or(kubernetesErr, etcdErr); err != nil {
		return spec.Problems{{Path: "kubernetesVersion", Value: wanted.Kubernetes.String(), Remedy: err.Error()}}
	}
	return nil
}

// quorumRefusals keeps new edits from starting while a member is down. One that some member has
// already taken on may go on, or an update that failed halfway could be neither finished nor undone.
func (s State) quorumRefusals(wanted Wanted) (problems spec.Problems) {
	voters := s.Voters()
	var down []string
	for _, member := range slices.Sorted(maps.Keys(s.Beats)) {
		if up, votes := voters[member]; (votes && !up) || (len(voters) == 0 && s.VMs[member] != Running) {
			down = append(down, member)
		}
	}
	if !slices.ContainsFunc(wanted.Members, func(member string) bool { return s.VMs[member] == Running }) {
		return nil // There is nothing left to stop.
	}
	// A member's gate goes first and repairs it, but only on a VM that runs or is made anew.
	down = slices.DeleteFunc(down, func(member string) bool { return s.VMs[member] == Absent })
	stopped := slices.DeleteFunc(slices.Clone(down), func(member string) bool { return s.VMs[member] != Stopped })
	isNew := func(has func(heartbeat.Beat) bool) bool {
		return !slices.ContainsFunc(wanted.Members, func(member string) bool { return has(s.Beats[member]) })
	}
	refuse := func(path, value string, because []string) {
		if len(because) > 0 {
			problems = append(problems, spec.Problem{
				Path:  path,
				Value: value,
				Remedy: "this edit would disturb healthy control-plane nodes while another is down; " +
					"undo it until that is repaired: " + strings.Join(s.Troubles(because), "; and "),
			})
		}
	}

	if isNew(func(beat heartbeat.Beat) bool {
		return beat.Machine == wanted.Machine || beat.RetiredFor == wanted.Machine
	}) {
		// With no member to say who is up, one that is silent counts as down.
		if len(voters) == 0 {
			down = slices.Concat(down, s.silent())
		}
		refuse("controlPlane (size, image, osDisk) or ssh.publicKeys", "", down)
	}
	if isNew(func(beat heartbeat.Beat) bool { return beat.Settings == wanted.Settings }) {
		refuse("a setting that restarts the control plane, such as kubernetesVersion or controlPlane.apiServer", "", stopped)
	}
	if len(voters) > 0 && len(voters) != len(wanted.Members) {
		// Shrinking may leave out a stopped member.
		refuse("controlPlane.count", strconv.Itoa(len(wanted.Members)),
			slices.DeleteFunc(stopped, func(member string) bool { return !slices.Contains(wanted.Members, member) }))
	}
	return problems
}
