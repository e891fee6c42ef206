package e2e_test

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/deploy/agentbuild"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/pwsh"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// No Windows machine boots here. The pool's instances are hollow, and its script runs on a Linux worker, which has the
// same identity.
func TestWindowsPool(t *testing.T) {
	const windows = "lazuli.io/pool=windows"
	c := cluster{Stack: newSandbox(t).Stack(t, "sandbox")}
	c.Command("fault", "--hollow=-windows-").Must(t)
	c.up(t, "{controlPlane: {count: 1}, nodePools: {general: {count: 1}, windows: {os: windows, count: 0}}}")
	c.SaveKubeconfig(t)

	rig.Step(t, "the boot script fetches the agent with the workers' identity",
		func(t *testing.T) { checkWindowsBoot(t, c) })

	rig.Step(t, "each add-on says which system it is for", func(t *testing.T) {
		systems := c.Kubectl("get", "deployments,daemonsets", "--all-namespaces",
			`--output=jsonpath={range .items[*]}{.metadata.name}={.spec.template.spec.nodeSelector.kubernetes\.io/os} {end}`).Must(t)
		assert.ElementsMatch(t, []string{
			"coredns=linux", "kube-proxy=linux", "metrics-server=linux", "azure-disk-controller=linux",
			"azure-disk-node=linux", "azure-disk-node-windows=windows", "network-policy=linux",
		}, strings.Fields(systems))
	})

	rig.Step(t, "a kubelet's credential serves kube-proxy", func(t *testing.T) {
		node := c.Nodes(t, general)[0].Name
		c.Kubectl("get", "services,endpointslices,servicecidrs", "--all-namespaces", "--as=system:node:"+node,
			"--as-group=system:nodes").Must(t)
	})

	rig.Step(t, "instances join, get routes and roll under their short names", func(t *testing.T) {
		c.StartCrowd(t)
		c.up(t, "nodePools: {windows: {count: 2}}")
		require.NoError(t, c.CheckNodes(t, windows, 2))
		former := rig.Names(c.Nodes(t, windows))
		assert.Regexp(t, `^w[a-z0-9]{8}000000$`, former[0])

		c.up(t, "nodePools: {windows: {windows: {version: 2025}}}")
		require.NoError(t, c.CheckNodes(t, windows, 2))
		assert.NotContains(t, strings.Join(rig.Names(c.Nodes(t, windows)), " "), former[0][:9])
		assert.Len(t, c.Resources(t, "/virtualMachineScaleSets"), 2)
	})
	assert.Contains(t, c.Command("status").Must(t), `"linkLocalPackets":0,`)
}

func checkWindowsBoot(t *testing.T, c cluster) {
	var script string
	for _, match := range regexp.MustCompile(`"customData": "([^"]+)"`).FindAllStringSubmatch(
		c.Pulumi("stack", "export").Must(t), -1) {
		if decoded, _ := base64.StdEncoding.DecodeString(match[1]); strings.HasPrefix(string(decoded), "$task") {
			script = string(decoded)
		}
	}
	require.NotEmpty(t, script)
	worker := c.Nodes(t, general)[0].Name
	put := func(command, content string) {
		receiver := c.Shell(worker, command)
		receiver.Stdin = content
		receiver.Must(t)
	}
	home, err := pwsh.Command(t, "$PSHOME").Output()
	require.NoError(t, err)
	put("mkdir /opt/pwsh && tar -xC /opt/pwsh", c.Program("tar", "-chC", strings.TrimSpace(string(home)), ".").Must(t))
	put("ln -s /opt/pwsh/pwsh /usr/local/bin/powershell.exe && mkdir /AzureData && cat >/AzureData/CustomData.bin",
		script)
	// The extension's own command, as cmd.exe would pass it on. The environment file keeps it off the link-local
	// address.
	run := c.Shell(worker,
		"grep -q LAZULI_METADATA_URL /etc/lazuli/environment && "+strings.Join(pwsh.Environment, " ")+" "+
			strings.ReplaceAll(bootscript.RunCustomData, "$", `\$`))

	// Linux cannot start what it fetches.
	run.MustFail(t)
	built, err := agentbuild.Build("windows-amd64")
	require.NoError(t, err)
	require.Contains(t, c.Shell(worker, "sha256sum /var/lib/lazuli/agents/*.exe; cat /var/log/lazuli/boot.log").Must(t),
		built.SHA256)

	put("cat >$(ls /var/lib/lazuli/agents/*.exe) && chmod +x /var/lib/lazuli/agents/*.exe", "#!/bin/sh\necho \"$@\"\n")
	assert.Regexp(t, `^apply --client-id [-0-9a-f]{36} https://\S+/nodes/[0-9a-f]{64}\.json\n$`, run.Must(t))
}
