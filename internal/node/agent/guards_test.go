package agent

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
)

// guards are the decisions of the deployer and the agent that keep the promises: neither the quorum nor the data is
// lost (P2), what Azure changes is left alone (P3), and no VM in service goes undrained (P4).
type guards struct {
	checkRetired    func(health.State, string, heartbeat.Target) error
	needsNewVM      func(s health.State, member string, live, wanted subscription.Shape, target heartbeat.Target) bool
	awaitSafeMoment func(node, context.Context) error
	restore         func(etcd.Restore, context.Context) error
}

func realGuards() guards {
	return guards{
		checkRetired:    health.State.CheckRetired,
		needsNewVM:      health.State.NeedsNewVM,
		awaitSafeMoment: node.awaitSafeMoment,
		restore:         etcd.Restore.Run,
	}
}

type modelEvent struct {
	name   string
	happen func(m *model, member *modelMember, choice int)
}

var (
	modelEdits = []modelEvent{
		{"edit the image", func(m *model, _ *modelMember, choice int) { m.shape.Image = []string{"first", "b", "c"}[choice] }},
		{"edit the size", func(m *model, _ *modelMember, choice int) { m.shape.Size = []string{"first", "b", "c"}[choice] }},
		{"edit a flag", func(m *model, _ *modelMember, choice int) { m.settings = fmt.Sprint(choice) }},
		{"edit restoreFrom", func(m *model, _ *modelMember, choice int) { m.restoreFrom = []string{"", "b", "c"}[choice] }},
		{"refresh", func(m *model, _ *modelMember, _ int) { m.refresh() }},
	}
	modelFaults = []modelEvent{
		{"deallocate", func(_ *model, member *modelMember, _ int) { member.power = min(member.power, health.Stopped) }},
		{"delete", func(_ *model, member *modelMember, _ int) { *member = modelMember{stored: member.stored} }},
		{"crash etcd", func(_ *model, member *modelMember, _ int) { member.etcdRuns = false }},
		{"fail probes", func(_ *model, member *modelMember, choice int) { member.failingProbes = 1 + choice }},
		{"grow the disk by hand", func(_ *model, member *modelMember, _ int) { member.live.DiskGB++ }},
		{"close or open the store", func(m *model, _ *modelMember, _ int) { m.storeClosed = !m.storeClosed }},
		{"set the clock", func(m *model, _ *modelMember, choice int) { m.clockError = time.Duration(choice-1) * time.Hour }},
		{"lose the record", func(m *model, _ *modelMember, _ int) { delete(m.store.blobs, modelRecord) }},
		{"undelete a record", func(m *model, _ *modelMember, choice int) {
			m.store.blobs[modelRecord] = m.records[choice%len(m.records)]
		}},
		{"start the VMs", func(m *model, _ *modelMember, _ int) {
			for _, member := range m.members {
				if member.power == health.Stopped {
					member.power = health.Running
				}
			}
		}},
	}
)

// firstBreak plays 1,000 seeded sequences, and describes the first that breaks a promise.
func firstBreak(t *testing.T, g guards) (story string) {
	const sequences, length = 1000, 16
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError))
	synctest.Test(t, func(t *testing.T) {
		machine := newFakeMachine(t)
		for seed := range uint64(sequences) {
			random, m := rand.New(rand.NewPCG(seed, 0)), newModel(t, machine, g)
			var told []string
			oneOf := func(events []modelEvent) {
				event, name, choice := events[random.IntN(len(events))], modelNames[random.IntN(3)], random.IntN(3)
				told = append(told, fmt.Sprintf("%s (%s, %d)", event.name, name, choice))
				event.happen(m, m.members[name], choice)
			}
			for range length {
				switch roll := random.IntN(10); {
				case roll < 3:
					oneOf(modelEdits)
				case roll < 6:
					oneOf(modelFaults)
				default:
					told = append(told, "up")
					m.up(t, func() bool {
						if random.IntN(15) == 0 {
							oneOf(modelFaults)
						}
						isKilled := random.IntN(20) == 0
						if isKilled {
							told = append(told, "kill")
						}
						return !isKilled
					})
				}
				if m.broken != "" {
					story = fmt.Sprintf("%s, with seed %d: %s", m.broken, seed, strings.Join(told, ", "))
					return
				}
			}
		}
	})
	return story
}

func TestNoSequenceBreaksAPromise(t *testing.T) { assert.Empty(t, firstBreak(t, realGuards())) }

func TestTheModelFindsAGuardThatFailsOpen(t *testing.T) {
	for name, c := range map[string]struct {
		promise string
		weaken  func(*guards)
	}{
		"Pulumi's state decides on a replacement": {"P3", func(g *guards) {
			g.needsNewVM = func(health.State, string, subscription.Shape, subscription.Shape, heartbeat.Target) bool { return true }
		}},
		"no voters means nothing to hand over": {"P[24]", func(g *guards) {
			g.checkRetired = func(s health.State, member string, target heartbeat.Target) error {
				if len(s.Voters()) == 0 {
					return nil
				}
				return s.CheckRetired(member, target)
			}
		}},
		"one failed probe means broken": {"P2: a second", func(g *guards) {
			g.awaitSafeMoment = func(n node, ctx context.Context) error {
				if members, err := n.etcdMembers(); err != nil || members.CheckSelf(ctx) != nil {
					return err
				}
				return n.awaitSafeMoment(ctx)
			}
		}},
		"the record alone remembers a restore": {"P2: a backup", func(g *guards) {
			g.restore = func(r etcd.Restore, ctx context.Context) error {
				r.CameUpOn = new("")
				_ = os.Remove(r.Disk.Mount + "/lazuli.json") // It is gone already after the first time.
				return r.Run(ctx)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			weakened := realGuards()
			c.weaken(&weakened)
			story := firstBreak(t, weakened)
			t.Log(story)
			assert.Regexp(t, "^"+c.promise, story)
		})
	}
}
