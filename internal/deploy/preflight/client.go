package preflight

import (
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"

	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// Client asks the provider for a token each time, since an update can outlast one. Once the program has ended, it has the
// last.
func (c *Checker) Client() (subscription.Client, error) {
	client := subscription.Client{Endpoint: subscription.Endpoint, ID: c.Caller.SubscriptionId}
	err := c.renewToken()
	if token := c.token.Load(); token != nil && (err == nil || engine.HasEnded(err)) {
		client.Token, err = *token, nil
	}
	return client, err
}

func (c *Checker) renewToken() error {
	granted, err := authorization.GetClientToken(c.Run, &authorization.GetClientTokenArgs{}, c.Options...)
	if err == nil {
		c.token.Store(&granted.Token)
	}
	return err
}

// KeepToken makes sure that the last token is a recent one.
func (c *Checker) KeepToken() {
	go func() {
		for ended := false; !ended; ended = engine.HasEnded(c.renewToken()) {
			time.Sleep(time.Minute)
		}
	}()
}
