package agent

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/host"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Every member runs kubeadm's init phases, and none runs "kubeadm join": each has the CAs, and the
// agent adds it to etcd, so joining needs no token and can resume at any point.
func kubeadmPhase(ctx context.Context, phase ...string) error {
	return host.Do(ctx, layout.BinDir+"/kubeadm", slices.Concat([]string{"init", "phase"}, phase, []string{"--config", layout.KubeadmConfig})...)
}

func (n node) writeKubeadmConfig(joinedPeers string) error {
	content, err := n.config.Kubeadm(n.machine, joinedPeers)
	if err != nil {
		return err
	}
	return host.WriteFile(layout.KubeadmConfig, content, 0o644)
}

// pullImages comes before any restart, so that a missing image costs no downtime.
func (n node) pullImages(ctx context.Context) error {
	if err := n.writeKubeadmConfig(""); err != nil {
		return err
	}
	return marks.Once("images", n.config.Cluster.KubernetesVersion, func() error {
		return retry.Patiently(ctx, 2*time.Minute, func() error {
			return host.Do(ctx, layout.BinDir+"/kubeadm", "config", "images", "pull", "--config", layout.KubeadmConfig)
		})
	})
}

func (n node) startAPIServer(ctx context.Context) error {
	return runStaticPods(ctx, func() error { return kubeadmPhase(ctx, "control-plane", "all") },
		staticPod{"kube-apiserver", localProbe(ctx, layout.APIPort, "/readyz")},
		staticPod{"kube-controller-manager", localProbe(ctx, 10257, "/healthz")},
		staticPod{"kube-scheduler", localProbe(ctx, 10259, "/livez")},
	)
}

func (n node) startCloudController(ctx context.Context) error {
	manifest, err := n.config.CloudController(n.machine)
	if err != nil {
		return err
	}
	pod := staticPod{"cloud-controller-manager", localProbe(ctx, 10258, "/healthz")}
	return runStaticPods(ctx, func() error { return host.WriteFile(pod.manifestPath(), manifest, 0o600) }, pod)
}

// staticPod has one name for its manifest, its container and its process.
type staticPod struct {
	name  string
	check func() error
}

func (p staticPod) manifestPath() string { return filepath.Join(layout.ManifestDir, p.name+".yaml") }

func (p staticPod) manifest() []byte {
	content, _ := os.ReadFile(p.manifestPath()) // One that is absent differs from any other.
	return content
}

func (p staticPod) logTail() string {
	logs, _ := filepath.Glob(fmt.Sprintf("/var/log/pods/kube-system_%[1]s-*/%[1]s/*.log", p.name)) // The pattern is well formed.
	var newest time.Time
	tail := "(it never started; see journalctl -u kubelet)"
	for _, path := range logs {
		info, statErr := os.Stat(path)
		if content, err := os.ReadFile(path); statErr == nil && err == nil && info.ModTime().After(newest) {
			newest, tail = info.ModTime(), host.Tail(string(content), 6, 1200)
		}
	}
	return tail
}

// runStaticPods has write put the pods' manifests in place, and waits until they run on them.
func runStaticPods(ctx context.Context, write func() error, pods ...staticPod) error {
	manifests, processes := map[string][]byte{}, map[string][]string{}
	for _, pod := range pods {
		manifests[pod.name], processes[pod.name] = pod.manifest(), host.Processes(pod.name)
	}
	if err := write(); err != nil {
		return err
	}
	for _, pod := range pods {
		changed := !bytes.Equal(manifests[pod.name], pod.manifest())
		err := retry.Poll(ctx, 4*time.Minute, func() error {
			// The old process would pass the check in place of the new one.
			if changed && slices.ContainsFunc(processes[pod.name], host.Exists) {
				return fmt.Errorf("the previous %s is still running", pod.name)
			}
			return pod.check()
		})
		if err != nil {
			return fmt.Errorf("%w\nend of the log of %s:\n%s", err, pod.name, pod.logTail())
		}
	}
	return nil
}

// The controllers' certificates are self-signed, and a health check on loopback sends no secret.
var loopbackClient = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}

func localProbe(ctx context.Context, port int, path string) func() error {
	return func() error {
		return checkHealth(ctx, loopbackClient, fmt.Sprintf("https://127.0.0.1:%d%s", port, path))
	}
}
