package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const backup = "20260102T030405Z"

func TestARestoreIsAnnouncedOnlyIfItWillHappen(t *testing.T) {
	const announced = "this update restores the backup " + backup
	stack := newStack(t, "sandbox")
	restoreFrom := "etcd: {restoreFrom: {backup: " + backup + "}}"
	stack.Try(t, func() {
		assert.Contains(t, stack.Pulumi("preview").MustFail(t), "a backup restores only into the cluster that made it")
		stack.Up().MustFail(t)
		assert.Empty(t, stack.Resources(t, ""))
	}, restoreFrom)

	stack.Up().Must(t)
	h := newHeartbeats(t, stack)
	preview := func() string {
		h.post(t, 0)
		return stack.Pulumi("preview").Must(t)
	}
	stack.PutBlob(t, "backups/"+backup, "a backup")
	stack.Edit(t, restoreFrom)
	assert.Regexp(t, `(?s)`+announced+`.*no list of them was stored`, preview())

	stack.PutBlob(t, "records/cluster.json", `{"version": 1, "generation": 3, "phase": "running", "restored": ["`+backup+`", "other"]}`)
	printed := preview()
	assert.Contains(t, printed, "set etcd.restoreFrom.attempt to 2")
	assert.NotContains(t, printed, announced)

	stack.Edit(t, "etcd: {restoreFrom: {attempt: 2}}")
	assert.Contains(t, preview(), announced)
}

func TestAnEarlierNodeReleaseIsWarnedOfAndRestoresOnlyWithTheNewest(t *testing.T) {
	stack := rig.WithNodeRelease.Stack(t, newSandbox(t), "sandbox")
	stack.Edit(t, rig.NoAddons)
	stack.Up().Must(t)
	stack.LeaveRelease(t)
	h := newHeartbeats(t, stack)
	h.post(t, 0)
	assert.Regexp(t, `warning: node release \S+ can lose data`, stack.Pulumi("preview").Must(t))

	stack.PutBlob(t, "backups/"+backup, "a backup")
	stack.Edit(t, "etcd: {restoreFrom: {backup: "+backup+"}}")
	assert.Contains(t, stack.Pulumi("preview").MustFail(t), "can give a pod another pod's disk; also set nodeRelease")
	stack.Edit(t, "nodeRelease: latest")
	assert.NotContains(t, stack.Pulumi("preview").Must(t), "can lose data")
}
