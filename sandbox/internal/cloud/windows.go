package cloud

import (
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
)

var (
	windowsPrefix = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9-]{0,8}$`)
	passwordKinds = []*regexp.Regexp{
		regexp.MustCompile(`[a-z]`), regexp.MustCompile(`[A-Z]`), regexp.MustCompile(`\d`), regexp.MustCompile(`[\W_]`),
	}
	// The marketplace's images of Windows Server, as offer:sku.
	windowsImages = regexp.MustCompile(
		`^(windowsserver2022:2022|windowsserver:2025)-datacenter(-core)?(-smalldisk)?(-g2)?$`)
)

func isWindowsImage(image *armcompute.ImageReference) bool {
	return strings.EqualFold(value(value(image).Publisher), "MicrosoftWindowsServer") &&
		windowsImages.MatchString(strings.ToLower(value(image.Offer)+":"+value(image.SKU)))
}

func checkWindowsSignIn(p profile) error {
	kinds := len(slices.DeleteFunc(slices.Clone(passwordKinds), func(kind *regexp.Regexp) bool {
		return !kind.MatchString(p.password)
	}))
	switch {
	case p.linux != nil:
		return invalid("InvalidParameter", "The value of parameter linuxConfiguration is invalid for a Windows machine.")
	case len(p.admin) > 20 || strings.HasSuffix(p.admin, "."):
		return invalid("InvalidParameter",
			"A Windows admin username has at most 20 characters, and does not end with a period.")
	case len(p.password) < 8 || len(p.password) > 123 || kinds < 3 ||
		strings.ContainsFunc(p.password, func(r rune) bool { return r < ' ' }):
		return invalid("InvalidParameter",
			"The password must have 8 to 123 characters of three kinds, and no control character.")
	case p.diskGB != nil && *p.diskGB < 127 && isWindowsImage(p.image) && !strings.Contains(*p.image.SKU, "smalldisk"):
		return invalid("OperationNotAllowed", "The system disk is smaller than the image's 127 GB.")
	}
	return nil
}

// checkWindowsSet lets a set grow only if its instances need not boot.
func (c *Cloud) checkWindowsSet(set *armcompute.VirtualMachineScaleSet) error {
	model := set.Properties.VirtualMachineProfile
	prefix, agent := value(model.OSProfile.ComputerNamePrefix), model.OSProfile.WindowsConfiguration.ProvisionVMAgent
	switch {
	case !windowsPrefix.MatchString(prefix) || strings.Trim(prefix, "0123456789") == "":
		return invalid("InvalidParameter",
			"A Windows computer name prefix has 1 to 9 letters, digits and hyphens, and not only digits.")
	case agent != nil && !*agent && len(value(model.ExtensionProfile).Extensions) > 0:
		return invalid("OperationNotAllowed", "Extensions need the guest agent.")
	case c.Hardware != nil && value(set.SKU.Capacity) > 0 && !c.isHollow(set):
		return unsupported("booting Windows machines")
	}
	return nil
}
