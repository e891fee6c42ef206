package subscription

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// Permissions are the deployer's in one scope, with an entry for each of its roles.
type Permissions []rolePermissions

type rolePermissions struct{ Actions, NotActions []string }

// Permissions reads those in the whole subscription.
func (c Client) Permissions(ctx context.Context) (Permissions, error) {
	return list[rolePermissions](ctx, c, "/providers/Microsoft.Authorization/permissions?api-version=2022-04-01")
}

// Allow reports whether some role has the action. What one role leaves out, another may have.
func (p Permissions) Allow(action string) bool {
	matches := func(pattern string) bool {
		return regexp.MustCompile("(?i)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(action)
	}
	return slices.ContainsFunc(p, func(role rolePermissions) bool {
		return slices.ContainsFunc(role.Actions, matches) && !slices.ContainsFunc(role.NotActions, matches)
	})
}
