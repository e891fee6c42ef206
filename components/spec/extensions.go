package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Extension is an Azure VM extension.
type Extension struct {
	// Publisher names its publisher, such as Microsoft.Azure.Monitor. Required.
	Publisher string `json:"publisher"`
	// Type names the extension, such as AzureMonitorLinuxAgent. Required.
	Type string `json:"type"`
	// Version is major.minor, in quotes. Azure may install a later minor one. Required.
	Version string `json:"version"`
	// Settings go to the extension.
	Settings Values `json:"settings"`
	// ProtectedSettings are secret in the stack's state, and Azure never shows them.
	ProtectedSettings Values `json:"protectedSettings" secret:"true"`
}

var (
	extensionPartPattern    = regexp.MustCompile(`^[\w.-]+$`)
	extensionVersionPattern = regexp.MustCompile(`^\d+\.\d+$`)
)

func checkExtensions(extensions place, byName map[string]Extension) {
	handlers := map[string]string{}
	for _, name := range sortedKeys(byName) {
		at, extension := extensions.key(name), byName[name]
		checkName(at, name)
		if !extensionPartPattern.MatchString(extension.Publisher) {
			at.key("publisher").refuse(extension.Publisher,
				"name the extension's publisher, such as Microsoft.Azure.Monitor")
		}
		handler := strings.ToLower(extension.Publisher + "." + extension.Type)
		if !extensionPartPattern.MatchString(extension.Type) {
			at.key("type").refuse(extension.Type, "name the extension's type, such as AzureMonitorLinuxAgent")
		} else if other, taken := handlers[handler]; taken {
			at.key("type").refuse(extension.Type, "a machine takes one extension of a type, and has "+other+"; keep one")
		}
		handlers[handler] = name
		if !extensionVersionPattern.MatchString(extension.Version) {
			at.key("version").refuse(extension.Version, `give major.minor in quotes, such as "1.0"`)
		}
		extension.Settings.check(at.key("settings"))
		extension.ProtectedSettings.check(at.key("protectedSettings"))
	}
}

// VaultCertificates are certificates of one Key Vault, which Azure puts on each worker with their keys.
type VaultCertificates struct {
	// VaultID is the ID of a vault in the cluster's subscription and region that is enabled for deployment. Required.
	VaultID string `json:"vaultId"`
	// URLs are the certificates' secret identifiers, each with its version. Required.
	URLs []string `json:"urls"`
}

var secretURLPattern = regexp.MustCompile(`^https://([a-z0-9-]+)\.vault\.azure\.net/secrets/[a-z0-9-]+/[0-9a-f]{32}$`)

func checkVaults(vaults place, list []VaultCertificates) {
	for i, vault := range list {
		at := vaults.index(i)
		id := parseID(at.key("vaultId"), vault.VaultID, naming.KeyVault)
		if slices.ContainsFunc(list[:i], func(other VaultCertificates) bool {
			return strings.EqualFold(other.VaultID, vault.VaultID)
		}) {
			at.key("vaultId").refuse(vault.VaultID, "list each vault once, with all its URLs")
		}
		if len(vault.URLs) == 0 {
			at.key("urls").refuse("", "list the certificates' secret identifiers")
		}
		for j, url := range vault.URLs {
			if match := secretURLPattern.FindStringSubmatch(strings.ToLower(url)); match == nil ||
				(id.Name != "" && !strings.EqualFold(match[1], id.Name)) {
				at.key("urls").index(j).refuse(url,
					"give a secret of that vault with its version: https://VAULT.vault.azure.net/secrets/NAME/VERSION")
			}
		}
	}
}
