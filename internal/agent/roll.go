package agent

import (
	"context"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/layout"
	"github.com/lazuli-k8s/lazuli/internal/rollout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func roll(ctx context.Context, store azure.Store, rolloutURL string) error {
	var c cluster
	return runSteps(ctx,
		step{"connect to the API", c.connect},
		step{"roll out the pools", func(ctx context.Context) error {
			config, err := readConfig(layout.Config)
			if err != nil {
				return err
			}
			plan, err := azure.Fetch[nodeconfig.Rollout](ctx, store, rolloutURL)
			if err != nil {
				return err
			}
			fleet, err := azure.NewFleet(config, store.Credential)
			if err != nil {
				return err
			}
			return rollout.Roller{Fleet: fleet, Client: c.client, Nodes: c.nodes, Config: func(ctx context.Context, url string) (nodeconfig.Config, error) {
				return azure.Fetch[nodeconfig.Config](ctx, store, url)
			}}.Run(ctx, plan)
		}},
	)
}
