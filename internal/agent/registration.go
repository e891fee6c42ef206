package agent

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/host"
	"github.com/lazuli-k8s/lazuli/internal/layout"
)

// isAstray reports whether this machine's Node is missing, or has another pod range than the machine.
// That follows a restore, and the cloud controller's deleting the Node of the VM that this one replaced.
func isAstray(own *corev1.Node) bool {
	if own == nil {
		return true
	}
	network, err := os.ReadFile(system.Path(layout.CNIConfig))
	return err == nil && own.Spec.PodCIDR != "" && !bytes.Contains(network, []byte(strconv.Quote(own.Spec.PodCIDR)))
}

// registration mends that. A kubelet registers, and containerd takes a pod range, only when they start.
// On Windows the range is taken up before kube-proxy starts.
type registration struct{ astraySince time.Time }

func (r *registration) mend(ctx context.Context, astray bool) error {
	const patience = 25 * time.Second
	switch {
	case !astray:
		r.astraySince = time.Time{}
	case r.astraySince.IsZero():
		r.astraySince = time.Now()
	case time.Since(r.astraySince) > patience:
		r.astraySince = time.Time{}
		slog.Warn("registering again")
		err := os.RemoveAll(system.Path(layout.CNIConfig))
		if host.Exists("/sys/class/net/" + layout.PodBridge) {
			err = errors.Join(err, host.Do(ctx, "ip", "link", "delete", layout.PodBridge))
		}
		rangeTaker := "containerd"
		if runtime.GOOS == "windows" {
			rangeTaker = "kube-proxy"
		}
		return errors.Join(err, system.Restart(ctx, rangeTaker), system.Restart(ctx, "kubelet"))
	}
	return nil
}
