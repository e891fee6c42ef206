package cloud

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2"
)

const (
	storageAccountType = "Microsoft.Storage/storageAccounts"
	// BlobDomain follows an account's name in its blob endpoint.
	BlobDomain = ".blob.core.windows.net"
)

func defineStorage() {
	define(storageAccountType, rules[armstorage.Account]{
		name:  regexp.MustCompile(`^[a-z0-9]{3,24}$`),
		fixed: []string{"kind", "sku.name"},
		admit: admitStorageAccount,
	})
	define(storageAccountType+"/blobServices", rules[armstorage.BlobServiceProperties]{
		name:   regexp.MustCompile(`^default$`),
		global: true,
		release: func(*Cloud, *armstorage.BlobServiceProperties) error {
			return refuse(http.StatusMethodNotAllowed, "MethodNotAllowed", "The blob service goes only with its account.")
		},
	})
	define(storageAccountType+"/managementPolicies", rules[armstorage.ManagementPolicy]{
		name:   regexp.MustCompile(`^default$`),
		global: true,
		admit: func(_ *change, _, policy *armstorage.ManagementPolicy) error {
			// Azurite keeps no versions, so a rule about them has nothing to do.
			for _, rule := range value(value(policy.Properties).Policy).Rules {
				if actions := value(value(rule.Definition).Actions); actions.BaseBlob != nil || actions.Version == nil {
					return unsupported("lifecycle rules for other than former versions")
				}
			}
			return nil
		},
	})
	define(storageAccountType+"/blobServices/containers", rules[armstorage.BlobContainer]{
		name:   regexp.MustCompile(`^[a-z0-9](-?[a-z0-9]){2,62}$`),
		global: true,
		admit: func(c *change, _, container *armstorage.BlobContainer) error {
			account := get[armstorage.Account](c.Cloud, new(parentID(parentID(*container.ID))))
			switch access := value(value(container.ContainerProperties).PublicAccess); {
			case access == armstorage.PublicAccessContainer:
				return unsupported("containers that anyone may list")
			case access == armstorage.PublicAccessBlob && !value(account.Properties.AllowBlobPublicAccess):
				return refuse(http.StatusConflict, "PublicAccessNotPermitted",
					"Public access is not permitted on this storage account.")
			}
			return nil
		},
	})
}

var reservedWords = regexp.MustCompile(`microsoft|windows|^login|^xbox`)

func admitStorageAccount(c *change, old, account *armstorage.Account) error {
	if other := c.storageAccount(*account.Name); other != nil && !sameID(other.ID, account.ID) {
		return refuse(http.StatusConflict, "StorageAccountAlreadyTaken",
			"The storage account named %s is already taken.", *account.Name)
	}
	if reservedWords.MatchString(*account.Name) {
		return invalid("ReservedResourceName", "The name '%s' has a trademarked or reserved word.", *account.Name)
	}
	sku := string(value(value(account.SKU).Name))
	if sku == "" || account.Kind == nil {
		return invalid("MissingRequiredAccountProperty", "An account needs a kind and a SKU.")
	}
	if strings.HasSuffix(sku, "ZRS") && !regions[*account.Location] {
		return invalid("RedundancyConfigurationNotAvailableInRegion", "%s is not available in %s.", sku,
			*account.Location)
	}
	given := ensure(&account.Properties)
	if given.NetworkRuleSet == nil && old != nil {
		given.NetworkRuleSet = old.Properties.NetworkRuleSet
	} else if err := c.checkFirewall(given.NetworkRuleSet); err != nil {
		return err
	}
	given.PrimaryLocation = account.Location
	given.PrimaryEndpoints = &armstorage.Endpoints{Blob: new("https://" + *account.Name + BlobDomain + "/")}
	if old == nil {
		c.stored = func() error {
			id := *account.ID + "/blobServices/default"
			c.add(id, &armstorage.BlobServiceProperties{ID: &id, Name: new("default")})
			return nil
		}
	}
	return nil
}

func (c *Cloud) storageAccount(name string) *armstorage.Account {
	for _, account := range all[armstorage.Account](c, subscription) {
		if *account.Name == name {
			return account
		}
	}
	return nil
}

// isPublicRead reports whether a request that has no credential may be served.
func isPublicRead(r *http.Request, account *armstorage.Account, container *armstorage.BlobContainer, blob string) bool {
	return r.Header.Get("Authorization") == "" && r.URL.RawQuery == "" && blob != "" &&
		(r.Method == http.MethodGet || r.Method == http.MethodHead) && value(account.Properties.AllowBlobPublicAccess) &&
		value(value(value(container).ContainerProperties).PublicAccess) == armstorage.PublicAccessBlob
}

func listKeys(account *armstorage.Account) armstorage.AccountListKeysResult {
	key := base64.StdEncoding.EncodeToString([]byte(*account.ID))
	return armstorage.AccountListKeysResult{Keys: []*armstorage.AccountKey{{KeyName: new("key1"), Value: &key}}}
}

// isAboutContainer picks out the blob service's calls for a container's properties, which Resource Manager shows too.
func isAboutContainer(r *http.Request, blob string) bool {
	query, reads := r.URL.Query(), r.Method == http.MethodGet || r.Method == http.MethodHead
	return blob == "" && query.Get("restype") == "container" &&
		((reads && !query.Has("comp")) || ((reads || r.Method == http.MethodPut) && query.Get("comp") == "metadata"))
}

var metadataName = regexp.MustCompile(`^[a-z_]\w*$`)

func (c *Cloud) serveContainer(w http.ResponseWriter, r *http.Request, container *record) error {
	const prefix, mostBytes = "x-ms-meta-", 8 << 10
	c.mutex.Lock()
	defer c.mutex.Unlock()
	stored := ensure(&container.model.(*armstorage.BlobContainer).ContainerProperties)
	if r.Method != http.MethodPut {
		for name, text := range stored.Metadata {
			w.Header().Set(prefix+name, value(text))
		}
		return nil
	}
	if r.Header.Get("If-Match") != "" {
		return invalid("ConditionHeadersNotSupported", "A container's metadata cannot be written under an ETag.")
	}
	metadata, size := map[string]*string{}, 0
	for header := range r.Header {
		if name, isMetadata := strings.CutPrefix(strings.ToLower(header), prefix); isMetadata {
			if !metadataName.MatchString(name) {
				return invalid("InvalidMetadata", "The metadata name '%s' is not an identifier.", name)
			}
			metadata[name], size = new(r.Header.Get(header)), size+len(name)+len(r.Header.Get(header))
		}
	}
	if size > mostBytes {
		return invalid("MetadataTooLarge", "The metadata is larger than 8 KB.")
	}
	stored.Metadata = metadata
	return nil
}
