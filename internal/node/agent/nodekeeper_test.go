package agent

import (
	"context"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// withKeeper's member has been looked over once.
func withKeeper(t *testing.T, test func(*testing.T, testMember, *nodeKeeper)) {
	withMember(t, func(t *testing.T, m testMember) {
		k := &nodeKeeper{node: m.node, faults: &m.faults.own}
		for _, name := range []string{"net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"} {
			require.NoError(t, host.WriteFile(k.sysctlPath(name), []byte("1\n"), 0o644))
		}
		require.NoError(t, k.runOnce(t.Context()))
		require.Empty(t, m.host.events, "a whole machine is left alone")
		test(t, m, k)
	})
}

// keepFor returns the fault that the heartbeat has after that long.
func (m testMember) keepFor(t *testing.T, k *nodeKeeper, limit time.Duration) string {
	for range limit/keepingPause + 1 {
		require.NoError(t, k.runOnce(t.Context()))
		time.Sleep(keepingPause)
	}
	require.NoError(t, m.report(t.Context()))
	return m.heartbeat(t).Fault
}

// filesOf has all that an apply has written outside the agent's own state and etcd's disk.
func filesOf(t *testing.T, machine *fakeMachine) (files []string) {
	for _, dir := range []string{"etc", "usr"} {
		require.NoError(t, fs.WalkDir(os.DirFS(machine.root), dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, "/"+name)
			}
			return err
		}))
	}
	return files
}

func TestEachFileOfAMemberIsPutBack(t *testing.T) {
	withKeeper(t, func(t *testing.T, m testMember, k *nodeKeeper) {
		files := filesOf(t, m.host)
		require.Contains(t, files, scheduler.manifestFile())
		for _, file := range append(files, layout.KubeletCredential) {
			original, err := os.ReadFile(m.Path(file))
			require.NoError(t, err)
			if len(original) == 0 {
				continue // The fake's keys have no CA for etcd.
			}
			for _, replacement := range []string{"", "nonsense"} {
				require.NoError(t, os.Remove(m.Path(file)))
				if replacement != "" {
					require.NoError(t, os.WriteFile(m.Path(file), []byte(replacement), 0o600))
				}
				require.NoError(t, k.runOnce(t.Context()))
				now, err := os.ReadFile(m.Path(file))
				require.NoError(t, err)
				require.True(t, strings.HasSuffix(string(now), strings.TrimSpace(string(original))+"\n") ||
					string(now) == string(original), file)
			}
		}
		assert.Empty(t, m.keepFor(t, k, faultPatience))
	})
}

func checkListed(t *testing.T, isListed func(quoted func(string) bool) bool, name string) {
	page, err := os.ReadFile("../../../docs/installed.md")
	require.NoError(t, err)
	assert.True(t, isListed(func(text string) bool { return strings.Contains(string(page), "`"+text+"`") }),
		"docs/installed.md does not list %s", name)
}

func TestTheManualListsEachFile(t *testing.T) {
	var files []string
	withMember(t, func(t *testing.T, m testMember) { files = filesOf(t, m.host) })
	for _, name := range []string{"worker", "windows"} {
		stored, err := os.ReadFile("../../../nodeconfig/testdata/format1/" + name + ".json")
		require.NoError(t, err)
		config, err := nodeconfig.Decode[nodeconfig.Config](stored)
		require.NoError(t, err)
		rendered, err := render.Files(config, render.Machine{})
		require.NoError(t, err)
		for _, file := range rendered {
			files = append(files, file.Path)
		}
	}
	for _, file := range files {
		checkListed(t, func(quoted func(string) bool) bool {
			return quoted(file) || quoted(path.Dir(file)) || quoted(path.Dir(path.Dir(file)))
		}, file)
	}
}

func TestServicesAndTheFirewallArePutBack(t *testing.T) {
	withKeeper(t, func(t *testing.T, m testMember, k *nodeKeeper) {
		firewall := m.host.firewall
		m.host.firewall, m.host.stopped["containerd"] = "", true
		require.NoError(t, os.Remove(m.Path("/etc/kubernetes/kubelet.yaml")))
		require.NoError(t, os.Remove(m.Path("/etc/systemd/system/lazuli-node.service")))
		require.NoError(t, k.runOnce(t.Context()))
		assert.Contains(t, firewall, "drop")
		assert.Equal(t, firewall, m.host.firewall)
		assert.Empty(t, m.host.stopped)
		assert.Equal(t, []string{"restart kubelet"}, m.host.events)
	})
}

func TestANewerKeyIsKeptAndThenPutBack(t *testing.T) {
	withKeeper(t, func(t *testing.T, m testMember, k *nodeKeeper) {
		renewed := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("renewed")})
		require.NoError(t, os.WriteFile(m.Path(layout.AgentCredential), renewed, 0o600))
		for range 2 {
			require.NoError(t, k.runOnce(t.Context()))
			now, err := os.ReadFile(m.Path(layout.AgentCredential))
			require.NoError(t, err)
			assert.Equal(t, renewed, now)
			require.NoError(t, os.Remove(m.Path(layout.AgentCredential)))
		}
	})
}

func TestAKeyThatIsBeingRenewedIsLeftAlone(t *testing.T) {
	withKeeper(t, func(t *testing.T, m testMember, k *nodeKeeper) {
		require.NoError(t, os.WriteFile(m.Path(renewalBegun), nil, 0o600))
		require.NoError(t, os.Truncate(m.Path(layout.AgentCredential), 0))
		require.NoError(t, k.runOnce(t.Context()))
		now, err := os.ReadFile(m.Path(layout.AgentCredential))
		require.NoError(t, err)
		assert.Empty(t, now)
	})
}

func TestWhatWasStoppedOnPurposeStaysStopped(t *testing.T) {
	remove := func(t *testing.T, m testMember, pod staticPod) { require.NoError(t, os.Remove(m.manifestPath(pod))) }
	const restoring = `{"version":1,"generation":2,"owner":"prod-cp-0","phase":"restoring","restored":["a"]}`
	for name, c := range map[string]struct {
		pod   staticPod
		stop  func(*testing.T, testMember)
		fault string
	}{
		"for a restore or an upgrade": {etcdPod, func(t *testing.T, m testMember) {
			require.NoError(t, m.stopControlPlane(t.Context()))
		}, installedFile},
		"for a destroy": {cloudController, func(t *testing.T, m testMember) {
			require.NoError(t, m.stopStaticPods(t.Context(), cloudController))
		}, cloudController.name},
		"for a hand-over": {apiServer, func(t *testing.T, m testMember) {
			require.NoError(t, m.handOver(t.Context(), m.etcd))
		}, ""},
		"by an apply that runs": {scheduler, func(t *testing.T, m testMember) {
			lock := m.taskLock(bootscript.Apply)
			require.NoError(t, lock.Lock())
			t.Cleanup(func() { lock.Close() })
			remove(t, m, scheduler)
		}, ""},
		"by an upgrade that has failed": {scheduler, func(t *testing.T, m testMember) {
			m.host.crashesOn = "1.37"
			require.Error(t, m.apply(t, func(config *nodeconfig.Config) { config.Cluster.KubernetesVersion = "1.37.3" }))
			remove(t, m, scheduler)
		}, installedFile},
		"without its data": {etcdPod, func(t *testing.T, m testMember) {
			require.NoError(t, os.RemoveAll(m.Path(layout.EtcdDataDir)))
			remove(t, m, etcdPod)
		}, "etcd's data is gone"},
		"as a restore begins": {etcdPod, func(t *testing.T, m testMember) {
			m.blobs.blobs[m.config.ControlPlane.RecordsURL+"/cluster.json"] = []byte(restoring)
			remove(t, m, etcdPod)
		}, "a restore has begun"},
	} {
		t.Run(name, func(t *testing.T) {
			withKeeper(t, func(t *testing.T, m testMember, k *nodeKeeper) {
				c.stop(t, m)
				fault := m.keepFor(t, k, faultPatience)
				assert.Nil(t, m.manifest(c.pod))
				assert.Contains(t, fault, c.fault)
				assert.Equal(t, c.fault == "", fault == "", fault)
			})
		})
	}
}

func TestAControllerThatStaysDownIsNamed(t *testing.T) {
	withKeeper(t, func(t *testing.T, m testMember, k *nodeKeeper) {
		m.host.crashesOn = cloudController.name
		assert.Empty(t, m.keepFor(t, k, time.Minute), "it may be restarting")
		assert.Equal(t, "cloud-controller-manager does not run; see lazuli logs prod-cp-0 --log cloud-controller-manager",
			m.keepFor(t, k, time.Minute))
		m.host.crashesOn = ""
		assert.Empty(t, m.keepFor(t, k, 0))
	})
}

func TestAnApplyCuresALostRecord(t *testing.T) {
	withKeeper(t, func(t *testing.T, m testMember, k *nodeKeeper) {
		require.NoError(t, os.WriteFile(m.Path(installedFile), []byte("{"), 0o600))
		require.NoError(t, os.Remove(m.manifestPath(scheduler)))
		assert.Contains(t, m.keepFor(t, k, faultPatience), "(also broken: kube-scheduler)")
		require.NoError(t, m.applyMember(t.Context()))
		assert.Empty(t, m.keepFor(t, k, 0))
	})
}

func TestADamagedProgramIsDownloadedAgain(t *testing.T) {
	const content = "a program"
	var downloads int
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads++
		fmt.Fprint(w, content)
	}))
	defer mirror.Close()
	k := nodeKeeper{node: node{dependencies: dependencies{system: system{newFakeMachine(t)}}}}
	k.config.Software.Runc = nodeconfig.Download{URL: mirror.URL, SHA256: digest.Of(content)}
	require.NoError(t, k.download(t.Context()))
	assert.Empty(t, k.keepPrograms(t.Context()))

	runc := k.Path(layout.BinDir + "/runc")
	for _, damage := range []func() error{
		func() error { return os.Remove(runc) },
		func() error { return os.Truncate(runc, 1) },
		func() error { return os.Chmod(runc, 0o644) },
		func() error { return os.Remove(k.Path(k.programs()[0].filesPath())) },
	} {
		before := downloads
		require.NoError(t, damage())
		assert.Len(t, k.keepPrograms(t.Context()), 1)
		assert.Empty(t, k.keepPrograms(t.Context()))
		assert.Equal(t, before+1, downloads)
	}
}

func TestAnApplyThatHasWaitedForTheAgentsLockStillRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, runs := system{newFakeMachine(t)}, 0
		job := task{system: s, name: "apply", clientID: "id", url: "one", work: func(context.Context, dependencies, string) error {
			runs++
			return nil
		}}
		require.NoError(t, job.runLocked(t.Context()))
		lock := s.taskLock(bootscript.Apply)
		require.NoError(t, lock.Lock())
		time.AfterFunc(time.Second, func() { lock.Close() })
		require.NoError(t, job.runLocked(t.Context()))
		assert.Equal(t, 2, runs)
	})
}
