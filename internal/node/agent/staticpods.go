package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// Every member runs kubeadm's init phases, and none runs "kubeadm join": each has the CAs, and the
// agent adds it to etcd, so joining needs no token and can resume at any point.
func (s system) kubeadmPhase(ctx context.Context, phase ...string) error {
	return s.Do(ctx, layout.BinDir+"/kubeadm",
		slices.Concat([]string{"init", "phase"}, phase, []string{"--config", layout.KubeadmConfig})...)
}

func (n node) writeKubeadmConfig(joinedPeers string) error {
	content, err := render.Kubeadm(n.config, n.machine, joinedPeers)
	if err != nil {
		return err
	}
	return host.WriteFile(n.Path(layout.KubeadmConfig), content, 0o644)
}

var (
	apiServer         = staticPod{name: "kube-apiserver", healthURL: localURL(layout.APIPort, "/readyz")}
	controllerManager = staticPod{name: "kube-controller-manager", healthURL: localURL(10257, "/healthz")}
	scheduler         = staticPod{name: "kube-scheduler", healthURL: localURL(10259, "/livez")}
	cloudController   = staticPod{name: "cloud-controller-manager", healthURL: localURL(10258, "/healthz")}

	kubernetesPods = []staticPod{apiServer, controllerManager, scheduler, cloudController}
)

func (s system) startAPIServer(ctx context.Context) error {
	return s.runStaticPods(ctx, func() error { return s.kubeadmPhase(ctx, "control-plane", "all") }, apiServer,
		controllerManager, scheduler)
}

// stopControlPlane leaves the member down until it is converged again. etcd goes last, so that the API server ends in
// good order.
func (s system) stopControlPlane(ctx context.Context) error {
	if err := errors.Join(os.RemoveAll(s.Path(stoppedAPIManifest)),
		s.stopStaticPods(ctx, kubernetesPods...)); err != nil {
		return err
	}
	return s.stopStaticPods(ctx, etcdPod)
}

func (n node) startCloudController(ctx context.Context) error {
	manifest, err := render.CloudController(n.config, n.machine)
	if err != nil {
		return err
	}
	return n.runStaticPods(ctx, func() error {
		return host.WriteFile(n.manifestPath(cloudController), manifest, 0o600)
	}, cloudController)
}

// staticPod has one name for its manifest, its container and its component label.
type staticPod struct {
	name, healthURL string
	// check, if set, takes the place of healthURL.
	check func(context.Context) error
	// ranOnFormerConfig makes repeated crashes final, also if the agent stopped the pod before it wrote the new manifest.
	ranOnFormerConfig bool
}

func localURL(port int, path string) string { return fmt.Sprintf("https://127.0.0.1:%d%s", port, path) }

func (s system) checkPod(ctx context.Context, p staticPod) error {
	if p.check != nil {
		return p.check(ctx)
	}
	return s.CheckHealth(ctx, p.healthURL)
}

func (p staticPod) manifestFile() string { return layout.ManifestDir + "/" + p.name + ".yaml" }

func (s system) manifestPath(p staticPod) string { return s.Path(p.manifestFile()) }

func (s system) manifest(p staticPod) []byte {
	content, _ := os.ReadFile(s.manifestPath(p)) // One that is absent differs from any other.
	return content
}

// stopStaticPods removes the pods' manifests, and waits until the kubelet has ended them. Only an apply brings them back.
func (s system) stopStaticPods(ctx context.Context, pods ...staticPod) error {
	if err := s.forgetInstalled(); err != nil {
		return err
	}
	for _, pod := range pods {
		if err := os.RemoveAll(s.manifestPath(pod)); err != nil {
			return err
		}
	}
	return retry.Poll(ctx, 2*time.Minute, func() error {
		for _, pod := range pods {
			if err := s.checkStopped(ctx, pod); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s system) checkStopped(ctx context.Context, pod staticPod) error {
	containers, err := s.StaticContainers(ctx, pod.name)
	if len(containers) > 0 {
		return fmt.Errorf("%s is still running", pod.name)
	}
	return err
}

// runStaticPods has write put the pods' manifests in place, and waits until they run on them.
func (s system) runStaticPods(ctx context.Context, write func() error, pods ...staticPod) error {
	before := make([]podState, len(pods))
	for i, pod := range pods {
		containers, err := s.StaticContainers(ctx, pod.name)
		if err != nil {
			return err
		}
		before[i] = podState{s.manifest(pod), containers, s.podLogs(pod)}
	}
	if err := write(); err != nil {
		return err
	}
	for i, pod := range pods {
		if err := s.awaitPod(ctx, pod, before[i]); err != nil {
			return fmt.Errorf("%w\nfrom the log of %s:\n%s", err, pod.name, s.logExcerpt(pod))
		}
	}
	return nil
}

type podState struct {
	manifest         []byte
	containers, logs []string
}

func (s system) awaitPod(ctx context.Context, p staticPod, before podState) error {
	const startsToGiveUp = 3
	replaced, starts := len(before.containers) > 0 && !bytes.Equal(before.manifest, s.manifest(p)), map[string]bool{}
	return retry.Poll(ctx, 4*time.Minute, func() error {
		if replaced {
			// The old container would pass the check in place of the new one.
			running, err := s.StaticContainers(ctx, p.name)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(running, func(id string) bool { return slices.Contains(before.containers, id) }) {
				return fmt.Errorf("the previous %s is still running", p.name)
			}
		}
		for _, log := range s.podLogs(p) {
			if !slices.Contains(before.logs, log) {
				starts[log] = true
			}
		}
		err := s.checkPod(ctx, p)
		// On a new machine it may be waiting for something. Here it ran until it was changed.
		if err != nil && (replaced || p.ranOnFormerConfig) && len(starts) >= startsToGiveUp {
			return retry.Stop(fmt.Errorf("%s keeps crashing", p.name))
		}
		return err
	})
}
