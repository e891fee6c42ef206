package cloud

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
)

// Azure's SDKs cannot be given another metadata address, but take tokens from an App Service
// endpoint when IDENTITY_ENDPOINT and IDENTITY_HEADER name one.
const (
	IdentityPath   = "/identity"
	IdentityHeader = "sandbox"
)

const eventsPath = "/metadata/scheduledevents"

// Metadata is the instance metadata service.
type Metadata struct {
	Cloud *Cloud
	// Sign wraps an attested document in PKCS #7.
	Sign func(content []byte) ([]byte, error)
}

// Serve answers the machine with this vmId.
func (m Metadata) Serve(w http.ResponseWriter, r *http.Request, vmID string) {
	answer, err := m.answer(r, vmID)
	if err != nil {
		writeJSON(w, asError(err).Status, map[string]string{"error": asError(err).Message})
		return
	}
	writeJSON(w, http.StatusOK, answer)
}

func (m Metadata) answer(r *http.Request, vmID string) (any, error) {
	c := m.Cloud
	c.mutex.Lock()
	defer c.mutex.Unlock()
	caller := c.machineWithID(vmID)
	switch {
	case caller == nil:
		return nil, refuse(http.StatusGone, "", "The caller is not a machine.")
	case r.Method != http.MethodGet && (r.Method != http.MethodPost || r.URL.Path != eventsPath):
		return nil, refuse(http.StatusMethodNotAllowed, "", "Only GET is allowed.")
	case r.URL.Query().Get("api-version") == "" || r.Header.Get("X-Forwarded-For") != "":
		return nil, invalid("", "Bad request. api-version is required, and X-Forwarded-For is not allowed.")
	case r.URL.Path == IdentityPath && r.Header.Get("X-IDENTITY-HEADER") == IdentityHeader:
		return c.token(r, caller)
	case r.Header.Get("Metadata") != "true":
		return nil, invalid("", "Bad request. Required metadata header not specified.")
	}
	switch r.URL.Path {
	case "/metadata/instance":
		return c.describe(caller), nil
	case "/metadata/identity/oauth2/token":
		return c.token(r, caller)
	case eventsPath:
		return c.scheduledEvents(r, caller)
	case "/metadata/attested/document":
		if other := c.machineWithID(r.URL.Query().Get("hollow")); other != nil && other.machine.hollow {
			vmID = other.machine.vmID
		}
		return m.attest(r, vmID)
	case "/sandbox/hollow":
		return c.hollowInstances(), nil
	}
	return nil, refuse(http.StatusNotFound, "", "Not found.")
}

func (c *Cloud) machineWithID(vmID string) *record {
	for _, stored := range c.records {
		if stored.machine != nil && stored.machine.vmID == vmID {
			return stored
		}
	}
	return nil
}

func zoneOf(machine *record) string {
	if zones, _ := toDocument(machine.model)["zones"].([]any); len(zones) > 0 {
		return zones[0].(string)
	}
	return ""
}

func (c *Cloud) describe(machine *record) document {
	doc := toDocument(machine.model)
	address := ipConfig(get[armnetwork.Interface](c, &machine.machine.nicID)).PrivateIPAddress
	return document{
		"compute": document{
			"name":              doc["name"],
			"location":          doc["location"],
			"zone":              zoneOf(machine),
			"vmId":              machine.machine.vmID,
			"resourceId":        machine.id,
			"subscriptionId":    SubscriptionID,
			"resourceGroupName": lastSegment(groupID(machine.id)),
			"osProfile":         document{"computerName": machine.machine.computerName},
		},
		"network": document{"interface": []document{{"ipv4": document{"ipAddress": []document{{
			"privateIpAddress": address,
			"publicIpAddress":  "",
		}}}}}},
	}
}

// token demands a client ID: a policy may give any machine a second identity.
func (c *Cloud) token(r *http.Request, machine *record) (any, error) {
	holder := machine
	if set := c.find(parentID(machine.id)); set.kind.resourceType == scaleSetType {
		holder = set
	}
	assigned, _ := at(toDocument(holder.model), "identity.userAssignedIdentities").(document)
	query := r.URL.Query()
	for id := range assigned {
		if identity := get[armmsi.Identity](c, &id); identity != nil &&
			*identity.Properties.ClientID == query.Get("client_id") {
			subnet := ipConfig(get[armnetwork.Interface](c, &machine.machine.nicID)).Subnet
			token, expires := c.issueToken(principal{
				id:       *identity.Properties.PrincipalID,
				subnetID: *subnet.ID,
			}, query.Get("resource"))
			return map[string]string{
				"access_token": token,
				"token_type":   "Bearer",
				"resource":     query.Get("resource"),
				"expires_on":   strconv.FormatInt(expires.Unix(), 10),
			}, nil
		}
	}
	return nil, invalid("", "Identity not found")
}

var noncePattern = regexp.MustCompile(`^\d{10}$`)

func (m Metadata) attest(r *http.Request, vmID string) (any, error) {
	now := time.Now().UTC()
	nonce := cmp.Or(r.URL.Query().Get("nonce"), strconv.FormatInt(now.Unix(), 10))
	if !noncePattern.MatchString(nonce) {
		return nil, invalid("", "The nonce must have 10 digits.")
	}
	const layout = "01/02/06 15:04:05 -0000"
	content, err := json.Marshal(document{
		"vmId":           vmID,
		"subscriptionId": SubscriptionID,
		"nonce":          nonce,
		"sku":            "server",
		"licenseType":    "",
		"plan":           document{"name": "", "product": "", "publisher": ""},
		"timeStamp": document{
			"createdOn": now.Format(layout),
			"expiresOn": now.Add(5 * time.Second).Format(layout),
		},
	})
	if err != nil {
		return nil, err
	}
	signature, err := m.Sign(content)
	return document{"encoding": "pkcs7", "signature": signature}, err
}
