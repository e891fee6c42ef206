package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Keys are the furthest that any of the members has begun to take. There are none before the first reports.
func (s State) Keys(members []string) (keys nodeconfig.Keys, known bool) {
	further := func(pair ...nodeconfig.Rotation) nodeconfig.Rotation { return slices.MaxFunc(pair, rotation.Compare) }
	for _, member := range members {
		if beat, hasRun := s.Beats[member]; hasRun {
			known, keys = true, nodeconfig.Keys{
				Admin:           max(keys.Admin, beat.Keys.Admin),
				Secrets:         max(keys.Secrets, beat.Keys.Secrets),
				ServiceAccounts: further(keys.ServiceAccounts, beat.Keys.ServiceAccounts),
				Authorities:     further(keys.Authorities, beat.Keys.Authorities),
			}
		}
	}
	return keys, known
}

// KeyStep is what one update does about the keys.
type KeyStep struct {
	Keys nodeconfig.Keys
	// HeldBy says why a rotation stays in its phase, if one does.
	HeldBy string
}

// NextKeys takes each rotation one phase on if the last is complete, and otherwise repeats that. sets has the
// [rotation.Name] of each scale set's CAs.
func (s State) NextKeys(wanted Wanted, sets map[string]string) (KeyStep, spec.Problems) {
	goal := wanted.Rotate
	keys, known := s.Keys(wanted.Members)
	if !known {
		return KeyStep{Keys: nodeconfig.Keys{
			Admin:           goal.Admin,
			Secrets:         goal.SecretsKey,
			ServiceAccounts: nodeconfig.Rotation{To: goal.ServiceAccountKey},
			Authorities:     nodeconfig.Rotation{To: goal.CertificateAuthorities},
		}}, nil
	}
	damage := strings.Join(s.Troubles(wanted.Members), "; and ")
	if s.IsRestoring(wanted) {
		damage = "this update restores etcd"
	}
	next := keys
	next.Admin, next.Secrets = goal.Admin, goal.SecretsKey
	next.ServiceAccounts = rotation.Next(keys.ServiceAccounts, goal.ServiceAccountKey)
	next.Authorities = rotation.Next(keys.Authorities, goal.CertificateAuthorities)

	step := KeyStep{Keys: next}
	if next.ServiceAccounts != keys.ServiceAccounts || next.Authorities != keys.Authorities {
		if step.HeldBy = cmp.Or(damage, s.unfinished(wanted.Members, keys, sets)); step.HeldBy != "" {
			step.Keys.ServiceAccounts, step.Keys.Authorities = keys.ServiceAccounts, keys.Authorities
		}
	}
	return step, keyRefusals(keys, goal, damage)
}

// unfinished says what the last update has left undone about these keys.
func (s State) unfinished(members []string, keys nodeconfig.Keys, sets map[string]string) string {
	for _, member := range members {
		beat, hasRun := s.Beats[member]
		if hasRun && (beat.Keys != keys || (!beat.KeysSettled && keys != nodeconfig.Keys{})) {
			return member + " has not finished the last phase"
		}
	}
	for _, set := range slices.Sorted(maps.Keys(sets)) {
		if sets[set] != rotation.Name(keys.Authorities) {
			return "scale set " + set + " is of an earlier phase"
		}
	}
	return ""
}

func keyRefusals(keys nodeconfig.Keys, goal spec.Rotate, damage string) (problems spec.Problems) {
	for _, each := range []struct {
		name        string
		has, wanted int
	}{
		{"admin", keys.Admin, goal.Admin},
		{"secretsKey", keys.Secrets, goal.SecretsKey},
		{"serviceAccountKey", keys.ServiceAccounts.To, goal.ServiceAccountKey},
		{"certificateAuthorities", keys.Authorities.To, goal.CertificateAuthorities},
	} {
		problem := spec.Problem{Path: "rotate." + each.name, Value: strconv.Itoa(each.wanted)}
		switch {
		case each.wanted < each.has:
			problem.Remedy = fmt.Sprintf("the cluster has %d, and a retired key never comes back; set this to %[1]d or more",
				each.has)
		case each.wanted > each.has && damage != "":
			problem.Remedy = fmt.Sprintf("a rotation begins only on a healthy control plane; leave this at %d for now: %s",
				each.has, damage)
		default:
			continue
		}
		problems = append(problems, problem)
	}
	return problems
}

// DescribeRotations says of each that is under way where it stands, and what is left to do.
func DescribeRotations(keys nodeconfig.Keys) (lines []string) {
	switch keys.ServiceAccounts.Phase {
	case nodeconfig.Trusting:
		lines = append(lines, "rotate.serviceAccountKey, phase 1 of 3: the new key is trusted and published; "+
			"run pulumi up again to sign tokens with it")
	case nodeconfig.Using:
		lines = append(lines, "rotate.serviceAccountKey, phase 2 of 3: pods have tokens of the new key; "+
			"replace those that are kept outside the cluster, then run pulumi up again to have the old key refused")
	case nodeconfig.Rotated:
	}
	switch keys.Authorities.Phase {
	case nodeconfig.Trusting:
		lines = append(lines, "rotate.certificateAuthorities, phase 1 of 3: the new CAs are trusted; "+
			"hand out the stack's new kubeconfigs, then run pulumi up again to sign with them")
	case nodeconfig.Using:
		lines = append(lines, "rotate.certificateAuthorities, phase 2 of 3: the new CAs sign everything; "+
			"run pulumi up again to have the old ones refused")
	case nodeconfig.Rotated:
	}
	return lines
}

// Rotations describes those that the members are in.
func (s State) Rotations(members []string) []string {
	keys, _ := s.Keys(members)
	lines := DescribeRotations(keys)
	if slices.ContainsFunc(members, func(member string) bool { return s.Beats[member].SecretsKey.Phase != nodeconfig.Rotated }) {
		lines = append(lines,
			"rotate.secretsKey: the API servers still hold a former key; let the update finish, or run pulumi up")
	}
	return lines
}
