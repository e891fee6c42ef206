package cloud

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWindowsRules(t *testing.T) {
	const (
		windowsSignIn = `"adminUsername": "me", "adminPassword": "Enough-kinds", "windowsConfiguration": {"provisionVMAgent": true}`
		windowsImage  = `"imageReference": {"publisher": "MicrosoftWindowsServer", "offer": "WindowsServer", "sku": "2025-datacenter-g2", "version": "1.0.0"}`
		extension     = `"extensionProfile": {"extensions": [{"name": "a", "properties": {"publisher": "Microsoft.Compute", "type": "CustomScriptExtension",
			"typeHandlerVersion": "1.10", "settings": {"commandToExecute": "dir"}}}]}, "networkProfile"`
	)
	c, id := estate(t), set+"2"
	body := located(strings.NewReplacer(signIn, windowsSignIn, image, windowsImage, `"networkProfile"`, extension,
		`"set"`, `"ninechars"`).Replace(setBody))
	for _, mistake := range []struct{ right, wrong, message string }{
		{"ninechars", "tenletters", "prefix has 1 to 9"},
		{"ninechars", "123", "not only digits"},
		{"Enough-kinds", "twokinds12", "three kinds"},
		{`"adminPassword": "Enough-kinds", `, "", "three kinds"},
		{`"adminUsername": "me"`, signIn, "linuxConfiguration is invalid"},
		{windowsImage, image, "another system"},
		{windowsSignIn, signIn, "another system"},
		{windowsImage, windowsImage + `, "osDisk": {"diskSizeGB": 64}`, "127 GB"},
		{"2025-datacenter", "2024-datacenter", "marketplace"},
		{`"provisionVMAgent": true`, `"provisionVMAgent": false`, "guest agent"},
		{"CustomScriptExtension", "LinuxDiagnostic", "not for this machine's system"},
		{`"dir"`, `"` + strings.Repeat("x", 8192) + `"`, "too long"},
	} {
		answer, _ := c.call("PUT", id, strings.Replace(body, mistake.right, mistake.wrong, 1))
		assert.Contains(t, at(answer, "error.message"), mistake.message)
	}

	assert.Nil(t, at(c.must("PUT", id, body), "properties.virtualMachineProfile.osProfile.adminPassword"))
	c.must("PATCH", id, `"sku": {"capacity": 4}`)
	assert.Equal(t, "ninechars00000A",
		at(c.must("GET", id+"/virtualMachines/10", ""), "properties.osProfile.computerName"))
	_, code := c.call("POST", id+"/virtualMachines/10/runCommand", `"commandId": "RunShellScript"`)
	assert.Equal(t, "NotFound", code)
	c.must("POST", id+"/virtualMachines/10/runCommand", `"commandId": "RunPowerShellScript"`)
}
