package components

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/outline"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
)

// The owners of outlines. A pool by itself is one too.
const planeOwner, groupOwner = "control-plane", ownership.Group

func outlineBlob(owner string) string { return ownership.Outline(owner).Name }

// outlined is the cluster as this update leaves it.
func (p *Preflight) outlined(settings spec.Cluster) outline.Cluster {
	// Naming the node release that the cluster has is no change.
	settings.NodeRelease, settings.Etcd.RestoreFrom = p.release.Name, spec.RestoreFrom{}
	if from := &settings.Etcd.RestoreFrom; p.monitor.Wanted.RestoreFrom != "" {
		from.Backup, from.Attempt = restore.Split(p.monitor.Wanted.RestoreFrom)
	}
	pinned := p.release.PinsWith(settings.Images)
	return outline.Cluster{
		Settings:      settings,
		Pins:          pinned,
		AgentID:       p.release.AgentID,
		Keys:          p.monitor.Keys,
		WithholdsTags: p.controllersTags(settings.Tags) == nil,
	}
}

// formerOutline joins what the last updates that succeeded have recorded for these owners.
func (p *Preflight) formerOutline(owners ...string) (former outline.Outline, err error) {
	former.Pools = map[string]outline.Pool{}
	for _, owner := range owners {
		content, err := p.monitor.ReadBlob(secretsContainer, outlineBlob(owner))
		if err == nil && content != nil {
			err = json.Unmarshal(content, &former)
		}
		if err == nil && former.Version > outline.Version {
			err = errors.New("a later version of Lazuli has recorded them")
		}
		if err != nil {
			return former, err
		}
	}
	return former, nil
}

// announce says in words what this update does to the part of the cluster that these owners have.
func (p *Preflight) announce(ctx *pulumi.Context, now outline.Outline, owners ...string) error {
	if engine.IsOffline(ctx) {
		return nil
	}
	was, err := p.formerOutline(owners...)
	var note string
	switch {
	case err != nil:
		was, note = now, "The settings of the last update cannot be read, so none is compared: "+err.Error()+"\n"
	case p.isUnrecorded, now.ControlPlane != nil && was.ControlPlane == nil && len(p.monitor.Before.Beats) > 0:
		was, note = now, "No update has recorded its settings yet, so none is compared. This one records them.\n"
		p.isUnrecorded = true
	}
	// Only the control plane knows whether it has taken a backup on.
	if was.ControlPlane != nil && now.ControlPlane != nil {
		was.ControlPlane = was.ControlPlane.Before(*now.ControlPlane, p.monitor.Before.IsRestoring(p.monitor.Wanted))
	}
	summary := outline.Compare(was, now)
	if summary.IsEmpty() && now.ControlPlane == nil {
		return nil
	}
	text := note
	if note == "" || !summary.IsEmpty() {
		text += pending.Describe(summary.Text())
	}
	err = ctx.Log.Info(strings.TrimSpace(text), &pulumi.LogArgs{Resource: p.checks.Parent})
	for _, warning := range summary.Warnings {
		err = errors.Join(err, p.checks.Warn(warning))
	}
	return err
}

// recordOutline stores an owner's once its gate has passed, so that an update that fails is summed up again.
func (c blobContainer) recordOutline(
	ctx *pulumi.Context, name, owner string, recorded outline.Outline, gate pulumi.Resource, parent pulumi.ResourceOption,
) error {
	content, err := json.Marshal(recorded)
	if err != nil {
		return err
	}
	// Any setting may have come from a secret.
	source := secret(pulumi.String(content).ToStringOutput()).ApplyT(pulumi.NewStringAsset).(pulumi.AssetOutput)
	_, err = newBlob(ctx, "outline-"+name, c.blobArgs(pulumi.String(outlineBlob(owner)), source), parent,
		pulumi.DependsOn([]pulumi.Resource{gate}))
	return err
}
