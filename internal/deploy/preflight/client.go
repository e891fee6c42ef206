package preflight

import (
	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"

	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// Client is the same for every caller, so that they share its token.
func (c *Checker) Client() (subscription.Client, error) { return c.client() }

func (c *Checker) connect() (subscription.Client, error) {
	return subscription.Connect(c.Caller.SubscriptionId, func() (string, error) {
		granted, err := authorization.GetClientToken(c.Run, &authorization.GetClientTokenArgs{}, c.Options...)
		if err != nil {
			return "", err
		}
		return granted.Token, nil
	}, nil)
}
