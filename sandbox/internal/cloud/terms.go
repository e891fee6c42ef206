package cloud

import (
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
)

// Terms are what the subscription allows. Without any, it is an old one with ample quota, and the deployer owns it.
type Terms struct {
	// IsNew gives it a new subscription's quotas, and closes West Europe to it.
	IsNew bool `json:"isNew"`
	// Quotas are limits on cores by their names in the list of usages. They outrank those of IsNew.
	Quotas map[string]int `json:"quotas"`
	// RequiredTag is the name of one that a policy wants on all that takes tags, resource groups apart.
	RequiredTag string `json:"requiredTag"`
	// Deployer is its role.
	Deployer DeployerRole `json:"deployer"`
}

// DeployerRole says what the deployer may do with roles.
type DeployerRole string

// The kinds of [DeployerRole]. GroupOwner is a Contributor who also owns every resource group.
const (
	Owner       DeployerRole = "owner"
	GroupOwner  DeployerRole = "group-owner"
	Contributor DeployerRole = "contributor"
)

// SetTerms replaces those in force. What exists stays.
func (c *Cloud) SetTerms(terms Terms) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.terms = terms
}

// checkTerms is for every call, under the path that it was made with.
func (c *Cloud) checkTerms(request call) error {
	scope := request.id
	if request.method == http.MethodDelete && strings.EqualFold(request.resourceType, roleDefinitionType) {
		scope = subscription // Azure gives a definition an ID there, and the real provider deletes by that.
	}
	if request.caller.owner && slices.ContainsFunc(c.withheldActions(scope), func(pattern string) bool {
		return matchesAction(pattern, request.action())
	}) {
		return forbidden(request.caller, request.action(), scope)
	}
	kind := kindOf(request.resourceType)
	tags, hasTags := request.body["tags"].(document)
	if kind == nil || kind.global || kind.name == nil || kind.resourceType == groupType ||
		(request.method != http.MethodPut && (request.method != http.MethodPatch || !hasTags)) {
		return nil
	}
	if c.terms.IsNew && strings.EqualFold(strings.ReplaceAll(text(request.body, "location"), " ", ""), "westeurope") {
		return refuse(http.StatusForbidden, "RequestDisallowedByAzure",
			"Resource '%s' was disallowed by Azure: The selected region is currently not accepting new customers.",
			lastSegment(request.id))
	}
	for name := range tags {
		if strings.EqualFold(name, c.terms.RequiredTag) {
			return nil
		}
	}
	if c.terms.RequiredTag == "" {
		return nil
	}
	return refuse(http.StatusForbidden, "RequestDisallowedByPolicy",
		"Resource '%s' was disallowed by policy: it lacks the tag '%s'.", lastSegment(request.id), c.terms.RequiredTag)
}

// withheldActions are the patterns of what the deployer may not do in a scope.
func (c *Cloud) withheldActions(scope string) []string {
	if c.terms.Deployer == Contributor || (c.terms.Deployer == GroupOwner && groupID(scope) == "") {
		return []string{"Microsoft.Authorization/*/Delete", "Microsoft.Authorization/*/Write"}
	}
	return nil
}

// listPermissions has an entry for each of the deployer's roles in a scope.
func (c *Cloud) listPermissions(request call) (reply, error) {
	if !request.caller.owner {
		return reply{}, unsupported("the permissions of others than the deployer")
	}
	var list armauthorization.PermissionGetResult
	for _, scope := range []string{subscription, request.id} {
		entry := &armauthorization.Permission{Actions: []*string{new("*")}}
		for _, pattern := range c.withheldActions(scope) {
			entry.NotActions = append(entry.NotActions, &pattern)
		}
		list.Value = append(list.Value, entry)
	}
	return reply{status: http.StatusOK, body: list}, nil
}
