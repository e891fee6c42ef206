package preflight

import (
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"

	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// tokenReuse is short, since the provider does not say when a token expires. To ask it each time could run az each time.
const tokenReuse = time.Minute

type token struct {
	text     string
	received time.Time
}

// Client has a recent token, since an update can outlast one.
func (c *Checker) Client() (subscription.Client, error) {
	client, last := subscription.Client{Endpoint: subscription.Endpoint, ID: c.Caller.SubscriptionId}, c.token.Load()
	if last == nil || time.Since(last.received) > tokenReuse {
		granted, err := authorization.GetClientToken(c.Run, &authorization.GetClientTokenArgs{}, c.Options...)
		if err != nil {
			return client, err
		}
		last = &token{granted.Token, time.Now()}
		c.token.Store(last)
	}
	client.Token = last.text
	return client, nil
}
