package engine_test

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const (
	lonePoolProgram = "tests/internal/lonepool"
	smallSize       = "Standard_D2s_v5"
	notDrained      = "the pool lone has workers that nothing would drain"
)

func setPoolSize(t *testing.T, stack rig.Stack, size string) {
	stack.Pulumi("config", "set", "poolSize", size).Must(t)
}

// upInline runs the stack's program within a process that drives Pulumi through the Automation API.
func upInline(t *testing.T, stack rig.Stack) rig.Command {
	return stack.Exec(stack.Build(t, lonePoolProgram), stack.Dir, stack.Name)
}

func isClaimed(t *testing.T, stack rig.Stack, owner string) (found []bool) {
	for _, blob := range []ownership.Blob{ownership.Claim(owner), ownership.Outline(owner)} {
		_, err := stack.Blob(t, blob.Container+"/"+blob.Name).Try()
		found = append(found, err == nil)
	}
	return found
}

func TestAPoolThatIsTakenOutOfTheProgram(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "{controlPlane: {count: 1}, nodePools: null}")
	stack.UseProgram(t, lonePoolProgram)
	setPoolSize(t, stack, smallSize)
	stack.Up().Must(t)
	workers := workerIDs(t, stack)
	require.Len(t, workers, 1)

	rig.Step(t, "it is left to the control plane, also by an inline program", func(t *testing.T) {
		assert.Equal(t, []bool{true, true}, isClaimed(t, stack, "pool-lone"))
		setPoolSize(t, stack, "")
		upInline(t, stack).Must(t)
		assert.Equal(t, []bool{false, false}, isClaimed(t, stack, "pool-lone"))
		assert.Equal(t, workers, workerIDs(t, stack))
	})
	without := export(t, stack)
	rig.Step(t, "put back, it has its workers", func(t *testing.T) {
		setPoolSize(t, stack, smallSize)
		stack.Pulumi("up", "--yes").Must(t)
		assert.Equal(t, []bool{true, true}, isClaimed(t, stack, "pool-lone"))
		stack.Up("--refresh", "--expect-no-changes").Must(t)
		assert.Equal(t, workers, workerIDs(t, stack))
	})
	rig.Step(t, "a state that lacks it takes it in", func(t *testing.T) {
		stack.Pulumi("stack", "import", "--file", without).Must(t)
		stack.Up().Must(t)
		assert.Equal(t, []bool{true, true}, isClaimed(t, stack, "pool-lone"))
		assert.Equal(t, workers, workerIDs(t, stack))
	})
	rig.Step(t, "in a subnet of the program's it must be emptied first", func(t *testing.T) {
		emptySets(t, stack)
		setPoolSize(t, stack, "Standard_D4s_v5")
		stack.Pulumi("config", "set", "poolSubnet", "10.0.20.0/24").Must(t)
		stack.Up().Must(t)
		require.Len(t, stack.Resources(t, setType), 1)
		workers = workerIDs(t, stack)
		setPoolSize(t, stack, "")
		assert.Contains(t, stack.Pulumi("preview").Must(t), "the update will be refused: "+notDrained)
		assert.Contains(t, stack.Up().MustFail(t), notDrained)
		assert.Contains(t, upInline(t, stack).MustFail(t), notDrained)
		assert.Equal(t, workers, workerIDs(t, stack))
		emptySets(t, stack)
		stack.Up().Must(t)
		assert.Empty(t, stack.Resources(t, setType))
	})
	rig.Step(t, "a plain destroy takes it with its subnet", func(t *testing.T) {
		setPoolSize(t, stack, smallSize)
		stack.Up().Must(t)
		stack.Up("--expect-no-changes").Must(t)
		stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
		assert.Empty(t, stack.Resources(t, ""))
	})
}

func TestAPoolOfAReleaseWhoseAgentRemovesNone(t *testing.T) {
	const release = rig.WithNodeRelease
	stack := release.Stack(t, newSandbox(t), "sandbox")
	stack.Edit(t, rig.NoAddons)
	stack.Edit(t, "nodePools: {general: {count: 1}}")
	release.UseProgram(t, stack, lonePoolProgram)
	setPoolSize(t, stack, smallSize)
	stack.Up().Must(t)
	require.Contains(t, stack.Pulumi("stack", "export").Must(t), `"Pool": "lone"`, "the provider spells a blob's metadata so")
	stack.LeaveRelease(t)
	stack.PublishUbuntu(t, "24.04.202606060") // Its pools could not roll without it.
	stack.UseProgram(t, lonePoolProgram)
	h, workers := newHeartbeats(t, stack), workerIDs(t, stack)
	require.Len(t, workers, 2)
	refused := func(t *testing.T, why string, flags ...string) {
		h.post(t, 0)
		assert.Contains(t, stack.Up(flags...).MustFail(t), why)
		assert.Equal(t, workers, workerIDs(t, stack))
	}

	rig.Step(t, "the release's state loses no worker", func(t *testing.T) {
		setPoolSize(t, stack, "")
		refused(t, notDrained)
		setPoolSize(t, stack, smallSize)
		stack.Try(t, func() {
			refused(t, "the rollout has left workers in the former scale set", "--continue-on-error")
			refused(t, "no rollout has drained the former scale set", "--exclude", "**::cluster-rollout")
		}, "nodePools: {general: {size: Standard_D8s_v5}}")
	})
	rig.Step(t, "the program deletes the sets that the agent has emptied", func(t *testing.T) {
		h.post(t, 0)
		stack.Up().Must(t)
		assert.Len(t, stack.Resources(t, setType), 2)
		assert.Equal(t, workers, workerIDs(t, stack))
	})
	rig.Step(t, "its removal is refused until it has a count of 0", func(t *testing.T) {
		setPoolSize(t, stack, "")
		refused(t, notDrained)
		setPoolSize(t, stack, smallSize)
		stack.Pulumi("config", "set", "poolCount", "0").Must(t)
		h.post(t, 0)
		stack.Up().Must(t)
		emptySets(t, stack)
		setPoolSize(t, stack, "")
		h.post(t, 0)
		stack.Up().Must(t)
		assert.Len(t, stack.Resources(t, setType), 1)
	})
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Empty(t, stack.Resources(t, ""))
}

// checkAStateThatLacksTheGuest wants a refusal whose remedy works.
func checkAStateThatLacksTheGuest(t *testing.T, guest rig.Stack, older string) {
	workers := workerIDs(t, guest)
	guest.Pulumi("stack", "import", "--file", older).Must(t)
	remedy := regexp.MustCompile(`az storage blob delete .* --container-name (\S+) --name (\S+)`).
		FindStringSubmatch(guest.Pulumi("preview").MustFail(t))
	require.NotEmpty(t, remedy)
	guest.Blob(t, remedy[1]+"/"+remedy[2], "-X", "DELETE").Must(t)
	guest.Up().Must(t)
	assert.Equal(t, []bool{true, true}, isClaimed(t, guest, "guest-lone"))
	assert.Equal(t, workers, workerIDs(t, guest))
}

// checkGuestWaitsForTheDrain does what the control plane would, while the pool's stack is destroyed.
func checkGuestWaitsForTheDrain(t *testing.T, guest rig.Stack, set rig.Resource) {
	record := "records/" + ownership.Record(set.Name).Name
	write := func(failures int) {
		guest.PutBlob(t, record,
			fmt.Sprintf(`{"removing": true, "removalFailures": %d, "removalFailure": "pod default/stubborn"}`, failures))
	}
	// meanwhile repeats what it is given until the command has ended.
	meanwhile := func(command rig.Command, act func()) (err error) {
		done := make(chan error, 1)
		go func() {
			_, err := command.Try()
			done <- err
		}()
		for {
			select {
			case err := <-done:
				return err
			case <-time.After(4 * time.Second):
				if isClaimed(t, guest, "guest-lone")[0] {
					continue
				}
				act()
			}
		}
	}
	failures, workers := 0, workerIDs(t, guest)
	write(failures)
	setPoolSize(t, guest, "")
	assert.Contains(t, guest.Pulumi("preview").Must(t), "this update drains and removes the pool lone")
	err := meanwhile(upInline(t, guest), func() {
		failures++
		write(failures)
	})
	require.Error(t, err)
	assert.Regexp(t, "pool lone is not drained yet.*pod default/stubborn", err.Error())
	assert.Equal(t, workers, workerIDs(t, guest))

	require.NoError(t, meanwhile(guest.Pulumi("destroy", "--yes", "--skip-preview", "--run-program"), sync.OnceFunc(func() {
		guest.ARM("DELETE", set.ID).Must(t)
		guest.Blob(t, record, "-X", "DELETE").Must(t)
	})))
	assert.Len(t, guest.Resources(t, "/virtualNetworks")[0].Properties.Subnets, 2)
}

func TestAPoolInAnotherStack(t *testing.T) {
	const pause = "registry.example.com/pause:3.10.2"
	cluster := newStack(t, "sandbox")
	cluster.Edit(t, `{nodePools: null, images: {pause: "`+pause+`"}}`)
	cluster.Up().Must(t)
	h := newHeartbeats(t, cluster)
	guest := cluster.Project(t, lonePoolProgram, "guest", "config: {azure-native:location: northeurope}")
	refer := func(reference string) { guest.Pulumi("config", "set", "--plaintext", "reference", reference).Must(t) }
	refer(`{"cluster": "sandbox"}`)
	assert.Contains(t, guest.Pulumi("preview").MustFail(t), "give the output clusterReference")
	refer(strings.TrimSpace(cluster.Pulumi("stack", "output", "clusterReference").Must(t)))

	setPoolSize(t, guest, "Standard_D2ps_v5")
	assert.Contains(t, guest.Pulumi("preview").MustFail(t), "the cluster has no agent for linux-arm64")
	setPoolSize(t, guest, smallSize)
	without := export(t, guest)
	assert.Contains(t, guest.Up().Must(t), "Create pool lone, with 1 worker.")
	require.Regexp(t, `pauseImage\W+`+regexp.QuoteMeta(pause), guest.Pulumi("stack", "export", "--show-secrets").Must(t))
	checkAStateThatLacksTheGuest(t, guest, without)
	setPoolSize(t, guest, "Standard_D4s_v5")
	guest.Pulumi("config", "set", "poolSubnet", "10.0.20.0/24").Must(t)
	guest.Pulumi("config", "set", "network", cluster.Resources(t, "/virtualNetworks")[0].ID).Must(t)
	emptySets(t, guest)
	guest.Up().Must(t)
	guest.Up("--expect-no-changes").Must(t)
	cluster.Up("--refresh", "--expect-no-changes").Must(t)
	set := cluster.Resources(t, "/virtualMachineScaleSets")[0]
	cluster.ARM("PATCH", set.ID, `{"sku": {"capacity": 1}}`).Must(t)
	assert.NotContains(t, cluster.Pulumi("preview").Must(t), "removes the pool")
	checkGuestWaitsForTheDrain(t, guest, set)

	h.beats[1].Settings = "other"
	h.post(t, 0)
	assert.Contains(t, guest.Pulumi("preview").MustFail(t), "sandbox-cp-1 runs other settings")
	cluster.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Empty(t, cluster.Resources(t, ""))
}
