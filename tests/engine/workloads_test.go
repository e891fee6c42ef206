package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestWorkloadIdentityComesAndGoesInAPrivateCluster(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.MakeEstate(t)
	stack.Edit(t, `{api: {access: private, allowedCIDRs: null}, controlPlane: {count: 1}, containerRegistryIds: [`+rig.Registry+`],
		workloadIdentity: {enabled: true, identities: {shop: {namespace: shop, serviceAccount: api}}}}`)
	stack.Pulumi("up", "--yes").Must(t)
	issuer := strings.TrimSpace(stack.Pulumi("stack", "output", "oidcIssuerURL").Must(t))
	assert.NotContains(t, issuer, strings.TrimSpace(stack.Pulumi("stack", "output", "stateStore").Must(t)))
	assert.Contains(t, stack.Exec("curl", "-sSf", issuer+".well-known/openid-configuration").Must(t), `"issuer":"`+issuer+`"`)
	credentials := stack.Resources(t, "/federatedIdentityCredentials")
	require.Len(t, credentials, 1)
	assert.Contains(t, stack.ARM("GET", credentials[0].ID).Must(t), `"system:serviceaccount:shop:api"`)
	stack.Up("--refresh", "--expect-no-changes").Must(t)

	identity := stack.Pulumi("stack", "output", "workloadIdentities")
	before := identity.Must(t)
	stack.Edit(t, "workloadIdentity: {identities: {shop: {serviceAccount: renamed}}}")
	stack.Up().Must(t)
	assert.Equal(t, before, identity.Must(t), "it keeps its roles")

	stack.Edit(t, "workloadIdentity: null")
	stack.Up().Must(t)
	assert.Len(t, stack.Resources(t, "/storageAccounts"), 1)
	assert.Empty(t, stack.Resources(t, "/federatedIdentityCredentials"))
}
