package cloud

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerregistry/armcontainerregistry"
)

// RegistryDomain follows a container registry's name in its host's.
const RegistryDomain = ".azurecr.io"

const (
	registryType = "Microsoft.ContainerRegistry/registries"
	pullAction   = registryType + "/pull/read"
)

var registryAudiences = append([]string{"https://containerregistry.azure.net"}, managementAudiences...)

func defineRegistries() {
	define(registryType, rules[armcontainerregistry.Registry]{
		name: regexp.MustCompile(`^[a-zA-Z0-9]{5,50}$`),
		admit: func(_ *change, _, registry *armcontainerregistry.Registry) error {
			if value(registry.SKU).Name == nil {
				return invalid("SkuRequired", "A registry needs a SKU.")
			}
			ensure(&registry.Properties).LoginServer = new(strings.ToLower(*registry.Name) + RegistryDomain)
			return nil
		},
	})
}

// Registries guards container registries. An identity's token buys a refresh token for one registry, and that an access
// token for one repository, which allows a pull if the identity has the role.
type Registries struct {
	Cloud *Cloud
	// Images serves a pull that is allowed.
	Images http.Handler
}

func (g Registries) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A slow caller must not hold the cloud's lock.
	_ = r.ParseForm() // A form that cannot be read has no token.
	answer, err := g.Cloud.answerForRegistry(r)
	switch {
	case err != nil:
		challenge := fmt.Sprintf(`Bearer realm="https://%[1]s/oauth2/token",service="%[1]s"`, r.Host)
		if scope := pullScope(r); scope != "" {
			challenge += fmt.Sprintf(",scope=%q", scope)
		}
		w.Header().Set("WWW-Authenticate", challenge)
		refusal := asError(err)
		writeJSON(w, refusal.Status, document{"errors": []document{{"code": refusal.Code, "message": refusal.Message}}})
	case answer != nil:
		writeJSON(w, http.StatusOK, answer)
	default:
		g.Images.ServeHTTP(w, r)
	}
}

var repositoryPath = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|referrers|tags)/[^/]+$`)

func pullScope(r *http.Request) string {
	if match := repositoryPath.FindStringSubmatch(r.URL.Path); match != nil {
		return "repository:" + match[1] + ":pull"
	}
	return ""
}

// answerForRegistry returns nothing for a pull that may go ahead.
func (c *Cloud) answerForRegistry(r *http.Request) (document, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	registries := all[armcontainerregistry.Registry](c, subscription)
	i := slices.IndexFunc(registries, func(each *armcontainerregistry.Registry) bool {
		return *each.Properties.LoginServer == r.Host
	})
	if i < 0 {
		return nil, refuse(http.StatusNotFound, "NAME_UNKNOWN", "There is no registry at %s.", r.Host)
	}
	holder := func(token string, audiences ...string) (principal, bool) {
		granted := c.tokens[token]
		return granted.principal, time.Now().Before(granted.expires) && slices.Contains(audiences, granted.audience)
	}
	refresh, isForThis := "refresh "+r.Host, r.Form.Get("service") == r.Host
	switch r.URL.Path {
	case "/oauth2/exchange":
		caller, known := holder(r.PostForm.Get("access_token"), registryAudiences...)
		if known && isForThis && cmp.Or(r.PostForm.Get("tenant"), TenantID) == TenantID &&
			slices.Contains([]string{"access_token", "access_token_refresh_token"}, r.PostForm.Get("grant_type")) {
			token, _ := c.issueToken(caller, refresh)
			return document{"refresh_token": token}, nil
		}
	case "/oauth2/token":
		if caller, known := holder(refreshToken(r), refresh); known && isForThis {
			// As on Azure, one who lacks the role gets a token that allows nothing.
			scope := r.Form.Get("scope")
			if c.authorize(caller, pullAction, *registries[i].ID) != nil {
				scope = ""
			}
			token, _ := c.issueToken(caller, r.Host+" "+scope)
			return document{"access_token": token}, nil
		}
	default:
		if _, allowed := holder(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.Host+" "+pullScope(r)); allowed {
			return nil, nil
		}
	}
	return nil, refuse(http.StatusUnauthorized, "UNAUTHORIZED", "authentication required")
}

// refreshToken comes as itself, or as the password of the null user.
func refreshToken(r *http.Request) string {
	user, password, _ := r.BasicAuth()
	switch r.PostForm.Get("grant_type") {
	case "refresh_token":
		return r.PostForm.Get("refresh_token")
	case "password":
		user, password = r.PostForm.Get("username"), r.PostForm.Get("password")
	}
	if user != "00000000-0000-0000-0000-000000000000" {
		return ""
	}
	return password
}
