package components

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/storage/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/naming"
	"github.com/lazuli-k8s/lazuli/internal/release"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/internal/survey"
)

// examiner reads the state of a control plane from Azure, so it needs no route to the cluster.
type examiner struct {
	*preflight
	wanted survey.Wanted
	// storeGroup is empty in a preview that does not know it yet.
	storeGroup, storeAccount string
	// before is what this run found at its start.
	before survey.Survey
	narrator
}

// wantedControlPlane sums up resolved settings as the members' heartbeats do.
func wantedControlPlane(settings spec.ControlPlane, etcd spec.Etcd, common spec.Common, agent agentSource) survey.Wanted {
	version, _ := release.ParseVersion(common.KubernetesVersion) // Resolve has checked it.
	fingerprint := func(values ...any) string { return digest.Short(fmt.Sprintf("%q", values)) }
	wanted := survey.Wanted{
		Kubernetes: version, RestoreFrom: etcd.RestoreFrom.Backup,
		Machine: fingerprint(settings.Size, settings.Image, strconv.Itoa(settings.OSDisk.SizeGB), common.SSH.PublicKeys,
			strconv.FormatBool(settings.ImagePlan), strconv.FormatBool(settings.TrustedLaunch)),
		Settings: fingerprint(common.KubernetesVersion, common.Software, common.Mirrors, common.API.ExtraSANs, common.API.DNS, fmt.Sprint(common.CloudConfig), settings.APIServer.ExtraArgs,
			common.API.Authentication, settings.CertificateLifetime, etcd.Backup.Every, etcd.Backup.Keep, agent.prebuilt, agent.built.SourceID),
	}
	for i := range settings.Count {
		wanted.Members = append(wanted.Members, naming.Member(common.Name, i))
	}
	return wanted
}

// admit looks at the control plane, warns of what is wrong with it, and refuses an edit that it cannot take.
func (e *examiner) admit(storeName string) (err error) {
	e.storeAccount = naming.StorageAccount(e.caller.SubscriptionId, e.storeGroup, storeName)
	if e.before, err = e.look(); err != nil {
		return err
	}
	if refusals := e.before.Refusals(e.wanted); len(refusals) > 0 {
		return refusals
	}
	if warning := release.SupportWarning(e.wanted.Kubernetes, time.Now()); warning != "" {
		err = e.warn(warning)
	}
	for _, trouble := range append(e.before.Troubles(e.wanted.Members), e.before.Warnings(e.wanted.Members)...) {
		err = errors.Join(err, e.warn(trouble))
	}
	return err
}

func (e *examiner) look() (survey.Survey, error) {
	state := survey.Survey{Group: naming.NodesGroup(e.cluster), VMs: map[string]survey.Power{}}
	if isOffline(e.ctx) {
		return state, nil
	}
	for i := range naming.MaxMembers {
		member := naming.Member(e.cluster, i)
		vm, err := compute.LookupVirtualMachine(e.ctx,
			&compute.LookupVirtualMachineArgs{ResourceGroupName: state.Group, VmName: member, Expand: new("instanceView")}, pulumi.Parent(e.parent))
		if exists, err := found(err); err != nil {
			return state, err
		} else if exists {
			state.VMs[member] = power(vm.InstanceView.Statuses)
		}
	}
	return state, e.listen(&state)
}

func power(statuses []compute.InstanceViewStatusResponse) survey.Power {
	for _, status := range statuses {
		if naming.MeansStopped(*orEmpty(status.Code)) {
			return survey.Stopped
		}
	}
	return survey.Running
}

// listen brings a survey's heartbeats up to date.
func (e *examiner) listen(state *survey.Survey) error {
	if state.Now = time.Now(); e.storeGroup == "" {
		return nil
	}
	metadata, err := e.metadata(layout.RecordsContainer)
	if err == nil {
		state.Beats, err = heartbeat.Decode(metadata)
	}
	return err
}

// metadata is empty for a container that does not exist.
func (e *examiner) metadata(container string) (map[string]string, error) {
	live, err := storage.LookupBlobContainer(e.ctx,
		&storage.LookupBlobContainerArgs{ResourceGroupName: e.storeGroup, AccountName: e.storeAccount, ContainerName: container}, pulumi.Parent(e.parent))
	_, err = found(err)
	return orEmpty(live).Metadata, err
}

// await listens until check passes. A preview waits for nothing.
func (e *examiner) await(limit time.Duration, check func(survey.Survey) error) error {
	if !isLive(e.ctx) {
		return nil
	}
	state, err := e.look()
	if err != nil {
		return err
	}
	// Resource Manager allows a subscription few reads of storage accounts.
	return retry.Every(e.ctx.Context(), 3*time.Second, limit, func() error {
		err := cmp.Or(e.listen(&state), check(state))
		if err != nil {
			e.tell("waiting: " + err.Error())
		}
		return err
	})
}

// whenRetired holds a member's VM back until the member has followed its wish and left service. It
// hangs on no input of the VM: the engine deletes at once what takes an input from a replaced blob.
func (e *examiner) whenRetired(member string, wish pulumi.Resource) pulumi.ResourceOption {
	const drainTimeout = 15 * time.Minute
	return pulumi.DependsOnInputs(wish.URN().ApplyT(func(pulumi.URN) ([]pulumi.Resource, error) {
		if beat, hasRun := e.before.Beats[member]; !hasRun || beat.Machine == e.wanted.Machine {
			return []pulumi.Resource{wish}, nil
		}
		return []pulumi.Resource{wish}, e.await(drainTimeout, func(state survey.Survey) error { return state.CheckRetired(member, heartbeat.Wish(e.wanted.Machine)) })
	}).(pulumi.ResourceArrayOutput))
}

// checkCured fails an update that began with a damaged control plane, unless it has repaired it.
func (e *examiner) checkCured() error {
	if len(e.before.Troubles(e.wanted.Members)) == 0 {
		return nil
	}
	return e.await(10*time.Second, func(state survey.Survey) error {
		if troubles := state.Troubles(e.wanted.Members); len(troubles) > 0 {
			return fmt.Errorf("the control plane is damaged: %s", strings.Join(troubles, "; and "))
		}
		return nil
	})
}
