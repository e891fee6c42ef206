package engine_test

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func TestWindowsPools(t *testing.T) {
	const setting, password = "lazuli:cluster.nodePools.windows-b.windows.adminPassword", "A-password-for-the-test-1"
	stack := newStack(t, "dev")
	setLocation(t, stack, "westeurope")
	stack.MakeEstate(t)
	stack.Put(t, rig.Vault, "location: westeurope, properties: {enabledForDeployment: true}")
	stack.Edit(t, `nodePools: {windows-a: {os: windows, minCount: 0, maxCount: 4, zones: [1, 2], trustedLaunch: true},
  windows-b: {os: windows, windows: {version: 2025}, extensions: {monitor: {publisher: Microsoft.Azure.Monitor, type: AzureMonitorWindowsAgent, version: "1.0"}},
    keyVaultCertificates: [{vaultId: `+rig.Vault+
		`, urls: ['https://corp.vault.azure.net/secrets/tls/0123456789abcdef0123456789abcdef']}]}}`)
	stack.Pulumi("config", "set", "--secret", "--path", setting, password).Must(t)
	prefixes := func() (found []string) {
		for _, match := range regexp.MustCompile(`"computerNamePrefix": "(w.*)"`).FindAllStringSubmatch(
			stack.ARM("GET", "/resources").Must(t), -1) {
			require.NotContains(t, found, match[1])
			found = append(found, match[1])
		}
		require.Len(t, found, 3)
		return found
	}

	assert.Regexp(t, "warning: no Windows pool has ever been booted", stack.Pulumi("up", "--yes").Must(t))
	stack.Up("--refresh", "--expect-no-changes").Must(t)
	before := prefixes()

	given := regexp.MustCompile(`"adminPassword": \{[^}]*"plaintext": "\\"([^\\]+)`).FindAllStringSubmatch(
		stack.Pulumi("stack", "export", "--show-secrets").Must(t), -1)
	require.Len(t, given, 3)
	open := stack.Pulumi("stack", "export").Must(t) + stack.ARM("GET", "/resources").Must(t)
	for _, match := range regexp.MustCompile(`"customData": "([^"]+)"`).FindAllStringSubmatch(open, -1) {
		decoded, err := base64.StdEncoding.DecodeString(match[1])
		require.NoError(t, err)
		open += string(decoded)
	}
	require.Contains(t, open, "$task = 'apply'")
	var passwords []string
	for _, match := range given {
		passwords = append(passwords, match[1])
		assert.NotContains(t, open, match[1])
	}
	assert.Contains(t, passwords, password)

	for edit, want := range map[string]string{
		"{version: 2022}": "create azure-native:compute:VirtualMachineScaleSet cluster-pool-windows-b-",
		"{taint: false}":  "replace " + gateType + " cluster-rollout",
	} {
		stack.Try(t, func() {
			assert.Contains(t, fmt.Sprint(stack.Changes(t, "preview")), want, edit)
		}, "nodePools: {windows-b: {windows: "+edit+"}}")
	}

	stack.Pulumi("config", "set", "--secret", "--path", setting, password+"2").Must(t)
	stack.Up().Must(t)
	after := prefixes()
	assert.Len(t, slices.DeleteFunc(after, func(prefix string) bool {
		return slices.Contains(before, prefix)
	}), 1, "a new password must make a new set of that pool alone")
}
