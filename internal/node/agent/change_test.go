package agent

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/backup"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/etcdtest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestOnlyAChangeOfMembersDisturbsNothing(t *testing.T) {
	config := func(settings string, members int) nodeconfig.Config {
		return nodeconfig.Config{ControlPlane: &nodeconfig.ControlPlane{
			Settings: settings,
			Members:  make([]nodeconfig.Member, members),
		}}
	}
	from := config("a", 3)
	assert.False(t, disturbs(from, config("a", 3)))
	assert.False(t, disturbs(from, config("a", 1)))
	assert.True(t, disturbs(from, config("b", 1)))
	assert.Len(t, from.ControlPlane.Members, 3, "a rollback needs the config as it was")
}

func newFlag(config *nodeconfig.Config) {
	config.ControlPlane.APIServerArgs, config.ControlPlane.Settings = map[string]string{"new-flag": "on"}, "new"
}

func toVersion(kubernetes string) func(*nodeconfig.Config) {
	return func(config *nodeconfig.Config) { config.Cluster.KubernetesVersion = kubernetes }
}

func TestTheSameConfigAgainDisturbsNothing(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.etcd.down[other] = true
		require.NoError(t, m.apply(t, func(*nodeconfig.Config) {}))
		assert.Empty(t, m.host.events)
	})
}

func TestAHealthyMemberWaitsForOneThatIsDown(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.etcd.down[other] = true
		assert.EqualError(t, m.apply(t, newFlag), "check the other control-plane nodes: gave up after 2m0s: prod-cp-1 is down")
		assert.Empty(t, m.host.events)

		m.etcd.down[other] = false
		require.NoError(t, m.apply(t, newFlag))
		assert.Equal(t, []string{"start kube-apiserver", "restart lazuli-node"}, m.host.events)
	})
}

func TestAnImageThatCannotBePulledStopsNothing(t *testing.T) {
	for name, edit := range map[string]func(*nodeconfig.Config){
		"the cloud controller": func(config *nodeconfig.Config) { config.ControlPlane.CloudControllerImage = "a.io/b:missing" },
		"pause":                func(config *nodeconfig.Config) { config.Software.PauseImage = "a.io/b:missing" },
	} {
		withMember(t, func(t *testing.T, m testMember) {
			err := m.apply(t, func(config *nodeconfig.Config) {
				toVersion("1.37.3")(config)
				edit(config)
			})
			assert.ErrorContains(t, err, "pull images: ", name)
			assert.ErrorContains(t, err, "a.io/b:missing is not found\nthe node is back on its previous config", name)
			assert.NotContains(t, strings.Join(m.host.events, "\n"), "kube-", name)
			assert.Equal(t, "1.36.8", m.startedVersion().String(), name)
		})
	}
}

func TestAFailedProbeLetsNoHealthyMemberGoAhead(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.etcd.down[other], m.etcd.failingProbes = true, 5
		assert.ErrorContains(t, m.apply(t, newFlag), "prod-cp-1 is down")
		assert.Empty(t, m.host.events)
	})
}

func TestAMemberThatStaysBrokenGoesAhead(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.etcd.down[other], m.etcd.down[self] = true, true
		assert.NoError(t, m.awaitSafeMoment(t.Context()))
	})
}

func TestNoUpgradeGoesWithoutABackup(t *testing.T) {
	for name, damage := range map[string]func(*testing.T, testMember){
		"a failed probe": func(_ *testing.T, m testMember) { m.etcd.failingProbes = 1 },
		"no quorum": func(t *testing.T, m testMember) {
			require.NoError(t, m.stopControlPlane(t.Context()))
			require.NoError(t, etcdtest.WriteDatabase(m.Path(layout.EtcdDataDir)))
		},
		"lost heartbeats": func(_ *testing.T, m testMember) { clear(m.blobs.metadata) },
	} {
		withMember(t, func(t *testing.T, m testMember) {
			damage(t, m)
			n := m.node
			toVersion("1.37.3")(&n.config)
			require.NoError(t, n.backUpIfUpgrading(t.Context()), name)
			backups, err := backup.Archive{Blobs: m.blobs, URL: "backups"}.List(t.Context(), time.Now())
			require.NoError(t, err)
			assert.Len(t, backups, 1, name)
		})
	}
}

func TestARuntimeThatDoesNotAnswerIsNotTakenForStopped(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.host.runtimeErr = assert.AnError
		assert.ErrorIs(t, m.stopControlPlane(t.Context()), assert.AnError)
	})
}

func TestARollbackReturnsToThePreviousAgent(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.host.crashesOn = "new-flag"
		require.ErrorContains(t, m.apply(t, func(config *nodeconfig.Config) {
			newFlag(config)
			config.Agent.URL += "-next"
		}), "previous config")
		linked, err := os.Readlink(m.Path(layout.Agent))
		require.NoError(t, err)
		assert.Equal(t, m.Path(bootscript.AgentPath(m.config)), linked)
	})
}

func TestAnIssuerThatHasRunStaysTrustedOnANewVM(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		issuing := func(name string) func(*nodeconfig.Config) {
			return func(config *nodeconfig.Config) {
				config.ControlPlane.APIServerArgs = map[string]string{"service-account-issuer": name}
			}
		}
		require.NoError(t, m.apply(t, issuing("https://first")))
		m.host.crashesOn = "https://bad"
		require.Error(t, m.apply(t, issuing("https://bad")))
		require.NoError(t, os.Remove(m.Path(lastGoodConfig)))
		require.NoError(t, m.apply(t, issuing("https://second")))
		patch, err := os.ReadFile(m.Path("/etc/kubernetes/patches/kube-apiserver+json.yaml"))
		require.NoError(t, err)
		assert.Contains(t, string(patch), "issuer=https://first")
		assert.NotContains(t, string(patch), "https://bad")
	})
}

func TestAStoppedMemberDoesNotWait(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.etcd.down[other] = true
		require.NoError(t, m.stopControlPlane(t.Context()))
		require.NoError(t, m.apply(t, newFlag))
		assert.Contains(t, m.host.events, "start etcd")
	})
}

func TestAConfigThatDoesNotComeUpIsRolledBack(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		before := m.manifest(apiServer)
		m.host.crashesOn = "new-flag"
		err := m.apply(t, newFlag)
		require.Error(t, err)
		assert.Regexp(t, `(?s)^start the API server: .*back on its previous config$`, err.Error())
		assert.Equal(t, before, m.manifest(apiServer))
		require.NoError(t, m.runOnce(t.Context()))
		assert.Equal(t, m.config.ControlPlane.Settings, m.heartbeat(t).Settings)
	})
}

func TestABadFlagOfEtcdIsNamedAndRolledBackWithoutALongWait(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.host.crashesOn = "plenty"
		err := m.apply(t, func(config *nodeconfig.Config) {
			config.ControlPlane.EtcdArgs = map[string]string{"snapshot-count": "plenty"}
		})
		assert.EqualError(t, err, "start etcd: etcd keeps crashing\nfrom the log of etcd:\ninvalid value plenty\n...\n"+
			strings.Repeat("usage\n", 5)+"the node is back on its previous config")
	})
}

func TestANewMinorVersionIsNeverRolledBack(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.host.crashesOn = "1.37"
		err := m.apply(t, toVersion("1.37.3"))
		require.ErrorContains(t, err, "kube-apiserver does not answer")
		assert.NotContains(t, err.Error(), "previous config")
		assert.Contains(t, string(m.manifest(apiServer)), "1.37.3")
		assert.Equal(t, "1.37.3", m.startedVersion().String())
	})
}

func TestAnUpgradeBacksUpAndHandsOverBeforeItStopsAnything(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		require.NoError(t, m.apply(t, toVersion("1.37.3")))
		assert.Equal(t, []string{
			"snapshot", "abdicate", "start etcd", "start kube-apiserver", "start kube-controller-manager",
			"start kube-scheduler", "restart lazuli-node",
		}, m.host.events)
		assert.Equal(t, "1.36.8", m.blobs.metadata["backups/"+naming.Backup(time.Now())]["kubernetes"])
	})
}

func TestAMemberHandsOverForEtcdsFlagsUnlessEtcdIsFull(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		require.NoError(t, m.apply(t, func(config *nodeconfig.Config) { config.ControlPlane.EtcdQuotaGB = 3 }))
		assert.Subset(t, m.host.events, []string{"abdicate", "start kube-apiserver"})

		m.host.events, m.etcd.writeErr = nil, etcd.ErrNoSpace
		require.NoError(t, m.apply(t, func(config *nodeconfig.Config) { config.ControlPlane.EtcdQuotaGB = 4 }))
		assert.NotContains(t, m.host.events, "start kube-apiserver")
	})
}

func TestAStepThatKubernetesDoesNotSupportIsRefused(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		assert.ErrorContains(t, m.apply(t, toVersion("1.36.7")), "cannot be downgraded")
		assert.ErrorContains(t, m.apply(t, toVersion("1.38.0")), "cannot skip a minor version")
		assert.Empty(t, m.host.events)
	})
}

func TestDownloadMarksAreThoseThatWereStored(t *testing.T) {
	assert.Equal(t, "{a b }", downloadMark(nodeconfig.Download{URL: "a", SHA256: "b"}))
	assert.Equal(t, "{a  c}", downloadMark(nodeconfig.Download{URL: "a", SumURL: "c"}))
}
