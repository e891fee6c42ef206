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

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
)

// needsRegistering reports whether this machine's Node is missing, or has another pod range than the machine.
// That follows a restore, and the cloud controller's deleting the Node of the VM that this one replaced.
func (s system) needsRegistering(own *corev1.Node) bool {
	if own == nil {
		return true
	}
	network, err := os.ReadFile(s.Path(layout.CNIConfig))
	return err == nil && own.Spec.PodCIDR != "" && !bytes.Contains(network, []byte(strconv.Quote(own.Spec.PodCIDR)))
}

// registration mends that. A kubelet registers, and containerd takes a pod range, only when they start.
// On Windows the range is taken up before kube-proxy starts.
type registration struct{ neededSince time.Time }

func (r *registration) mend(ctx context.Context, s system, needed bool) error {
	const patience = 25 * time.Second
	switch {
	case !needed:
		r.neededSince = time.Time{}
	case r.neededSince.IsZero():
		r.neededSince = time.Now()
	case time.Since(r.neededSince) > patience:
		r.neededSince = time.Time{}
		slog.Warn("registering again")
		err := os.RemoveAll(s.Path(layout.CNIConfig))
		if !host.Exists(s.Path("/sys/class/net/" + layout.PodBridge)) {
			return errors.Join(err, s.takePodRange(ctx))
		}
		err = errors.Join(err, s.Do(ctx, "ip", "link", "delete", layout.PodBridge))
		// The pods that were on that bridge would run on, with no network.
		cutOff := time.Now()
		return errors.Join(err, s.takePodRange(ctx), s.RestartNetworkedPods(ctx, cutOff))
	}
	return nil
}

// takePodRange has the CNI config written anew.
func (s system) takePodRange(ctx context.Context) error {
	rangeTaker := "containerd"
	if runtime.GOOS == "windows" {
		rangeTaker = "kube-proxy"
	}
	return errors.Join(s.Restart(ctx, rangeTaker), s.Restart(ctx, "kubelet"))
}
