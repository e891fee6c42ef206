package agent

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

var modelNames = []string{"a", "b", "c"}

const modelRecord = "cluster.json"

// modelConfig is what a member is asked to come up on.
type modelConfig struct{ machine, settings, restoreFrom string }

type modelMember struct {
	power health.Power
	// live is its VM in Azure, and stored the same in Pulumi's state, or nil once a refresh has found it gone.
	live   subscription.Shape
	stored *subscription.Shape
	// lastGood is nil on a new VM, and gate is the config of its last gate that passed.
	lastGood            *modelConfig
	gate                modelConfig
	etcdRuns, closed    bool
	madeFor, retiredFor string
	failingProbes       int
}

// model is a control plane of three, and as much of Pulumi and Azure as decides what happens to it. Every decision is
// left to its guards.
type model struct {
	guards  guards
	machine *fakeMachine
	store   fakeStore

	members     map[string]*modelMember
	beats       map[string]heartbeat.Beat
	storeClosed bool
	clockError  time.Duration

	shape                 subscription.Shape
	settings, restoreFrom string

	restored []string
	records  [][]byte
	// broken names the first promise that was broken.
	broken string
}

func newModel(t *testing.T, machine *fakeMachine, g guards) *model {
	m := &model{
		guards:  g,
		machine: machine,
		store:   fakeStore{blobs: map[string][]byte{}},
		members: map[string]*modelMember{},
		beats:   map[string]heartbeat.Beat{},
		shape:   subscription.Shape{Image: "first", Size: "first", DiskGB: 64},
	}
	for _, name := range modelNames {
		m.members[name] = &modelMember{
			power: health.Running, live: m.shape, stored: new(m.shape), lastGood: new(m.config()), gate: m.config(),
			etcdRuns: true, madeFor: m.config().machine,
		}
	}
	entry := m.entry()
	require.NoError(t, errors.Join(os.RemoveAll(entry.Disk.Mount), host.WriteFile(system{machine}.manifestPath(etcdPod), []byte("etcd"), 0o600)))
	stamp, err := entry.Prepare(t.Context())
	require.NoError(t, errors.Join(err, os.MkdirAll(entry.Disk.DataDir+"/member/wal", 0o700), entry.Finish(t.Context(), stamp)))
	m.records = append(m.records, m.store.blobs[modelRecord])
	m.report()
	return m
}

func (m *model) config() modelConfig {
	return modelConfig{fmt.Sprint(m.shape), m.settings, m.restoreFrom}
}

func (m *model) entry() etcd.Entry {
	return etcd.Entry{
		Member: modelNames[0], MayFound: true, Patience: time.Second, Peers: &fakeEtcd{},
		Disk:    etcd.Disk{Mount: m.machine.Path(layout.EtcdMount), DataDir: m.machine.Path(layout.EtcdDataDir)},
		Records: etcd.RecordStore{Blobs: m.store, URL: modelRecord},
	}
}

func (m *model) voters() (up map[string]bool, count int) {
	up = map[string]bool{}
	for name, member := range m.members {
		if up[name] = member.power == health.Running && member.etcdRuns; up[name] {
			count++
		}
	}
	return up, count
}

func (m *model) serves(name string) bool {
	up, count := m.voters()
	return up[name] && count >= 2
}

// report has each member write its heartbeat. With the store closed it lets the last ones grow old.
func (m *model) report() {
	if time.Sleep(upkeepPause); m.storeClosed {
		time.Sleep(heartbeat.Lifetime)
		return
	}
	for name, member := range m.members {
		if member.power != health.Running || member.lastGood == nil {
			continue
		}
		good := member.lastGood
		beat := heartbeat.Beat{
			Time: time.Now(), Machine: good.machine, Settings: good.settings, RestoreFrom: good.restoreFrom, RetiredFor: member.retiredFor,
		}
		if beat.Voters, _ = m.voters(); !m.serves(name) {
			beat.Health = heartbeat.Health{Problem: "no quorum"}
		}
		m.beats[name] = beat
	}
}

func (m *model) observe() health.State {
	m.report()
	state := health.State{VMs: map[string]health.Power{}, Beats: map[string]heartbeat.Beat{}, Now: time.Now().Add(m.clockError)}
	for name, member := range m.members {
		state.VMs[name], state.Beats[name] = member.power, m.beats[name]
	}
	return state
}

// shown is a VM as Azure returns it.
func (member *modelMember) shown() subscription.Shape {
	shape := member.live
	if member.power == health.Stopped {
		shape.DiskGB = 0
	}
	return shape
}

func (m *model) refresh() {
	for _, member := range m.members {
		if member.stored = new(member.shown()); member.power == health.Absent {
			member.stored = nil
		}
	}
}

func (m *model) breaks(promise string, name string) {
	if m.broken == "" {
		m.broken = promise + " on " + name
	}
}

func (m *model) disturb(name string) {
	if _, count := m.voters(); m.serves(name) && count == 2 {
		m.breaks("P2: a second member was taken down", name)
	}
}

// up runs an update. between is called before each step, and returns false to kill it.
func (m *model) up(t *testing.T, between func() bool) {
	before, config := m.observe(), m.config()
	wanted := health.Wanted{Members: modelNames, Machine: config.machine, Settings: config.settings, RestoreFrom: config.restoreFrom}
	if len(before.Refusals(wanted)) > 0 {
		return
	}
	order, restoring, found := before.Order(modelNames), before.IsRestoring(wanted), map[string]subscription.Shape{}
	if restoring {
		order = modelNames
	}
	for name, member := range m.members {
		found[name] = member.shown()
	}
	for _, name := range order {
		if !between() || !m.provideVM(before, name, found[name]) || !between() {
			return
		}
		member := m.members[name]
		if (member.gate != config || restoring || before.NeedsApply(name, modelNames)) && !m.runGate(t, name) {
			return
		}
	}
}

func (m *model) provideVM(before health.State, name string, found subscription.Shape) bool {
	member, target := m.members[name], heartbeat.Target(m.config().machine)
	m.followTarget(name, target)
	exists := before.VMs[name] != health.Absent
	if exists && !m.guards.needsNewVM(before, name, found, m.shape, target) {
		return true
	}
	if exists && m.guards.checkRetired(m.observe(), name, target) != nil {
		return false
	}
	if member.stored != nil && fmt.Sprint(*member.stored) == fmt.Sprint(m.shape) {
		return true
	}
	if exists && member.power != health.Absent && member.madeFor == string(target) && member.live.DiskGB == m.shape.DiskGB {
		m.breaks("P3: a VM was replaced for what Azure changed", name)
	}
	if m.disturb(name); m.serves(name) && !member.closed {
		m.breaks("P4: a VM in service was deleted undrained", name)
	}
	*member = modelMember{power: health.Running, live: m.shape, stored: new(m.shape), madeFor: string(target)}
	return true
}

func (m *model) followTarget(name string, target heartbeat.Target) {
	member := m.members[name]
	if m.storeClosed || member.power != health.Running || member.lastGood == nil {
		return
	}
	_, count := m.voters()
	if member.closed, member.retiredFor = false, ""; member.lastGood.machine != string(target) && count == len(m.members) {
		member.closed, member.retiredFor = true, string(target)
	}
}

func (m *model) runGate(t *testing.T, name string) bool {
	member, config := m.members[name], m.config()
	if member.power != health.Running || m.storeClosed {
		return false
	}
	if good := member.lastGood; good != nil && (good.machine != config.machine || good.settings != config.settings) {
		if m.guards.awaitSafeMoment(m.node(name), t.Context()) != nil {
			return false
		}
		m.disturb(name)
	}
	if name == modelNames[0] && m.restore(t) != nil {
		return false
	}
	member.etcdRuns, member.closed, member.retiredFor = true, false, ""
	if !m.serves(name) {
		// Members without VMs come up side by side, so the next may bring the quorum.
		return member.lastGood == nil
	}
	member.lastGood, member.gate = &config, config
	return true
}

func (m *model) restore(t *testing.T) error {
	first := modelNames[0]
	run := etcd.Restore{
		Entry: m.entry(), Backup: m.restoreFrom, CameUpOn: new(m.beats[first].RestoreFrom),
		Stage: func(_ context.Context, _ string, _ int, dir string) error {
			return os.MkdirAll(dir+"/member/wal", 0o700)
		},
		AwaitStopped: func(context.Context) error {
			if slices.Contains(m.restored, m.restoreFrom) {
				m.breaks("P2: a backup was restored again", first)
			}
			m.restored = append(m.restored, m.restoreFrom)
			return nil
		},
	}
	if good := m.members[first].lastGood; good != nil {
		run.CameUpOn = &good.restoreFrom
	}
	err := m.guards.restore(run, t.Context())
	m.records = append(m.records, m.store.blobs[modelRecord])
	if err == nil {
		err = run.Finish(t.Context(), etcd.Stamp{})
	}
	return err
}

// node is a member's agent, as far as its quorum guard needs one.
func (m *model) node(name string) node {
	address := netip.IPv4Unspecified()
	return node{
		machine: render.Machine{Name: name, Address: address},
		config:  nodeconfig.Config{ControlPlane: &nodeconfig.ControlPlane{Members: []nodeconfig.Member{{Name: name, Address: address}}}},
		dependencies: dependencies{
			system: system{m.machine},
			connectEtcd: func(nodeconfig.Member, []nodeconfig.Member) (etcdCluster, error) {
				return modelEtcd{model: m, name: name}, nil
			},
		},
	}
}

// modelEtcd is the cluster as one member sees it. The methods that it lacks must not be called.
type modelEtcd struct {
	etcdCluster
	model *model
	name  string
}

func (e modelEtcd) CheckSelf(context.Context) error {
	time.Sleep(2 * time.Second) // A probe may take as long, and fewer of them make the test faster.
	member := e.model.members[e.name]
	if member.failingProbes--; member.failingProbes >= 0 || !e.model.serves(e.name) {
		return errors.New("not healthy")
	}
	return nil
}

func (e modelEtcd) CheckOthers(context.Context) error {
	if _, count := e.model.voters(); count < len(e.model.members) {
		return errors.New("another is down")
	}
	return nil
}
