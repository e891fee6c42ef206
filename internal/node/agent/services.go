package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// ensureService has a service running, and restarts it if its files or its program have changed.
// A service that has no files is not one of this system's.
func (n node) ensureService(ctx context.Context, service, program string) error {
	files, err := render.Files(n.config, n.machine)
	files = slices.DeleteFunc(files, func(file render.File) bool { return file.Service != service })
	if err != nil || len(files) == 0 {
		return err
	}
	for _, file := range files {
		program += digest.Of(file.Content)
	}
	err = n.marks().Once("service-"+service, digest.Of(program), func() error {
		if err := n.Enable(ctx, service); err != nil || n.awaitsReboot {
			return err
		}
		return n.Restart(ctx, service)
	})
	if err == nil && !n.awaitsReboot {
		err = n.Start(ctx, service)
	}
	return n.withLog(ctx, err, service)
}

func (s system) withLog(ctx context.Context, err error, service string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nend of the log of %s:\n%s", err, service, host.Tail(s.Log(ctx, service), 10, 1200))
}

func (n node) startContainerd(ctx context.Context) error {
	return errors.Join(
		n.ensureService(ctx, "systemd-modules-load", ""),
		n.ensureService(ctx, "systemd-sysctl", ""),
		n.ensureService(ctx, "containerd", downloadMark(n.config.Software.Containerd)),
	)
}

func (s system) sysctlPath(name string) string {
	return s.Path("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
}

// checkSysctls is needed because systemd passes over a name that the kernel lacks.
func (n node) checkSysctls(context.Context) (err error) {
	for name := range n.config.Pool.Sysctls {
		if !host.Exists(n.sysctlPath(name)) {
			err = errors.Join(err, fmt.Errorf("the kernel has no setting %s; correct the pool's sysctls", name))
		}
	}
	return err
}

func (n node) startKubelet(ctx context.Context) error {
	if err := n.ensureService(ctx, "kubelet", downloadMark(n.config.Software.Kubelet)); err != nil || n.awaitsReboot {
		return err
	}
	err := retry.Poll(ctx, 2*time.Minute, func() error { return n.CheckHealth(ctx, "http://127.0.0.1:10248/healthz") })
	return n.withLog(ctx, err, "kubelet")
}

// startKubeProxy is for Windows. On Linux it is a pod.
func (n node) startKubeProxy(ctx context.Context) error {
	return n.ensureService(ctx, "kube-proxy", downloadMark(n.config.Software.KubeProxy))
}

func (n node) startService(ctx context.Context) error {
	config, err := nodeconfig.Encode(n.config)
	if err != nil {
		return err
	}
	return n.ensureService(ctx, agentService, string(config))
}
