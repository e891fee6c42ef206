package preflight

import (
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"

	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// tokenReuse is short, since the provider does not say when a token expires. To ask it each time could run az each time.
const tokenReuse = time.Minute

type token struct {
	text     string
	received time.Time
}

// Client has a recent token, since an update can outlast one. Once the program has ended, it has the last.
func (c *Checker) Client() (client subscription.Client, err error) {
	client = subscription.Client{Endpoint: subscription.Endpoint, ID: c.Caller.SubscriptionId}
	if last := c.token.Load(); last == nil || time.Since(last.received) > tokenReuse {
		err = c.renewToken()
	}
	if last := c.token.Load(); last != nil && (err == nil || engine.HasEnded(err)) {
		client.Token, err = last.text, nil
	}
	return client, err
}

func (c *Checker) renewToken() error {
	granted, err := authorization.GetClientToken(c.Run, &authorization.GetClientTokenArgs{}, c.Options...)
	if err == nil {
		c.token.Store(&token{granted.Token, time.Now()})
	}
	return err
}

// KeepToken makes sure that the last token is a recent one.
func (c *Checker) KeepToken() {
	go func() {
		for ended := false; !ended; ended = engine.HasEnded(c.renewToken()) {
			time.Sleep(tokenReuse)
		}
	}()
}
