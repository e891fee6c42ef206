package engine_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func member(index int) string { return naming.Member("sandbox", index) }

func vmPath(index int) string {
	return "/resourceGroups/" + naming.NodesGroup("sandbox") + "/providers/Microsoft.Compute/virtualMachines/" + member(index)
}

func vmIDs(t *testing.T, stack rig.Stack) (ids []string) {
	for _, vm := range stack.Resources(t, "Compute/virtualMachines") {
		ids = append(ids, vm.Properties.VMID)
	}
	return ids
}

// targetOf is the fingerprint of the VMs that the stack's settings ask for.
func targetOf(t *testing.T, stack rig.Stack) string {
	registered, err := modelOf(t, stack, nil)
	require.NoError(t, err)
	blob := registered.resources[registration{"azure-native:storage:Blob", "cluster-control-plane-0-" + heartbeat.TargetWord}]
	target, err := heartbeat.DecodeTarget([]byte(blob.Inputs["source"].AssetValue().Text))
	require.NoError(t, err)
	return string(target)
}

// heartbeats speaks for three members in a sandbox without machines.
type heartbeats struct {
	stack rig.Stack
	beats [3]heartbeat.Beat
}

func newHeartbeats(t *testing.T, stack rig.Stack) *heartbeats {
	h, voters, machine := &heartbeats{stack: stack}, map[string]bool{}, targetOf(t, stack)
	state := stack.Pulumi("stack", "export").Must(t)
	stored := func(key string) string {
		found := regexp.MustCompile(`"` + key + `": "([\w./]+)"`).FindStringSubmatch(state)
		require.NotEmpty(t, found, key)
		return found[1]
	}
	for i := range h.beats {
		voters[member(i)] = true
		h.beats[i] = heartbeat.Beat{Member: member(i), Machine: machine, Settings: stored("settings"), Health: heartbeat.Health{Voters: voters}}
		h.beats[i].PodNetwork, h.beats[i].PodCIDR = nodeconfig.PodNetwork(stored("network.cni")), stored("network.podCIDR")
	}
	return h
}

func (h *heartbeats) post(t *testing.T, age time.Duration) {
	metadata := map[string]string{}
	for _, beat := range h.beats {
		beat.Time = time.Now().Add(-age)
		encoded, err := beat.Encode()
		require.NoError(t, err)
		metadata[heartbeat.Key(beat.Member)] = encoded
	}
	body, err := json.Marshal(metadata)
	require.NoError(t, err)
	h.stack.ARM("PATCH", h.stack.Resources(t, "/storageAccounts")[0].ID+"/blobServices/default/containers/records",
		fmt.Sprintf(`{"properties": {"metadata": %s}}`, body)).Must(t)
}

func TestAVMGoesOnlyOnceItsMemberHasLeftService(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Up().Must(t)
	h, before := newHeartbeats(t, stack), vmIDs(t, stack)
	// No VM can be resized from SCSI to NVMe.
	stack.Edit(t, "controlPlane: {size: Standard_D4s_v6}")

	h.post(t, time.Hour)
	assert.Regexp(t, "would disturb healthy control-plane nodes.*sandbox-cp-0 has stopped reporting", stack.Up().MustFail(t))
	require.Equal(t, before, vmIDs(t, stack))

	h.post(t, 0)
	done, target := make(chan error, 1), targetOf(t, stack)
	go func() {
		_, err := stack.Up().Try()
		done <- err
	}()
	for i := range h.beats {
		// Its target is written just before the wait.
		rig.Eventually(t, 2*time.Minute, func() error { return h.checkTarget(t, i, target) })
		time.Sleep(5 * time.Second)
		require.Equal(t, before[i:], vmIDs(t, stack)[i:], "%s is still in service", member(i))
		h.beats[i].RetiredFor = target
		h.post(t, 0)
		rig.Eventually(t, 2*time.Minute, func() error {
			if now := vmIDs(t, stack); len(now) < len(before) || now[i] == before[i] {
				return fmt.Errorf("%s has no new VM", member(i))
			}
			return nil
		})
		h.beats[i].Machine, h.beats[i].RetiredFor = target, ""
		h.post(t, 0)
	}
	require.NoError(t, <-done)
}

func (h *heartbeats) checkTarget(t *testing.T, index int, target string) error {
	content, err := h.stack.Blob(t, "records/"+heartbeat.TargetBlob(member(index))).Try()
	if found, _ := heartbeat.DecodeTarget([]byte(content)); err == nil && string(found) != target {
		return fmt.Errorf("the target of %s is %q", member(index), found)
	}
	return err
}
