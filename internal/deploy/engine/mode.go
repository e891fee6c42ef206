// Package engine is all that Lazuli assumes of Pulumi beyond its stable API.
package engine

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type offlineKey struct{}

// MarkOffline returns the context for a run of the program that has no Azure to ask.
func MarkOffline(ctx context.Context) context.Context {
	return context.WithValue(ctx, offlineKey{}, true)
}

// IsOffline is true in lazuli plan, and in a user's test with mocks.
func IsOffline(ctx *pulumi.Context) bool {
	return ctx.RunningWithMocks() || ctx.Context().Value(offlineKey{}) != nil
}

// IsLive is false where there is no cluster to wait for or to call.
func IsLive(ctx *pulumi.Context) bool { return !ctx.DryRun() && !IsOffline(ctx) }
