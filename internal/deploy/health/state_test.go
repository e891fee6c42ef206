package health_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
)

var members = []string{"a", "b", "c"}

type damage func(health.State)

func stateWith(damages ...damage) health.State {
	s := health.State{
		Group: "g",
		VMs:   map[string]health.Power{},
		Beats: map[string]heartbeat.Beat{},
		Now:   time.Unix(1e9, 0),
	}
	voters := map[string]bool{}
	for _, member := range members {
		s.VMs[member], voters[member] = health.Running, true
		s.Beats[member] = heartbeat.Beat{
			Member:     member,
			Time:       s.Now,
			Kubernetes: "1.34.3",
			Machine:    "m",
			Settings:   "s",
			Health:     heartbeat.Health{Voters: voters},
		}
	}
	for _, apply := range damages {
		apply(s)
	}
	return s
}

func power(member string, state health.Power) damage {
	return func(s health.State) { s.VMs[member] = state }
}

func reporting(member string, edit func(*heartbeat.Beat)) damage {
	return func(s health.State) {
		beat := s.Beats[member]
		edit(&beat)
		s.Beats[member] = beat
	}
}

func silent(member string) damage {
	return reporting(member, func(beat *heartbeat.Beat) { beat.Time = beat.Time.Add(-time.Hour) })
}

func crashed(member string) damage {
	return reporting(member, func(beat *heartbeat.Beat) {
		beat.Voters[member] = false // All beats share the map.
		beat.Health = heartbeat.Health{Problem: "etcd crashed"}
	})
}

func retired(member string) damage {
	return reporting(member, func(beat *heartbeat.Beat) { beat.RetiredFor = "new" })
}

func TestRefusals(t *testing.T) {
	type edit func(*health.Wanted)
	upgrade := func(minor, patch int) edit {
		return func(w *health.Wanted) { w.Kubernetes = version.Version{Major: 1, Minor: minor, Patch: patch} }
	}
	none := edit(func(*health.Wanted) {})
	image := edit(func(w *health.Wanted) { w.Machine = "new" })
	flag := edit(func(w *health.Wanted) { w.Settings = "new" })
	shrink := edit(func(w *health.Wanted) { w.Members = members[:1] })
	grow := edit(func(w *health.Wanted) { w.Members = strings.Fields("a b c d e") })
	halfUpgraded := reporting("b", func(beat *heartbeat.Beat) { beat.Kubernetes = "1.35.0" })
	on36 := func(etcd ...string) damage {
		return func(s health.State) {
			for i, member := range members {
				reporting(member, func(beat *heartbeat.Beat) { beat.Kubernetes, beat.Etcd = "1.36.8", etcd[i] })(s)
			}
		}
	}
	const safe = "v3.6.15"
	firstOn37 := reporting("a", func(beat *heartbeat.Beat) { beat.Kubernetes = "1.37.3" })
	allGone := func(s health.State) { clear(s.VMs) }

	for name, c := range map[string]struct {
		found health.State
		edit  edit
		want  string
	}{
		"a first update":                   {health.State{}, image, ""},
		"an upgrade":                       {stateWith(), upgrade(35, 0), ""},
		"a downgrade":                      {stateWith(), upgrade(34, 2), "cannot be downgraded"},
		"a skipped minor":                  {stateWith(), upgrade(36, 0), "upgrade to 1.35 first"},
		"undoing half an upgrade":          {stateWith(halfUpgraded), none, "runs 1.35.0"},
		"passing half an upgrade":          {stateWith(halfUpgraded), upgrade(36, 0), "runs 1.34.3"},
		"finishing half an upgrade":        {stateWith(halfUpgraded), upgrade(35, 0), ""},
		"a downgrade with only disks left": {stateWith(allGone), upgrade(33, 9), "cannot be downgraded"},
		"a safe step of etcd":              {stateWith(on36(safe, safe, safe)), upgrade(37, 3), ""},
		"one member's etcd is not known": {
			stateWith(on36(safe, safe, "")), upgrade(37, 3), "run pulumi up with 1.36.8 first",
		},
		"the update that makes it safe": {stateWith(on36("", "", "")), upgrade(36, 8), ""},
		"finishing a step of etcd":      {stateWith(on36("", "", ""), firstOn37), upgrade(37, 3), ""},
		"an image":                      {stateWith(), image, ""},
		"an image with a VM stopped": {
			stateWith(power("c", health.Stopped)), image, "az vm start --resource-group g --name c",
		},
		"an image that repairs a lost VM": {stateWith(power("c", health.Absent)), image, ""},
		"an image with etcd crashed":      {stateWith(crashed("b")), image, "b reports: etcd crashed"},
		"an image with no quorum": {
			stateWith(power("a", health.Stopped), power("b", health.Stopped), crashed("c")),
			image, "the VM of b is stopped",
		},
		"an image with only disks left":      {stateWith(allGone), image, ""},
		"an image with no fresh heartbeat":   {stateWith(silent("a"), silent("b"), silent("c")), image, "a has stopped reporting"},
		"an image that is halfway":           {stateWith(retired("a"), power("a", health.Absent)), image, ""},
		"a repair":                           {stateWith(power("c", health.Absent)), none, ""},
		"a flag with a VM stopped":           {stateWith(power("c", health.Stopped)), flag, "controlPlane.apiServer"},
		"a flag that may repair a member":    {stateWith(crashed("b")), flag, ""},
		"shrinking away a stopped member":    {stateWith(power("c", health.Stopped)), shrink, ""},
		"growing with a member that is down": {stateWith(power("c", health.Stopped)), grow, "controlPlane.count"},
	} {
		wanted := health.Wanted{
			Members:    members,
			Kubernetes: version.Version{Major: 1, Minor: 34, Patch: 3},
			Machine:    "m",
			Settings:   "s",
		}
		c.edit(&wanted)
		if refusals := c.found.Refusals(wanted); c.want == "" {
			assert.Empty(t, refusals, name)
		} else if assert.Len(t, refusals, 1, name) {
			assert.Contains(t, refusals[0].String(), c.want, name)
		}
	}
}

func TestMembersThatAreOutOfServiceGoFirst(t *testing.T) {
	for want, found := range map[string]health.State{
		"abc": stateWith(),
		"cab": stateWith(power("c", health.Absent)),
		"cba": stateWith(crashed("b"), power("c", health.Stopped)),
		"bac": stateWith(retired("b")),
		"bca": stateWith(silent("b"), retired("c")),
	} {
		assert.Equal(t, want, strings.Join(found.Order(members), ""))
	}
}

func TestOnlyWhatAGateCanCureIsAppliedAgain(t *testing.T) {
	assert.True(t, stateWith(crashed("b")).NeedsApply("b", members))
	assert.True(t, stateWith(silent("b")).NeedsApply("b", members))
	assert.False(t, stateWith(crashed("b")).NeedsApply("a", members))
	assert.False(t, stateWith(crashed("b"), power("c", health.Stopped)).NeedsApply("b", members))
}

func TestAVMInServiceIsHeldUntilItRetires(t *testing.T) {
	assert.ErrorContains(t, stateWith().CheckRetired("a", "new"), "has not seen the change")
	assert.ErrorContains(t, stateWith(retired("a")).CheckRetired("a", "newer"), "has not left service")
	assert.ErrorContains(t, stateWith(retired("a"), silent("a")).CheckRetired("a", "new"), "stopped reporting")
	assert.ErrorContains(t, stateWith(silent("a"), silent("b"), silent("c")).CheckRetired("a", "new"), "is not known")
	assert.ErrorContains(t, stateWith(retired("a"), crashed("b")).CheckRetired("a", "new"), "b is down")
	assert.NoError(t, stateWith(retired("a")).CheckRetired("a", "new"))
	assert.NoError(t, stateWith(crashed("a")).CheckRetired("a", "new"))
	assert.NoError(t, stateWith(power("a", health.Stopped)).CheckRetired("a", "new"))
}

func TestAnyHealthyMemberRunsTheClustersTasks(t *testing.T) {
	assert.Equal(t, members, health.State{}.Hosts(members))
	assert.Equal(t, []string{"c"}, stateWith(power("a", health.Stopped), crashed("b")).Hosts(members))
	assert.Equal(t, []string{"b", "c"}, stateWith(power("a", health.Stopped), silent("b"), silent("c")).Hosts(members))
}

func TestRestores(t *testing.T) {
	wanted := health.Wanted{
		Members:     members,
		Kubernetes:  version.Version{Major: 1, Minor: 34, Patch: 3},
		Machine:     "m",
		Settings:    "s",
		RestoreFrom: "one",
	}
	done := func(member string) damage {
		return reporting(member, func(beat *heartbeat.Beat) { beat.RestoreFrom = "one" })
	}
	assert.True(t, stateWith(done("a"), done("b")).IsRestoring(wanted))
	assert.False(t, stateWith(done("a"), done("b"), done("c")).IsRestoring(wanted))
	assert.Empty(t, stateWith(power("a", health.Absent), crashed("b")).Refusals(wanted))
	assert.ErrorContains(t, stateWith(power("c", health.Stopped)).Refusals(wanted),
		"a restore must reach every control-plane node, and the VM of c is stopped")
}

func TestWhatIsRunningOutIsWarnedOf(t *testing.T) {
	// The newest backup is 46 minutes old.
	backedUpEvery := func(seconds int) func(*heartbeat.Beat) {
		return func(beat *heartbeat.Beat) { beat.Backup, beat.BackupSeconds = "20010909T010000Z", seconds }
	}
	assert.Empty(t, stateWith(reporting("b", backedUpEvery(1500))).Warnings(members))
	for want, edit := range map[string]func(*heartbeat.Beat){
		"backups have stopped: the newest is 20010909T010000Z": backedUpEvery(900),
		"database on b is at 81% of its quota":                 func(beat *heartbeat.Beat) { beat.QuotaPercent = 81 },
		"etcd disk of b is 90% full":                           func(beat *heartbeat.Beat) { beat.DiskPercent = 90 },
		"pool web has 1 of 2":                                  func(beat *heartbeat.Beat) { beat.Shortfall = "pool web has 1 of 2" },
	} {
		assert.Contains(t, strings.Join(stateWith(reporting("b", edit)).Warnings(members), "\n"), want)
		assert.Empty(t, stateWith(reporting("b", edit), silent("b")).Warnings(members), "a stale report is no news")
	}
}

func TestWarnings(t *testing.T) {
	failing := reporting("b", func(beat *heartbeat.Beat) { beat.Backup, beat.BackupProblem = "20010909T010000Z", "no room" })
	assert.Empty(t, stateWith().Warnings(members))
	assert.Equal(t, []string{"b cannot back etcd up: no room"}, stateWith(failing).Warnings(members))
	assert.Regexp(t, `^\[etcd has no quorum.*the newest is 20010909T010000Z\]$`,
		stateWith(failing, func(s health.State) { clear(s.VMs) }).Warnings(members))
}

func TestSilenceIsNotTakenForTheLossOfAQuorum(t *testing.T) {
	backedUp := reporting("a", func(beat *heartbeat.Beat) { beat.Backup = "20010909T010000Z" })
	for want, damages := range map[string][]damage{
		"^no control-plane node has reported.*state store": {silent("a"), silent("b"), silent("c")},
		"^no control-plane node has reported":              {silent("a"), silent("b"), power("c", health.Stopped)},
		"^etcd has no quorum":                              {silent("a"), power("b", health.Absent), power("c", health.Stopped)},
		"^etcd has no quorum. If":                          {silent("a"), crashed("b"), crashed("c")},
	} {
		warnings := stateWith(append(damages, backedUp)...).Warnings(members)
		assert.Regexp(t, want, strings.Join(warnings, "\n"))
		assert.Len(t, warnings, 1, want)
	}
	assert.NotContains(t, stateWith(silent("a"), silent("b"), silent("c")).Troubles(members)[0], "delete")
	assert.Contains(t, stateWith(silent("a")).Troubles(members)[0], "delete its VM")
}
