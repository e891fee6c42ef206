package agent

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
)

// podTokens renews those on this node when a member asks. A kubelet keeps each for up to a day, but none over a restart.
type podTokens struct{ restarted time.Time }

func (p *podTokens) renew(ctx context.Context, s system, client kubernetes.Interface, own *corev1.Node) error {
	keyID := kube.AwaitedTokenKey(own)
	if keyID == "" {
		return nil
	}
	stale, err := pki.FindOtherTokens(s.Path("/var/lib/kubelet/pods"), keyID)
	switch {
	case err != nil:
		return err
	case len(stale) == 0:
		return kube.ConfirmTokenKey(ctx, client, own.Name, keyID)
	case time.Since(p.restarted) < 3*time.Minute:
		return fmt.Errorf("the kubelet has not renewed %s yet", stale[0])
	}
	p.restarted = time.Now()
	return s.Restart(ctx, "kubelet")
}
