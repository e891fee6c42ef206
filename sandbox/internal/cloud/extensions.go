package cloud

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

// checkExtensions returns the command of the custom script, which is the one extension that machines can run.
func (c *Cloud) checkExtensions(
	profile *armcompute.VirtualMachineScaleSetExtensionProfile, isWindows bool,
) (command string, err error) {
	const forLinux, forWindows, longestCommandLine = "microsoft.azure.extensions.customscript",
		"microsoft.compute.customscriptextension", 8191
	var handlers []string
	for _, extension := range value(profile).Extensions {
		given := value(extension.Properties)
		handler := strings.ToLower(value(given.Publisher) + "." + value(given.Type))
		switch {
		case extension.Name == nil || given.Publisher == nil || given.Type == nil ||
			strings.Count(value(given.TypeHandlerVersion), ".") != 1:
			return "", invalid("InvalidParameter",
				"An extension needs a name, a publisher, a type and a version as major.minor.")
		case slices.Contains(handlers, handler):
			return "", invalid("BadRequest", "Multiple extensions per handler are not supported.")
		case (isWindows && (handler == forLinux || strings.Contains(handler, "linux"))) ||
			(!isWindows && handler == forWindows):
			return "", invalid("OperationNotAllowed", "The extension %s is not for this machine's system.", handler)
		case handler == forLinux || handler == forWindows:
			open, _ := given.Settings.(document)
			protected, _ := given.ProtectedSettings.(document)
			command = cmp.Or(text(protected, "commandToExecute"), text(open, "commandToExecute"))
			if isWindows && len(command) > longestCommandLine {
				return "", invalid("VMExtensionProvisioningError", "The command line is too long.")
			}
			if c.Hardware != nil && (command == "" || len(open)+len(protected) > 1) {
				return "", unsupported("custom scripts other than one commandToExecute")
			}
		case c.Hardware != nil:
			return "", unsupported("running the extension " + handler)
		}
		handlers = append(handlers, handler)
	}
	return command, nil
}

// provision waits for new machines, and then runs the custom script on each.
func (c *Cloud) provision(ctx context.Context, command string, vmIDs []string) error {
	if err := c.awaitBoot(ctx, vmIDs...); err != nil || command == "" {
		return err
	}
	for _, vmID := range vmIDs {
		if output, err := c.run(ctx, vmID, command, nil, 90*time.Minute); err != nil || output.ExitCode != 0 {
			return refuse(http.StatusOK, "VMExtensionProvisioningError",
				"VM has reported a failure when processing its custom script: %v %s", err, output.Stderr)
		}
	}
	return nil
}
