package agent

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/rollout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func roll(ctx context.Context, deps dependencies, rolloutURL string) error {
	c := cluster{dependencies: deps}
	return runSteps(ctx,
		step{"connect to the API", c.connect},
		step{"roll out the pools", func(ctx context.Context) error {
			defer reportProgress(ctx, deps.store, c.config, bootscript.Roll)()
			plan, err := azure.Fetch[nodeconfig.Rollout](ctx, deps.store, rolloutURL)
			if errors.Is(err, azure.ErrNoBlob) {
				return fmt.Errorf("%w; run pulumi up --refresh", err)
			} else if err != nil {
				return err
			}
			fleet, err := azure.NewFleet(c.config, deps.credential)
			if err != nil {
				return err
			}
			roller := rollout.Roller{
				Fleet:   fleet,
				Client:  c.client,
				Nodes:   c.nodes,
				Records: setRecords(c.client, deps.store, c.config),
				Network: c.config.Cluster.PodNetwork,
				Config: func(ctx context.Context, url string) (nodeconfig.Config, error) {
					return azure.Fetch[nodeconfig.Config](ctx, deps.store, url)
				},
			}
			return c.inTurn(ctx, "lazuli-roll-"+plan.Owner, func(ctx context.Context) error {
				return kube.WithoutAutoscaler(ctx, c.client, func() error { return roller.Run(ctx, plan) })
			})
		}},
		step{"wait for the pods' traffic to leave the tunnel", c.awaitReturnToRoutes},
		step{"wait for the restored pods' volumes", func(ctx context.Context) error {
			defer reportProgress(ctx, deps.store, c.config, bootscript.Roll)()
			return c.awaitRestoredVolumes(ctx)
		}},
	)
}

func setRecords(client kubernetes.Interface, store rollout.Blobs, config nodeconfig.Config) rollout.Records {
	return rollout.Records{Copies: kube.SetRecords{Client: client}, Store: store, ContainerURL: config.ControlPlane.RecordsURL}
}
