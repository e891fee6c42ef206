package cloud

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
)

const roleDefinitionType = "Microsoft.Authorization/roleDefinitions"

// principal is a managed identity or the deployer, who owns the subscription.
type principal struct {
	id    string
	owner bool
	// subnetID is that of the machine whose token it is.
	subnetID string
}

// DeployerID is the object ID of whoever runs Pulumi.
const DeployerID = "de910e40-0000-4000-8000-000000000001"

type deployerKey struct{}

// AsDeployer marks a request that came through the sandbox's own socket.
func AsDeployer(r *http.Request) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), deployerKey{}, true))
}

type grant struct {
	principal principal
	audience  string
	expires   time.Time
}

var (
	managementAudiences = []string{"https://management.azure.com", "https://management.core.windows.net"}
	storageAudiences    = []string{"https://storage.azure.com"}
)

func (c *Cloud) issueToken(to principal, audience string) (string, time.Time) {
	token, expires := rand.Text(), time.Now().Add(24*time.Hour)
	c.tokens[token] = grant{to, strings.TrimRight(audience, "/"), expires}
	return token, expires
}

var deployer = principal{id: DeployerID, owner: true}

// DeployerToken is for calling Resource Manager from outside the sandbox's socket. Like Entra ID's, it is a JWT that says
// when it expires. Each is a new sign-in, with a credential of that age.
func (c *Cloud) DeployerToken(credentialAge time.Duration) (string, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if lifetime := c.outage.SignInAfter; lifetime > 0 && credentialAge > lifetime {
		return "", errors.New("AADSTS700024: Client assertion is not within its valid time range")
	}
	expires := time.Now().Add(75 * time.Minute)
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		Subject:   DeployerID,
		ExpiresAt: jwt.NewNumericDate(expires),
	}).SignedString([]byte(rand.Text()))
	c.tokens[token] = grant{deployer, managementAudiences[0], expires}
	return token, err
}

func (c *Cloud) authenticate(r *http.Request, audiences []string) (principal, error) {
	if r.Context().Value(deployerKey{}) != nil {
		return deployer, nil
	}
	granted, known := c.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if !known || time.Now().After(granted.expires) || !slices.Contains(audiences, granted.audience) {
		return principal{}, refuse(http.StatusUnauthorized, "InvalidAuthenticationToken",
			"The access token is missing, expired or for another audience.")
	}
	return granted.principal, nil
}

type permissions struct{ actions, dataActions []string }

const (
	containerActions = "Microsoft.Storage/storageAccounts/blobServices/containers/"
	blobActions      = containerActions + "blobs/"
)

var builtInRoles = map[string]permissions{
	"acdd72a7-3385-48ef-bd42-f606fba81ae7": {actions: []string{"*/read"}}, // Reader
	"2a2b9908-6ea1-4ae2-8e65-a410df84e7d1": { // Storage Blob Data Reader
		actions:     []string{containerActions + "read"},
		dataActions: []string{blobActions + "read"},
	},
	"ba92f5b4-2d11-453d-a403-e96b0029c9fe": { // Storage Blob Data Contributor
		actions:     []string{containerActions + "read", containerActions + "write", containerActions + "delete"},
		dataActions: []string{blobActions + "read", blobActions + "write", blobActions + "delete"},
	},
	"7f951dda-4ed3-4680-a7ca-43fe172d538d": {actions: []string{pullAction}}, // AcrPull
	"f1a07417-d97a-45cb-824c-7a7467783830": {actions: []string{ // Managed Identity Operator
		"Microsoft.ManagedIdentity/userAssignedIdentities/*/read",
		"Microsoft.ManagedIdentity/userAssignedIdentities/*/assign/action",
	}},
}

func (c *Cloud) role(definitionID string) (granted permissions, assignableIn []string, exists bool) {
	guid := strings.ToLower(lastSegment(definitionID))
	if builtIn, ok := builtInRoles[guid]; ok {
		return builtIn, []string{subscription}, true
	}
	custom := get[armauthorization.RoleDefinition](c, new(subscription+"/providers/"+roleDefinitionType+"/"+guid))
	if custom == nil {
		return granted, nil, false
	}
	for _, entry := range custom.Properties.Permissions {
		granted.actions = append(granted.actions, values(entry.Actions...)...)
		granted.dataActions = append(granted.dataActions, values(entry.DataActions...)...)
	}
	return granted, values(custom.Properties.AssignableScopes...), true
}

func (c *Cloud) authorize(caller principal, action, scope string) error {
	isData := strings.HasPrefix(action, blobActions)
	if caller.owner && !isData {
		return nil
	}
	for _, assignment := range all[armauthorization.RoleAssignment](c, subscription) {
		given := assignment.Properties
		if *given.PrincipalID != caller.id || !isWithin(scope, *given.Scope) ||
			time.Since(c.find(*assignment.ID).created) < c.RoleDelay {
			continue
		}
		granted, _, _ := c.role(*given.RoleDefinitionID)
		patterns := granted.actions
		if isData {
			patterns = granted.dataActions
		}
		if slices.ContainsFunc(patterns, func(pattern string) bool { return matchesAction(pattern, action) }) {
			return nil
		}
	}
	return forbidden(caller, action, scope)
}

func forbidden(caller principal, action, scope string) error {
	return refuse(http.StatusForbidden, "AuthorizationFailed",
		"The client '%s' does not have authorization to perform action '%s' over scope '%s'.", caller.id, action, scope)
}

// matchesAction lets a star stand for anything, and a starred segment for none.
func matchesAction(pattern, action string) bool {
	expression := strings.NewReplacer(`/\*/`, `/(.*/)?`, `\*`, `.*`).Replace(regexp.QuoteMeta(pattern))
	return regexp.MustCompile("(?i)^" + expression + "$").MatchString(action)
}

func defineAccess() {
	guid := regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	define("Microsoft.ManagedIdentity/userAssignedIdentities", rules[armmsi.Identity]{
		name: regexp.MustCompile(`^[a-zA-Z0-9][\w-]{2,127}$`),
		admit: func(_ *change, old, identity *armmsi.Identity) error {
			identity.Properties = &armmsi.UserAssignedIdentityProperties{
				ClientID:    new(uuid.NewString()),
				PrincipalID: new(uuid.NewString()),
				TenantID:    new(TenantID),
			}
			if old != nil {
				identity.Properties = old.Properties
			}
			return nil
		},
	})
	define(roleDefinitionType, rules[armauthorization.RoleDefinition]{
		name:   guid,
		global: true,
		admit:  admitRoleDefinition,
		release: func(c *Cloud, definition *armauthorization.RoleDefinition) error {
			for _, assignment := range all[armauthorization.RoleAssignment](c, subscription) {
				if strings.EqualFold(lastSegment(*assignment.Properties.RoleDefinitionID), *definition.Name) {
					return refuse(http.StatusConflict, "RoleDefinitionHasAssignments", "The role is assigned by %s.",
						*assignment.ID)
				}
			}
			return nil
		},
	})
	define("Microsoft.Authorization/roleAssignments", rules[armauthorization.RoleAssignment]{
		name:   guid,
		global: true,
		admit:  admitRoleAssignment,
	})
}

func admitRoleDefinition(c *change, _, definition *armauthorization.RoleDefinition) error {
	given := ensure(&definition.Properties)
	if value(given.RoleName) == "" || len(given.AssignableScopes) == 0 || len(given.Permissions) == 0 {
		return invalid("InvalidRoleDefinition", "A role needs a name, permissions and assignable scopes.")
	}
	for _, entry := range given.Permissions {
		if len(entry.NotActions)+len(entry.NotDataActions) > 0 {
			return unsupported("notActions")
		}
	}
	for _, other := range all[armauthorization.RoleDefinition](c.Cloud, subscription) {
		if !sameID(other.ID, definition.ID) && strings.EqualFold(*other.Properties.RoleName, *given.RoleName) {
			return refuse(http.StatusConflict, "RoleDefinitionWithSameNameExists",
				"A role named '%s' exists in this directory.", *given.RoleName)
		}
	}
	given.RoleType = new("CustomRole")
	return nil
}

func admitRoleAssignment(c *change, old, assignment *armauthorization.RoleAssignment) error {
	given := ensure(&assignment.Properties)
	given.Scope = new(parentID(*assignment.ID))
	_, assignableIn, exists := c.role(value(given.RoleDefinitionID))
	custom := c.find(subscription + "/providers/" + roleDefinitionType + "/" + lastSegment(value(given.RoleDefinitionID)))
	isIdentity := slices.ContainsFunc(all[armmsi.Identity](c.Cloud, subscription), func(identity *armmsi.Identity) bool {
		return sameID(identity.Properties.PrincipalID, given.PrincipalID)
	})
	switch {
	case !exists || (custom != nil && time.Since(custom.created) < c.RoleDelay && !c.Lucky.Load()):
		return invalid("RoleDefinitionDoesNotExist", "The role definition '%s' does not exist in the sandbox.",
			value(given.RoleDefinitionID))
	case !slices.ContainsFunc(assignableIn, func(scope string) bool { return isWithin(*given.Scope, scope) }):
		return invalid("RoleDefinitionDoesNotExist", "The role is not assignable at '%s'.", *given.Scope)
	case !isIdentity && value(given.PrincipalID) != DeployerID:
		return invalid("PrincipalNotFound", "Principal %s does not exist in the directory.", value(given.PrincipalID))
	case isIdentity && value(given.PrincipalType) != armauthorization.PrincipalTypeServicePrincipal:
		return invalid("UnmatchedPrincipalType", "Principal %s is a ServicePrincipal, not a '%s'.", *given.PrincipalID,
			value(given.PrincipalType))
	case old != nil && unchanged(old, assignment, "properties.roleDefinitionId", "properties.principalId") != nil:
		return invalid("RoleAssignmentUpdateNotPermitted", "An assignment's principal, role and scope cannot be updated.")
	}
	for _, other := range all[armauthorization.RoleAssignment](c.Cloud, *given.Scope) {
		if twin := other.Properties; !sameID(other.ID, assignment.ID) && sameID(twin.Scope, given.Scope) &&
			sameID(twin.PrincipalID, given.PrincipalID) && sameID(twin.RoleDefinitionID, given.RoleDefinitionID) {
			return refuse(http.StatusConflict, "RoleAssignmentExists", "The role assignment already exists.")
		}
	}
	return nil
}
