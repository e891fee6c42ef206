package chaos_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// updates are the changes that take a pulumi up. edit prepares it, and returns its flags.
var updates = map[string]struct {
	weight int
	edit   func(*turn) []string
}{
	"label":          {2, raising("nodePools: {general: {labels: {edit: '%d'}}}")},
	"flag":           {3, raising("controlPlane: {apiServer: {extraArgs: {event-ttl: %dh}}}")},
	"roll":           {5, raising(rollEdit)},
	"blocked-roll":   {2, (*turn).blockRoll},
	"scale":          {3, (*turn).scale},
	"resize":         {1, (*turn).resize},
	"rotate-admin":   {1, raising("rotate: {admin: %d}")},
	"rotate-secrets": {1, raising("rotate: {secretsKey: %d}")},
	"rotate-tokens":  {1, raising("rotate: {serviceAccountKey: %d}")},
	"rotate-cas":     {1, raising("rotate: {certificateAuthorities: %d}")},
	"restore":        {6, (*turn).restore},
	"import":         {4, (*turn).importState},
}

// actions are the other changes. Each must get by with a fault in force.
var actions = map[string]struct {
	weight int
	do     func(*turn)
}{
	"backup": {4, (*turn).backUp},
	"claims": {6, (*turn).replaceLedger},
	"pods":   {2, (*turn).deletePod},
}

const rollEdit = "nodePools: {general: {kubelet: {config: {podPidsLimit: 900%d}}}}"

func (c *cluster) raise(name string) int {
	c.raised[name]++
	return c.raised[name]
}

// raising makes an edit with a number that it has not had before.
func raising(edit string) func(*turn) []string {
	return func(s *turn) []string {
		s.Edit(s.t, fmt.Sprintf(edit, s.raise(edit)))
		return nil
	}
}

func (s *turn) blockRoll() []string {
	s.holds = true
	s.apply("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: guarded}, " +
		"spec: {minAvailable: 3, selector: {matchLabels: {app: guarded}}}}")
	s.Edit(s.t, "nodePools: {general: {rollout: {drainTimeout: 20s}}}")
	return raising(rollEdit)(s)
}

func (s *turn) scale() []string {
	s.workers = map[int]int{2: 3, 3: 2}[s.workers]
	s.Edit(s.t, fmt.Sprintf("nodePools: {general: {count: %d}}", s.workers))
	return nil
}

func (s *turn) resize() []string {
	s.Edit(s.t, "controlPlane: {size: "+[]string{"Standard_D4s_v5", "Standard_D8s_v5"}[s.raise("size")%2]+"}")
	return nil
}

// restore leaves a name that has come back to the remedy that the update prints for it.
func (s *turn) restore() []string {
	s.restoring = oneOf(s, slices.Sorted(maps.Keys(s.backups))...)
	s.contents = s.backups[s.restoring]
	s.log("restoring %s, of step %d, with %v", s.restoring, s.marker, s.ledgers)
	if s.restoring == s.restoreFrom {
		s.setAttempt(s.attempt + 1)
	} else {
		s.restoreFrom, s.attempt = s.restoring, 1
		s.Edit(s.t, "etcd: {restoreFrom: {backup: "+s.restoring+", attempt: null}}")
	}
	return []string{"--refresh"}
}

func (s *turn) setAttempt(attempt int) {
	s.attempt = attempt
	s.Edit(s.t, fmt.Sprintf("etcd: {restoreFrom: {attempt: %d}}", attempt))
}

func (s *turn) importState() []string {
	state := oneOf(s, s.states...)
	s.log("importing the state after step %d", slices.Index(s.states, state))
	s.Pulumi("stack", "import", "--file", state).Must(s.t)
	return []string{"--refresh"}
}

func (s *turn) backUp() {
	printed, err := s.lazuli("backup").Try()
	if err != nil && s.FaultFirst {
		s.log("no backup under this fault: %s", lastLines(err.Error(), 1))
		return
	}
	require.NoError(s.t, err)
	s.backups[strings.TrimSpace(printed)] = s.contents
}

// replaceLedger gives the new volume a chance to take the LUN of the old one.
func (s *turn) replaceLedger() {
	doomed := oneOf(s, s.ledgers...)
	s.log("replacing %s", doomed.name)
	volume := s.mustKubectl("get", "--namespace="+doomed.name, "pvc/data-ledger-0", "--output=jsonpath={.spec.volumeName}")
	s.mustKubectl("delete", "namespace/"+doomed.name, "--wait=false", "--ignore-not-found")
	s.ledgers = slices.DeleteFunc(slices.Clone(s.ledgers), func(each ledger) bool { return each == doomed })
	for end := time.Now().Add(45 * time.Second); time.Now().Before(end); time.Sleep(2 * time.Second) {
		if !strings.Contains(s.mustKubectl("get", "volumeattachments"), volume) {
			break
		}
	}
	s.addLedger(doomed.zone)
}

func (s *turn) deletePod() {
	s.mustKubectl("delete", "--namespace="+oneOf(s, s.ledgers...).name, "pod/ledger-0", "--wait=false", "--ignore-not-found")
}
