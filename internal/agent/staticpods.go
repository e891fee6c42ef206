package agent

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/host"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Every member runs kubeadm's init phases, and none runs "kubeadm join": each has the CAs, and the
// agent adds it to etcd, so joining needs no token and can resume at any point.
func kubeadmPhase(ctx context.Context, phase ...string) error {
	return host.Do(ctx, layout.BinDir+"/kubeadm", slices.Concat([]string{"init", "phase"}, phase, []string{"--config", layout.KubeadmConfig})...)
}

func (n node) writeKubeadmConfig(joinedPeers string) error {
	content, err := render.Kubeadm(n.config, n.machine, joinedPeers)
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
	return marks().Once("images", n.config.Cluster.KubernetesVersion+n.config.ControlPlane.EtcdTag, func() error {
		return retry.Patiently(ctx, 2*time.Minute, func() error {
			return host.Do(ctx, layout.BinDir+"/kubeadm", "config", "images", "pull", "--config", layout.KubeadmConfig)
		})
	})
}

var (
	apiServer         = staticPod{"kube-apiserver", localProbe(layout.APIPort, "/readyz")}
	controllerManager = staticPod{"kube-controller-manager", localProbe(10257, "/healthz")}
	scheduler         = staticPod{"kube-scheduler", localProbe(10259, "/livez")}
	cloudController   = staticPod{"cloud-controller-manager", localProbe(10258, "/healthz")}

	kubernetesPods = []staticPod{apiServer, controllerManager, scheduler, cloudController}
)

func startAPIServer(ctx context.Context) error {
	return runStaticPods(ctx, func() error { return kubeadmPhase(ctx, "control-plane", "all") }, apiServer, controllerManager, scheduler)
}

// stopControlPlane leaves the member down until it is converged again. etcd goes last, so that the API server ends in good order.
func stopControlPlane(ctx context.Context) error {
	if err := errors.Join(os.RemoveAll(parkedAPIServer), stopStaticPods(ctx, kubernetesPods...)); err != nil {
		return err
	}
	return stopStaticPods(ctx, etcdPod)
}

func (n node) startCloudController(ctx context.Context) error {
	manifest, err := render.CloudController(n.config, n.machine)
	if err != nil {
		return err
	}
	return runStaticPods(ctx, func() error { return host.WriteFile(cloudController.manifestPath(), manifest, 0o600) }, cloudController)
}

// staticPod has one name for its manifest, its container and its process.
type staticPod struct {
	name  string
	check func(context.Context) error
}

func (p staticPod) manifestPath() string { return filepath.Join(layout.ManifestDir, p.name+".yaml") }

func (p staticPod) manifest() []byte {
	content, _ := os.ReadFile(p.manifestPath()) // One that is absent differs from any other.
	return content
}

// logs has a file for each of the pod's latest starts.
func (p staticPod) logs() []string {
	paths, _ := filepath.Glob(fmt.Sprintf("/var/log/pods/kube-system_%[1]s-*/%[1]s/*.log", p.name)) // The pattern is well formed.
	return paths
}

func (p staticPod) newestLog() (newest string) {
	var written time.Time
	for _, path := range p.logs() {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 && info.ModTime().After(written) {
			newest, written = path, info.ModTime()
		}
	}
	return newest
}

func (p staticPod) logTail() string {
	content, err := os.ReadFile(p.newestLog())
	if err != nil {
		return "(it never started; see journalctl -u kubelet)"
	}
	return host.Tail(string(content), 6, 1200)
}

// stopStaticPods removes the pods' manifests, and waits until the kubelet has ended them.
func stopStaticPods(ctx context.Context, pods ...staticPod) error {
	for _, pod := range pods {
		if err := os.RemoveAll(pod.manifestPath()); err != nil {
			return err
		}
	}
	return retry.Poll(ctx, 2*time.Minute, func() error {
		for _, pod := range pods {
			if len(host.Processes(pod.name)) > 0 {
				return fmt.Errorf("%s is still running", pod.name)
			}
		}
		return nil
	})
}

// runStaticPods has write put the pods' manifests in place, and waits until they run on them.
func runStaticPods(ctx context.Context, write func() error, pods ...staticPod) error {
	before := make([]podState, len(pods))
	for i, pod := range pods {
		before[i] = podState{pod.manifest(), host.Processes(pod.name), pod.logs()}
	}
	if err := write(); err != nil {
		return err
	}
	for i, pod := range pods {
		if err := pod.await(ctx, before[i]); err != nil {
			return fmt.Errorf("%w\nend of the log of %s:\n%s", err, pod.name, pod.logTail())
		}
	}
	return nil
}

type podState struct {
	manifest        []byte
	processes, logs []string
}

func (p staticPod) await(ctx context.Context, before podState) error {
	const startsToGiveUp = 3
	replaced, starts := len(before.processes) > 0 && !bytes.Equal(before.manifest, p.manifest()), map[string]bool{}
	return retry.Poll(ctx, 4*time.Minute, func() error {
		// The old process would pass the check in place of the new one.
		if replaced && slices.ContainsFunc(before.processes, host.Exists) {
			return fmt.Errorf("the previous %s is still running", p.name)
		}
		for _, log := range p.logs() {
			if !slices.Contains(before.logs, log) {
				starts[log] = true
			}
		}
		err := p.check(ctx)
		// On a new machine it may be waiting for something. Here it ran until it was changed.
		if err != nil && replaced && len(starts) >= startsToGiveUp {
			return retry.Stop(fmt.Errorf("%s keeps crashing", p.name))
		}
		return err
	})
}

// The controllers' certificates are self-signed, and a health check on loopback sends no secret.
var loopbackClient = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}

func localProbe(port int, path string) func(context.Context) error {
	return func(ctx context.Context) error {
		return checkHealth(ctx, loopbackClient, fmt.Sprintf("https://127.0.0.1:%d%s", port, path))
	}
}
