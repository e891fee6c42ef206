package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"reflect"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const (
	// lastGoodConfig is the newest config that this member came up on.
	lastGoodConfig = layout.StateDir + "/last-good.json"
	// startedVersionFile holds the Kubernetes version that has been started here, whether or not it came up.
	startedVersionFile = layout.StateDir + "/started-version"
	// startedFlagsFile does the same for etcd's flags.
	startedFlagsFile = layout.StateDir + "/started-etcd-flags"
)

// applyMember converges a control-plane member, and returns it to its last good config if the new
// one does not come up.
func (n node) applyMember(ctx context.Context) error {
	lastGood, err := n.readLastGood()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	n.changes = err == nil && disturbs(lastGood, n.config)
	if n.machine.FormerIssuers, err = n.recordIssuer(ctx, lastGood); err != nil {
		return stepError{"read the tokens' issuers", err}
	}
	if n.changes {
		err := runSteps(ctx,
			step{"check the version", func(context.Context) error {
				return version.CheckUpgrade(n.startedVersion(), kubernetesVersion(n.config))
			}},
			step{"check the keys", func(context.Context) error {
				return checkKeyStep(lastGood.ControlPlane.Keys, n.config.ControlPlane.Keys)
			}},
			step{"check the other control-plane nodes", n.awaitSafeMoment},
		)
		if err != nil {
			return err
		}
	}
	// This comes before anything stops, and before a rollback could take the same keys.
	if _, err := n.fetchAndCheckKeys(ctx); err != nil {
		return stepError{"check the keys", err}
	}
	err = n.convergeAndRecord(ctx)
	// A newer minor version may have changed what is stored, so there is no way back from it.
	if failed, ok := errors.AsType[stepError](err); ok && n.changes &&
		kubernetesVersion(lastGood).Minor == n.startedVersion().Minor {
		slog.Warn("rolling back", "error", err)
		lastGood.ControlPlane.Machine = n.config.ControlPlane.Machine // The VM stays as it has become.
		lastGood.ControlPlane.PKIURL = n.config.ControlPlane.PKIURL   // It has every generation.
		outboundErr := switchOutbound(n.config, lastGood)
		n.config, n.changes, n.rollsBack = lastGood, false, true
		outcome := "the node is back on its previous config"
		if err := errors.Join(outboundErr, n.convergeAndRecord(ctx)); err != nil {
			outcome = "the rollback failed too: " + err.Error()
		}
		return stepError{failed.step, fmt.Errorf("%w\n%s", failed.err, outcome)}
	}
	return err
}

func (n node) convergeAndRecord(ctx context.Context) error {
	if err := n.convergeMember(ctx); err != nil {
		return err
	}
	if _, err := n.recordIssuer(ctx, n.config); err != nil {
		return stepError{"record the tokens' issuer", err}
	}
	return n.writeConfig(lastGoodConfig, n.config)
}

// disturbs is false for a change of the members alone, which restarts nothing and may be what gets
// rid of a dead one, and for a restore, which does not wait for anyone.
func disturbs(from, to nodeconfig.Config) bool {
	sameMembers := *from.ControlPlane
	sameMembers.Members, sameMembers.Backups.RestoreFrom = to.ControlPlane.Members, to.ControlPlane.Backups.RestoreFrom
	from.ControlPlane = &sameMembers
	return !reflect.DeepEqual(from, to)
}

func kubernetesVersion(config nodeconfig.Config) version.Version {
	parsed, _ := version.Parse(config.Cluster.KubernetesVersion) // The library has checked it.
	return parsed
}

// startedVersion is the config's own on a machine that has started none.
func (n node) startedVersion() version.Version {
	text, _ := os.ReadFile(n.Path(startedVersionFile)) // An absent file does not parse.
	if started, ok := version.Parse(string(text)); ok {
		return started
	}
	return kubernetesVersion(n.config)
}

// awaitSafeMoment holds a healthy member back while another is down. One that is stopped, or stays broken, may go ahead.
func (n node) awaitSafeMoment(ctx context.Context) error {
	return n.awaitIfHealthy(ctx, etcdCluster.CheckOthers)
}

func (n node) awaitIfHealthy(ctx context.Context, check func(etcdCluster, context.Context) error) error {
	members, err := n.etcdMembers()
	if err != nil {
		return err
	}
	// A probe also fails in an election, or on a busy machine.
	const brokenAfter = 30 * time.Second
	lastHealthy := time.Now()
	return retry.Poll(ctx, 2*time.Minute, func() error {
		err := members.CheckSelf(ctx)
		if err == nil {
			lastHealthy = time.Now()
			return check(members, ctx)
		}
		if n.manifest(etcdPod) == nil || time.Since(lastHealthy) > brokenAfter {
			return nil // There is nothing left to disturb.
		}
		return err
	})
}

// changesEtcd reports whether etcd runs from another image than the config's.
func (n node) changesEtcd() bool {
	manifest := n.manifest(etcdPod)
	return manifest != nil && !bytes.Contains(manifest, []byte(etcdImage(n.config.ControlPlane)))
}

func (n node) etcdFlags() []byte {
	return fmt.Appendf(nil, "%q", render.EtcdFlags(n.config, n.machine))
}

// stopsForEtcdFlags is false while etcd is full. An API server may then fail to start, and a new quota is the cure.
func (n node) stopsForEtcdFlags(ctx context.Context) bool {
	started, _ := os.ReadFile(n.Path(startedFlagsFile)) // An absent file differs.
	if n.manifest(etcdPod) == nil || bytes.Equal(started, n.etcdFlags()) {
		return false
	}
	members, err := n.etcdMembers()
	return err != nil || !errors.Is(members.CheckWrite(ctx), etcd.ErrNoSpace)
}

func (n node) stopInGoodOrder(ctx context.Context) error {
	err := n.awaitIfHealthy(ctx, func(members etcdCluster, ctx context.Context) error {
		// The downloads took time, in which another member may have gone down.
		if err := members.CheckOthers(ctx); err != nil {
			return err
		}
		return n.handOver(ctx, members)
	})
	if err != nil {
		return err
	}
	return n.stopControlPlane(ctx)
}

// beginVersion stops the member before its kubelet or its etcd changes. Either would restart its
// containers with no warning to clients, and a new kubelet must not meet an older API server.
func (n node) beginVersion(ctx context.Context) error {
	if n.startedVersion() != kubernetesVersion(n.config) || n.changesEtcd() || n.stopsForEtcdFlags(ctx) {
		if err := n.stopInGoodOrder(ctx); err != nil {
			return err
		}
	}
	return errors.Join(host.WriteFile(n.Path(startedFlagsFile), n.etcdFlags(), 0o644),
		host.WriteFile(n.Path(startedVersionFile), []byte(kubernetesVersion(n.config).String()), 0o644))
}
