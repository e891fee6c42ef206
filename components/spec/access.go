package spec

import (
	"crypto/rsa"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// SSH opens the nodes to people. Nodes have no public address, so it serves connected networks only.
type SSH struct {
	// PublicKeys may sign in as the user lazuli: RSA or Ed25519 keys, as in a .pub file.
	PublicKeys []string `json:"publicKeys" change:"replaces,rolls"`
	// AllowedCIDRs may reach port 22. Nodes have no public address.
	AllowedCIDRs []string `json:"allowedCIDRs" change:"inPlace"`
}

func (s SSH) check(at place) {
	for i, text := range s.PublicKeys {
		if strings.Contains(text, "PRIVATE KEY") {
			at.key("publicKeys").index(i).refuse("", "this is a private key; give the line from its .pub file")
		} else if !azureTakesKey(text) {
			at.key("publicKeys").index(i).refuse(text,
				"give one Ed25519 key, or one RSA key of at least 2048 bits, as in a .pub file")
		}
	}
	checkSources(at.key("allowedCIDRs"), s.AllowedCIDRs)
	if len(s.AllowedCIDRs) > 0 && len(s.PublicKeys) == 0 {
		at.key("publicKeys").refuse("", "nobody could sign in; give a key, or remove ssh.allowedCIDRs")
	}
}

func azureTakesKey(text string) bool {
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil || len(options) > 0 || strings.Contains(strings.TrimSpace(text), "\n") {
		return false
	}
	if key.Type() == ssh.KeyAlgoRSA {
		return key.(ssh.CryptoPublicKey).CryptoPublicKey().(*rsa.PublicKey).N.BitLen() >= 2048
	}
	return key.Type() == ssh.KeyAlgoED25519
}

// Access says whether the API has a public address.
type Access string

// The kinds of [Access].
const (
	Public  Access = "public"
	Private Access = "private"
)

// API says how the Kubernetes API is reached.
type API struct {
	// Access says whether the API has a public address. Default: public.
	Access Access `json:"access" change:"refused"`
	// AllowedCIDRs may reach the API from outside the virtual network. A public API needs them, and they must include
	// the machine that runs Pulumi.
	AllowedCIDRs []string `json:"allowedCIDRs" change:"inPlace"`
	// PrivateAddress is the internal load balancer's address. Default: the first usable one of the control plane's
	// subnet.
	PrivateAddress string `json:"privateAddress" change:"refused"`
	// DNS names the API in zones that exist. The kubeconfig has the first name that leads to the API's main address.
	DNS []DNSRecord `json:"dns" change:"restarts"`
	// ExtraSANs are further host names and addresses for the API's certificate.
	ExtraSANs []string `json:"extraSANs" change:"restarts"`
	// Authentication says how people sign in.
	Authentication Authentication `json:"authentication" change:"restarts"`
}

func (a *API) resolve(at place) {
	choose(at.key("access"), &a.Access, []Access{Public, Private})
	if a.Access == Public && len(a.AllowedCIDRs) == 0 {
		at.key("allowedCIDRs").refuse("",
			"list who may reach the public API, this machine included, such as [203.0.113.0/24]")
	}
	checkSources(at.key("allowedCIDRs"), a.AllowedCIDRs)
	if a.PrivateAddress != "" {
		checkAddress(at.key("privateAddress"), a.PrivateAddress)
	}
	a.Authentication.resolve(at.key("authentication"))
	a.ExtraSANs = slices.Clone(a.ExtraSANs)
	for i, name := range a.ExtraSANs {
		if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
			continue
		}
		if a.ExtraSANs[i] = strings.ToLower(name); !isDomain(strings.TrimPrefix(a.ExtraSANs[i], "*.")) {
			at.key("extraSANs").index(i).refuse(name, "give an IP address or a host name")
		}
	}
}

// checkSources refuses overlaps because Azure does so within one security rule.
func checkSources(at place, cidrs []string) {
	ranges := make([]addressRange, len(cidrs))
	for i, cidr := range cidrs {
		ranges[i] = parseRange(at.index(i), cidr, 0, 32)
	}
	checkDisjoint(ranges)
}

var domainPattern = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$`)

func isDomain(name string) bool { return len(name) <= 253 && domainPattern.MatchString(name) }
