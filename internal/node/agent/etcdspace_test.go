package agent

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func (m testMember) reportTwice(t *testing.T) {
	for range probesToReport {
		require.Error(t, m.runOnce(t.Context()))
	}
}

func TestAMemberThatTakesNoWriteIsUnwellAndTakesALargerQuota(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.etcd.writeErr, m.etcd.size = etcd.ErrNoSpace, 2<<30
		m.reportTwice(t)
		assert.Equal(t, etcd.ErrNoSpace.Error(), m.heartbeat(t).Problem)
		assert.Equal(t, 100, m.heartbeat(t).QuotaPercent)

		m.connectAPI = nil // It would refuse the writes that grant access.
		require.NoError(t, m.apply(t, func(config *nodeconfig.Config) { config.ControlPlane.EtcdQuotaGB = 4 }))
		assert.ErrorIs(t, m.awaitWritable(t.Context()), etcd.ErrNoSpace)
	})
}

func TestAFullDiskIsNamedAndItsDataStays(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.host.diskIsFull, m.etcd.down[self] = true, true
		m.reportTwice(t)
		assert.Contains(t, m.heartbeat(t).Problem, "the etcd disk at /var/lib/etcd is full; raise etcd.diskSizeGB")
		assert.Equal(t, 100, m.heartbeat(t).DiskPercent)
		assert.ErrorContains(t, m.applyMember(t.Context()), "the etcd disk at /var/lib/etcd is full")
		assert.NoDirExists(t, m.Path(layout.EtcdDataDir+".removed"))
	})
}

func TestOnlyDamageHasDataSetAside(t *testing.T) {
	for lastWords, want := range map[string]bool{
		`"level":"panic","msg":"failed to open database","error":"invalid database"`:                      true,
		`"level":"fatal","msg":"discovery failed","error":"walpb: crc mismatch"`:                          true,
		`panic: freepages: failed to get all reachable pages`:                                             true,
		`"level":"panic","msg":"tocommit(9) is out of range [lastIndex(2)]"`:                              true,
		`"level":"fatal","msg":"failed to commit tx","error":"no space left on device","stack":"bbolt.x"`: false,
		`"level":"fatal","msg":"discovery failed","error":"listen tcp :2380: address already in use"`:     false,
		`"level":"fatal","msg":"failed to open WAL","error":"wal: open 0.wal: input/output error"`:        false,
		``: false,
	} {
		assert.Equal(t, want, tellsOfDamage([]byte(lastWords)), lastWords)
	}
}

func TestAMemberComesBackFromALaterAgent(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		known, err := os.ReadFile(m.Path(lastGoodConfig))
		require.NoError(t, err)
		later := bytes.Replace(known, []byte(`"members"`), []byte(`"later": true, "members"`), 1)
		require.NotEqual(t, known, later)
		require.NoError(t, os.WriteFile(m.Path(lastGoodConfig), later, 0o600))
		assert.NoError(t, m.applyMember(t.Context()))
	})
}
