package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
)

// fakeMachine is a Linux machine in a folder. Its kubeadm writes manifests, and its kubelet runs them at once.
type fakeMachine struct {
	root string
	// crashesOn keeps a pod from becoming healthy if its manifest has this text.
	crashesOn string
	// runtimeErr is what containerd answers.
	runtimeErr error
	diskIsFull bool
	stopped    map[string]bool
	// firewall is what the kernel has.
	firewall string
	// events has what disturbs the member, in order.
	events []string
}

func newFakeMachine(t *testing.T) *fakeMachine {
	// The agent syncs each file that it writes, which on a disk would be most of a test's time.
	if runtime.GOOS == "linux" {
		t.Setenv("GOTMPDIR", "/dev/shm")
	}
	m := &fakeMachine{root: t.TempDir(), stopped: map[string]bool{}}
	require.NoError(t, os.Mkdir(m.Path(runDir), 0o700))
	return m
}

func (m *fakeMachine) note(event string) error {
	m.events = append(m.events, event)
	return nil
}

func (m *fakeMachine) Path(path string) string                                  { return m.root + path }
func (*fakeMachine) SetUp(context.Context) (func(context.Context) error, error) { return nil, nil }
func (*fakeMachine) Enable(context.Context, string) error                       { return nil }
func (m *fakeMachine) IsUp(_ context.Context, service string) bool              { return !m.stopped[service] }
func (m *fakeMachine) Start(_ context.Context, service string) error {
	delete(m.stopped, service)
	return nil
}

// Run is only asked to list the firewall.
func (m *fakeMachine) Run(context.Context, string, ...string) (string, error) { return m.firewall, nil }
func (m *fakeMachine) Restart(_ context.Context, service string) error {
	return m.note("restart " + service)
}
func (*fakeMachine) Log(context.Context, string) string     { return "" }
func (*fakeMachine) Mount(context.Context, host.Disk) error { return nil }

func (m *fakeMachine) Space(string) (host.Space, error) {
	if m.diskIsFull {
		return host.Space{Total: 8 << 30}, nil
	}
	return host.Space{Free: 7 << 30, Total: 8 << 30}, nil
}

func (m *fakeMachine) Do(_ context.Context, _ string, args ...string) error {
	own := system{m}
	config, err := own.readConfig(layout.Config)
	if err != nil {
		return err
	}
	write := func(pod staticPod, content string) error {
		if string(own.manifest(pod)) != content {
			_ = m.note("start " + pod.name)
		}
		return host.WriteFile(own.manifestPath(pod), []byte(content), 0o600)
	}
	switch command := strings.Join(args, " "); {
	case command == "--file "+layout.Firewall:
		content, err := os.ReadFile(m.Path(layout.Firewall))
		m.firewall = string(content)
		return err
	case strings.HasPrefix(command, "init phase kubeconfig"):
		return host.WriteFile(m.Path(kubeconfigOf(args[3])), []byte("users: [{name: "+args[3]+", user: {}}]"), 0o600)
	case strings.HasPrefix(command, "init phase addon"):
		return m.note("install " + args[3])
	case strings.HasPrefix(command, "init phase etcd"):
		return errors.Join(os.MkdirAll(m.Path(layout.EtcdDataDir+"/member/wal"), 0o700),
			write(etcdPod, fmt.Sprint(etcdImage(config.ControlPlane), config.ControlPlane.EtcdArgs)), m.logEtcdCrashes())
	case strings.HasPrefix(command, "init phase control-plane"):
		kubernetes := config.Cluster.KubernetesVersion
		return errors.Join(write(apiServer, fmt.Sprint(kubernetes, config.ControlPlane.APIServerArgs)),
			write(controllerManager, kubernetes), write(scheduler, kubernetes))
	}
	return nil
}

func (m *fakeMachine) crashes(pod staticPod) bool {
	return m.crashesOn != "" && strings.Contains(string(system{m}.manifest(pod)), m.crashesOn)
}

// logEtcdCrashes writes what etcd does of a bad flag: the fault, and then how it is used.
func (m *fakeMachine) logEtcdCrashes() (err error) {
	const entry = "2026-01-01T00:00:00.1Z stderr F "
	for start := 0; start < 3 && m.crashes(etcdPod); start++ {
		err = errors.Join(err, host.WriteFile(m.Path(fmt.Sprintf("/var/log/pods/kube-system_etcd-a/etcd/%d.log", start)),
			[]byte(entry+"invalid value "+m.crashesOn+"\n"+strings.Repeat(entry+"usage\n", 20)), 0o600))
	}
	return err
}

func (m *fakeMachine) containers(pod staticPod) []string {
	if manifest := (system{m}).manifest(pod); manifest != nil {
		return []string{pod.name + " " + digest.Of(manifest)}
	}
	return nil
}

func (m *fakeMachine) StaticContainers(_ context.Context, component string) ([]string, error) {
	return m.containers(staticPod{name: component}), m.runtimeErr
}

func (*fakeMachine) PullImage(_ context.Context, image string) error {
	if strings.HasSuffix(image, ":missing") {
		return errors.New(image + " is not found")
	}
	return nil
}

func (*fakeMachine) StopContainer(context.Context, string) error { return nil }

func (m *fakeMachine) KillContainer(_ context.Context, id string) error {
	return m.note("kill " + strings.Fields(id)[0])
}

func (*fakeMachine) RestartNetworkedPods(context.Context, time.Time) error { return nil }

func (m *fakeMachine) CheckHealth(_ context.Context, url string) error {
	for _, pod := range kubernetesPods {
		if url == pod.healthURL && (system{m}.manifest(pod) == nil || m.crashes(pod)) {
			return errors.New(pod.name + " does not answer")
		}
	}
	return nil
}

// fakeEtcd is the cluster as the first member sees it. The methods that it lacks must not be called.
type fakeEtcd struct {
	etcdCluster
	machine *fakeMachine
	down    map[string]bool
	follows bool
	// failingProbes is how many of this member's next ones fail although it is well.
	failingProbes int
	writeErr      error
	size          int64
	// lastJoins is when the third member gets its vote.
	lastJoins time.Time
}

func (e *fakeEtcd) CheckWrite(context.Context) error { return e.writeErr }

func (e *fakeEtcd) Usage(context.Context) (etcd.Usage, error) { return etcd.Usage{Size: e.size}, nil }

func (e *fakeEtcd) CheckSelf(context.Context) error {
	if e.failingProbes--; e.failingProbes >= 0 || e.down[self] || len(e.machine.containers(etcdPod)) == 0 || e.machine.crashes(etcdPod) {
		return errors.New("etcd is not healthy")
	}
	return nil
}

func (e *fakeEtcd) Voters(ctx context.Context) (map[string]bool, error) {
	if err := e.CheckSelf(ctx); err != nil {
		return nil, err
	}
	if time.Now().Before(e.lastJoins) {
		return map[string]bool{self: true, other: !e.down[other]}, nil
	}
	return map[string]bool{self: true, other: !e.down[other], "prod-cp-2": true}, nil
}

func (e *fakeEtcd) CheckOthers(ctx context.Context) error {
	if e.down[other] {
		return errors.New(other + " is down")
	}
	return e.CheckSelf(ctx)
}

func (*fakeEtcd) Standing(context.Context) etcd.Standing { return etcd.NoAnswer }
func (e *fakeEtcd) Leads(context.Context) bool           { return !e.follows }

func (e *fakeEtcd) Abdicate(context.Context) error { return e.machine.note("abdicate") }

func (e *fakeEtcd) Snapshot(ctx context.Context, path string) error {
	if e.CheckSelf(ctx) != nil {
		return etcd.ErrNoQuorum
	}
	return errors.Join(e.machine.note("snapshot"), os.WriteFile(path, []byte("data"), 0o600))
}

// fakeStore has blobs, and the metadata of blobs and containers, by URL. A blob's content is its ETag.
type fakeStore struct {
	blobs    map[string][]byte
	metadata map[string]map[string]string
}

func (s fakeStore) Read(_ context.Context, url string) ([]byte, string, error) {
	content, exists := s.blobs[url]
	if !exists {
		return nil, "", azure.ErrNoBlob
	}
	return content, string(content), nil
}

func (s fakeStore) Write(_ context.Context, url string, content []byte, etag string) error {
	if etag != string(s.blobs[url]) {
		return azure.ErrChanged
	}
	s.blobs[url] = content
	return nil
}

func (s fakeStore) List(_ context.Context, containerURL string) (names []string, _ error) {
	for url := range s.blobs {
		if name, isInside := strings.CutPrefix(url, containerURL+"/"); isInside {
			names = append(names, name)
		}
	}
	return names, nil
}

func (s fakeStore) Upload(ctx context.Context, url string, file *os.File, metadata map[string]string) error {
	content, err := os.ReadFile(file.Name())
	return errors.Join(err, s.Write(ctx, url, content, ""), s.SetMetadata(ctx, url, metadata))
}

func (s fakeStore) Open(ctx context.Context, url string) (io.ReadCloser, map[string]string, error) {
	content, _, err := s.Read(ctx, url)
	return io.NopCloser(bytes.NewReader(content)), s.metadata[url], err
}

func (s fakeStore) Delete(_ context.Context, url string) error {
	delete(s.blobs, url)
	return nil
}

func (s fakeStore) Metadata(_ context.Context, url string) (map[string]string, error) {
	metadata := map[string]string{}
	maps.Copy(metadata, s.metadata[url])
	return metadata, nil
}

func (s fakeStore) SetMetadata(_ context.Context, url string, metadata map[string]string) error {
	s.metadata[url] = metadata
	return nil
}
