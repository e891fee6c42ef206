package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/internal/host"
	"github.com/lazuli-k8s/lazuli/internal/nodeconfig"
	"github.com/lazuli-k8s/lazuli/internal/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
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
	err = marks().Once("service-"+service, digest.Of(program), func() error {
		if err := system.Enable(ctx, service); err != nil || n.dormant {
			return err
		}
		return system.Restart(ctx, service)
	})
	if err == nil && !n.dormant {
		err = system.Start(ctx, service)
	}
	return withLog(ctx, err, service)
}

func withLog(ctx context.Context, err error, service string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nend of the log of %s:\n%s", err, service, host.Tail(system.Log(ctx, service), 10, 1200))
}

func (n node) startContainerd(ctx context.Context) error {
	return errors.Join(
		n.ensureService(ctx, "systemd-modules-load", ""),
		n.ensureService(ctx, "systemd-sysctl", ""),
		n.ensureService(ctx, "containerd", fmt.Sprint(n.config.Software.Containerd)),
	)
}

var kubeletHealth = "http://127.0.0.1:10248/healthz"

func (n node) startKubelet(ctx context.Context) error {
	if err := n.ensureService(ctx, "kubelet", fmt.Sprint(n.config.Software.Kubelet)); err != nil || n.dormant {
		return err
	}
	err := retry.Poll(ctx, 2*time.Minute, func() error { return checkHealth(ctx, http.DefaultClient, kubeletHealth) })
	return withLog(ctx, err, "kubelet")
}

// startKubeProxy is for Windows. On Linux it is a pod.
func (n node) startKubeProxy(ctx context.Context) error {
	return n.ensureService(ctx, "kube-proxy", fmt.Sprint(n.config.Software.KubeProxy))
}

func (n node) startService(ctx context.Context) error {
	config, err := nodeconfig.Encode(n.config)
	if err != nil {
		return err
	}
	return n.ensureService(ctx, "lazuli-node", string(config))
}

func checkHealth(ctx context.Context, client *http.Client, url string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}
