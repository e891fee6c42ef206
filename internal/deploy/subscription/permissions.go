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

// Permissions reads those in a resource group. For "", and for a group that does not exist yet, they are those in the
// whole subscription.
func (c Client) Permissions(ctx context.Context, group string) (Permissions, error) {
	const path = "/providers/Microsoft.Authorization/permissions?api-version=2022-04-01"
	if group != "" {
		if found, err := list[rolePermissions](ctx, c, "/resourceGroups/"+group+path); !isNotFound(err) {
			return found, err
		}
	}
	return list[rolePermissions](ctx, c, path)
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
