package agent

import (
	"context"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

func (c *cluster) switchWorkloadIdentity(ctx context.Context) error {
	policies := kube.PodIdentity{Client: c.client, APIVersion: render.MutatingPolicyAPI(c.config)}
	return retry.Patiently(ctx, time.Minute, func() error {
		if c.config.ControlPlane.WorkloadIdentity {
			return policies.Enable(ctx, c.config.Azure.TenantID)
		}
		return policies.Disable(ctx)
	})
}
