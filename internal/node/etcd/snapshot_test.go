package etcd

import (
	"net/netip"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.uber.org/zap"

	"github.com/lazuli-k8s/lazuli/internal/testhelp/etcdtest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestACopyOfTheDiskRestores(t *testing.T) {
	dir := t.TempDir()
	disk, copied := Disk{DataDir: filepath.Join(dir, "data")}, filepath.Join(dir, "snapshot.db")
	require.NoError(t, etcdtest.WriteDatabase(disk.DataDir))
	require.NoError(t, disk.CopyData(copied))
	restoredDisk := Disk{DataDir: filepath.Join(dir, "restored")}
	members := Members{self: nodeconfig.Member{Name: "a", Address: netip.MustParseAddr("192.0.2.1")}}
	require.NoError(t, members.Unpack(copied, 2, restoredDisk.DataDir))
	assert.True(t, restoredDisk.HasData())
}

func TestARestoreBringsNoAlarmBack(t *testing.T) {
	dir := t.TempDir()
	disk, copied := Disk{DataDir: filepath.Join(dir, "data")}, filepath.Join(dir, "snapshot.db")
	require.NoError(t, etcdtest.WriteDatabase(disk.DataDir))
	withAlarms := func(disk Disk, raised ...*etcdserverpb.AlarmMember) []*etcdserverpb.AlarmMember {
		database := backend.NewDefaultBackend(zap.NewNop(), disk.databasePath())
		defer database.Close()
		alarms := schema.NewAlarmBackend(zap.NewNop(), database)
		alarms.CreateAlarmBucket()
		for _, alarm := range raised {
			alarms.MustPutAlarm(alarm)
		}
		alarms.ForceCommit()
		all, err := alarms.GetAllAlarms()
		require.NoError(t, err)
		return all
	}
	require.Len(t, withAlarms(disk, &etcdserverpb.AlarmMember{MemberID: 1, Alarm: etcdserverpb.AlarmType_NOSPACE}), 1)
	require.NoError(t, disk.CopyData(copied))

	restored := Disk{DataDir: filepath.Join(dir, "restored")}
	members := Members{self: nodeconfig.Member{Name: "a", Address: netip.MustParseAddr("192.0.2.1")}}
	require.NoError(t, members.Unpack(copied, 2, restored.DataDir))
	assert.Empty(t, withAlarms(restored))
}

func TestSilenceIsNotTakenForStopped(t *testing.T) {
	for name, c := range map[string]struct {
		dialErr, azureErr error
		exists, stopped   bool
	}{
		"it listens":          {exists: true},
		"its machine refuses": {dialErr: syscall.ECONNREFUSED, exists: true, stopped: true},
		"it is cut off":       {dialErr: os.ErrDeadlineExceeded, exists: true},
		"there is no route":   {dialErr: syscall.EHOSTUNREACH, exists: true},
		"its VM is gone":      {dialErr: os.ErrDeadlineExceeded, stopped: true},
		"Azure does not say":  {dialErr: os.ErrDeadlineExceeded, azureErr: assert.AnError},
	} {
		err := judgeStopped(nodeconfig.Member{}, c.dialErr, func(nodeconfig.Member) (bool, error) { return c.exists, c.azureErr })
		assert.Equal(t, c.stopped, err == nil, name)
	}
}
