package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

// customScript is the one extension that machines can run.
type customScript struct{ name, command string }

func (c *Cloud) checkExtensions(
	profile *armcompute.VirtualMachineScaleSetExtensionProfile, isWindows bool,
) (script customScript, err error) {
	const forLinux, forWindows, longestCommandLine = "microsoft.azure.extensions.customscript",
		"microsoft.compute.customscriptextension", 8191
	var handlers []string
	for _, extension := range value(profile).Extensions {
		given := value(extension.Properties)
		handler := strings.ToLower(value(given.Publisher) + "." + value(given.Type))
		switch {
		case extension.Name == nil || given.Publisher == nil || given.Type == nil ||
			strings.Count(value(given.TypeHandlerVersion), ".") != 1:
			return script, invalid("InvalidParameter",
				"An extension needs a name, a publisher, a type and a version as major.minor.")
		case slices.Contains(handlers, handler):
			return script, invalid("BadRequest", "Multiple extensions per handler are not supported.")
		case (isWindows && (handler == forLinux || strings.Contains(handler, "linux"))) ||
			(!isWindows && handler == forWindows):
			return script, invalid("OperationNotAllowed", "The extension %s is not for this machine's system.", handler)
		case handler == forLinux || handler == forWindows:
			open, _ := given.Settings.(document)
			protected, _ := given.ProtectedSettings.(document)
			command := cmp.Or(text(protected, "commandToExecute"), text(open, "commandToExecute"))
			script = customScript{*extension.Name, command}
			if isWindows && len(command) > longestCommandLine {
				return script, invalid("VMExtensionProvisioningError", "The command line is too long.")
			}
			if c.Hardware != nil && (command == "" || len(open)+len(protected) > 1) {
				return script, unsupported("custom scripts other than one commandToExecute")
			}
		case c.Hardware != nil:
			return script, unsupported("running the extension " + handler)
		}
		handlers = append(handlers, handler)
	}
	return script, nil
}

// provision waits for new instances, and runs the custom script on each.
func (c *Cloud) provision(ctx context.Context, script customScript, instances []*record) (failure error) {
	for _, instance := range instances {
		err := c.awaitBoot(ctx, instance.machine.vmID)
		if err == nil && script.command != "" {
			err = c.runScript(ctx, script, instance.machine)
		}
		c.mutex.Lock()
		if instance.state == "Creating" {
			instance.state = map[bool]string{true: "Succeeded", false: "Failed"}[err == nil]
		}
		c.mutex.Unlock()
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (c *Cloud) runScript(ctx context.Context, script customScript, machine *machineState) error {
	output, err := c.run(ctx, machine.vmID, script.command, nil, 90*time.Minute)
	if err != nil {
		output.ExitCode, output.Stderr = -1, output.Stderr+err.Error()
	}
	status := &armcompute.InstanceViewStatus{Code: new("ProvisioningState/succeeded"), Message: new("Enable succeeded")}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	machine.extension = &armcompute.VirtualMachineExtensionInstanceView{
		Name:     &script.name,
		Statuses: []*armcompute.InstanceViewStatus{status},
	}
	if output.ExitCode == 0 {
		return nil
	}
	status.Code = new("ProvisioningState/failed/0")
	status.Message = new(fmt.Sprintf("Enable failed: command terminated with exit status=%d\n[stdout]\n%s\n[stderr]\n%s",
		output.ExitCode, output.Stdout, output.Stderr))
	return refuse(http.StatusOK, "VMExtensionProvisioningError",
		"VM has reported a failure when processing extension '%s'. Error message: '%s'.", script.name, *status.Message)
}
