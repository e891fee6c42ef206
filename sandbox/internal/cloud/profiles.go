package cloud

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/keyvault/armkeyvault"
	"golang.org/x/crypto/ssh"
)

const (
	managedImageType  = "Microsoft.Compute/images"
	galleryImageType  = "Microsoft.Compute/galleries/images"
	encryptionSetType = "Microsoft.Compute/diskEncryptionSets"
	vaultType         = "Microsoft.KeyVault/vaults"
)

// defineMachineParts adds what machines refer to. Nothing is in them: they only exist, in a region.
func defineMachineParts() {
	define(managedImageType, rules[armcompute.Image]{name: networkName})
	define("Microsoft.Compute/galleries", rules[armcompute.Gallery]{name: networkName})
	define(galleryImageType, rules[armcompute.GalleryImage]{name: networkName})
	define(galleryImageType+"/versions", rules[armcompute.GalleryImageVersion]{name: networkName})
	define(encryptionSetType, rules[armcompute.DiskEncryptionSet]{name: networkName})
	define(vaultType, rules[armkeyvault.Vault]{name: networkName})
}

// profile is what VMs and scale sets have in common.
type profile struct {
	size, location         string
	zones                  []*string
	image                  *armcompute.ImageReference
	plan                   *armcompute.Plan
	diskGB                 *int32
	ephemeral              *armcompute.DiffDiskSettings
	caching                *armcompute.CachingTypes
	encryptionSet          *armcompute.DiskEncryptionSetParameters
	security               *armcompute.SecurityProfile
	secrets                []*armcompute.VaultSecretGroup
	isAccelerated, isSpot  bool
	admin, encodedBootData string
	linux                  *armcompute.LinuxConfiguration
	isWindows              bool
	password               string
}

func (p profile) isTrusted() bool {
	return value(value(p.security).SecurityType) == armcompute.SecurityTypesTrustedLaunch
}

var reservedUsers = []string{
	"", "1", "123", "a", "adm", "admin", "admin1", "admin2", "administrator", "backup", "console", "guest",
	"owner", "root", "server", "sql", "support", "sys", "test", "user",
}

// checkProfile returns the decoded custom data. Every image boots the sandbox's own.
func (c *Cloud) checkProfile(p profile) ([]byte, error) {
	keys := value(value(p.linux).SSH).PublicKeys
	customData, err := base64.StdEncoding.DecodeString(p.encodedBootData)
	hardware, known := sizes[strings.ToLower(p.size)]
	switch {
	case !known:
		return nil, invalid("InvalidParameter", "The value %s provided for the VM size is not among the sandbox's.",
			p.size)
	case p.diskGB != nil && *p.diskGB < 30:
		return nil, refuse(http.StatusConflict, "OperationNotAllowed",
			"The system disk is smaller than the image's 30 GB.")
	case slices.Contains(reservedUsers, p.admin):
		return nil, invalid("InvalidParameter", "The admin username '%s' is not allowed.", p.admin)
	case p.isWindows && checkWindowsSignIn(p) != nil:
		return nil, checkWindowsSignIn(p)
	case len(keys) == 0 && !p.isWindows:
		return nil, invalid("InvalidParameter",
			"Authentication using either SSH or a password must be enabled in the Linux profile.")
	case err != nil || len(customData) > 65535:
		return nil, invalid("InvalidParameter", "Custom data must be base64 of at most 65535 bytes.")
	}
	for _, key := range keys {
		parsed, _, _, _, err := ssh.ParseAuthorizedKey([]byte(value(key.KeyData)))
		if err != nil || (parsed.Type() != ssh.KeyAlgoRSA && parsed.Type() != ssh.KeyAlgoED25519) ||
			value(key.Path) != "/home/"+p.admin+"/.ssh/authorized_keys" {
			return nil, invalid("InvalidParameter",
				"An SSH key must be RSA or Ed25519, and go to the admin user's authorized_keys.")
		}
	}
	return customData, cmp.Or(checkHardware(p, hardware), c.checkImage(p, hardware),
		c.checkEncryptionSet(value(p.encryptionSet).ID, p.location), c.checkSecrets(p))
}

func checkHardware(p profile, hardware size) error {
	room := hardware.ephemeralGB()
	if p.isTrusted() {
		room--
	}
	switch {
	case hardware.isWithheld(values(p.zones...)):
		return refuse(http.StatusConflict, "SkuNotAvailable",
			"The size %s is not available to the subscription in %s, zones %v.", p.size, p.location, values(p.zones...))
	case p.isSpot && hardware.burstable:
		return invalid("InvalidParameter", "The size %s cannot be spot.", p.size)
	case p.isAccelerated && !hardware.hasAcceleratedNetworking():
		return invalid("VMSizeIsNotPermittedToEnableAcceleratedNetworking",
			"The size %s has no accelerated networking.", p.size)
	case p.isTrusted() && hardware.noTrustedVM:
		return invalid("BadRequest", "The size %s has no Trusted Launch.", p.size)
	case p.ephemeral == nil:
	case p.ephemeral.Placement != nil:
		return unsupported("choosing the place of an ephemeral disk")
	case value(p.caching) != armcompute.CachingTypesReadOnly:
		return invalid("InvalidParameter", "An ephemeral system disk needs the caching ReadOnly.")
	case int(cmp.Or(value(p.diskGB), 30)) > room:
		return refuse(http.StatusConflict, "NotSupported",
			"The size %s has room for an ephemeral system disk of %d GB.", p.size, max(0, room))
	}
	return nil
}

func (c *Cloud) checkImage(p profile, hardware size) error {
	image, plan := value(p.image), value(p.plan)
	sku := strings.ToLower(value(image.SKU))
	isArm, isGeneration2 := strings.Contains(sku, "arm64"), !strings.Contains(sku, "gen1")
	managed := get[armcompute.Image](c, image.ID)
	definition := get[armcompute.GalleryImage](c, new(parentID(value(image.ID))))
	isUbuntu, isWindows := isUbuntuImage(p.image), isWindowsImage(p.image)
	switch {
	case image.CommunityGalleryImageID != nil || image.SharedGalleryImageID != nil:
		return unsupported("others' galleries")
	case managed != nil && p.isTrusted():
		return invalid("BadRequest", "A managed image cannot be used with Trusted Launch.")
	case managed != nil:
		isGeneration2 = value(value(managed.Properties).HyperVGeneration) == armcompute.HyperVGenerationTypesV2
	case definition != nil:
		given := value(definition.Properties)
		isArm, isGeneration2 = value(given.Architecture) == armcompute.ArchitectureArm64,
			value(given.HyperVGeneration) == armcompute.HyperVGenerationV2
	case image.SKU == nil || image.Version == nil || (!isUbuntu && !isWindows && p.plan == nil):
		return refuse(http.StatusNotFound, "PlatformImageNotFound",
			"The sandbox's marketplace has only Ubuntu, Windows Server, and images with a purchase plan.")
	case isWindows:
		isGeneration2 = strings.HasSuffix(sku, "-g2")
	}
	switch {
	case (isUbuntu && p.isWindows) || (isWindows && !p.isWindows):
		return invalid("InvalidParameter", "The OS profile is for another system than the image.")
	case p.plan != nil &&
		(isUbuntu || isWindows || !sameID(plan.Publisher, image.Publisher) || !sameID(plan.Product, image.Offer) ||
			!sameID(plan.Name, image.SKU)):
		return invalid("ResourcePurchaseValidationFailed", "The image does not have this purchase plan.")
	case isArm != hardware.arm:
		return invalid("BadRequest", "The size %s and the image have different architectures.", p.size)
	case (isGeneration2 && !hardware.generation2) || (!isGeneration2 && (p.isTrusted() || hardware.nvme)):
		return invalid("BadRequest", "The size %s cannot boot the image's hypervisor generation with these settings.",
			p.size)
	case isArm && c.Hardware != nil:
		return unsupported("booting Arm machines")
	}
	return nil
}

func (c *Cloud) checkEncryptionSet(id *string, location string) error {
	if set := get[armcompute.DiskEncryptionSet](c, id); id != nil && (set == nil || *set.Location != location) {
		return invalid("InvalidParameter", "There is no disk encryption set %s in %s.", *id, location)
	}
	return nil
}

func (c *Cloud) checkSecrets(p profile) error {
	for _, group := range p.secrets {
		vault := get[armkeyvault.Vault](c, value(group.SourceVault).ID)
		switch {
		case vault == nil || value(vault.Location) != p.location:
			return invalid("InvalidParameter", "A machine takes certificates only from a vault in its own region.")
		case !value(value(vault.Properties).EnabledForDeployment):
			return refuse(http.StatusConflict, "KeyVaultAccessForbidden", "The vault %s is not enabled for deployment.",
				*vault.Name)
		case slices.ContainsFunc(group.VaultCertificates, func(each *armcompute.VaultCertificate) bool {
			return (each.CertificateStore != nil) != p.isWindows
		}):
			return invalid("InvalidParameter",
				"A certificate needs a certificateStore on Windows, and takes none on Linux.")
		case c.Hardware != nil:
			return unsupported("putting a vault's certificates on a machine")
		}
	}
	return nil
}
