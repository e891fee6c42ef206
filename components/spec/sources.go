package spec

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

// Software chooses the container runtime's versions. On Linux the defaults are checked against sums that
// Lazuli pins, and all else against the sums published beside them.
type Software struct {
	// Containerd is 1.7 or later. Default: 2.3.4.
	Containerd string `json:"containerd"`
	// Runc is 1.1 or later. Default: 1.4.3.
	Runc string `json:"runc"`
	// CNIPlugins is 1.1 or later. Default: 1.9.1.
	CNIPlugins string `json:"cniPlugins"`

	defaultContainerd, defaultRunc, defaultCNIPlugins filled[string]
}

func (s *Software) resolve(at place) {
	check := func(key string, setting *string, fallback *filled[string], part string, oldest version.Version) {
		fallback.fill(setting, pins.Newest.Of(part))
		given, ok := resolveVersion(at.key(key), setting, pins.Newest.Of(part))
		if ok && (given.Major < oldest.Major || (given.Major == oldest.Major && given.Minor < oldest.Minor)) {
			at.key(key).refuse(*setting, "use "+oldest.String()+" or later")
		}
	}
	check("containerd", &s.Containerd, &s.defaultContainerd, pins.Containerd, version.Version{Major: 1, Minor: 7})
	check("runc", &s.Runc, &s.defaultRunc, pins.Runc, version.Version{Major: 1, Minor: 1})
	check("cniPlugins", &s.CNIPlugins, &s.defaultCNIPlugins, pins.CNIPlugins, version.Version{Major: 1, Minor: 1})
}

// Mirrors redirects nodes' downloads, for closed networks.
type Mirrors struct {
	// Registries are mirrors of image registries, by the registry's host name.
	Registries map[string]RegistryMirror `json:"registries"`
	// Files is an HTTPS URL. Nodes fetch https://HOST/PATH from URL/HOST/PATH.
	Files string `json:"files"`
}

// RegistryMirror stands in for one image registry.
type RegistryMirror struct {
	// Endpoint is the mirror's URL. Required.
	Endpoint string `json:"endpoint"`
}

var portSuffix = regexp.MustCompile(`:\d{1,5}$`)

func (m *Mirrors) resolve(at place) {
	given := m.Registries
	m.Registries = maps.Clone(given)
	for _, host := range sortedKeys(given) {
		if folded := strings.ToLower(host); folded != host {
			if _, twice := m.Registries[folded]; twice {
				at.key("registries").key(host).refuse(host, "this registry is given twice; keep one")
			}
			m.Registries[folded] = given[host]
			delete(m.Registries, host)
		}
	}
	for _, host := range sortedKeys(m.Registries) {
		at := at.key("registries").key(host)
		if !isDomain(portSuffix.ReplaceAllString(host, "")) {
			at.refuse(host, "name the registry by its host, such as registry.k8s.io")
		}
		checkURL(at.key("endpoint"), m.Registries[host].Endpoint, "https", "http")
	}
	if m.Files != "" {
		// Published checksums come the same way, so plain HTTP would let anyone on the path change both.
		checkURL(at.key("files"), m.Files, "https")
	}
}

// Agent says where the node agent comes from. By default Lazuli builds it, which needs Go.
type Agent struct {
	// Binaries are prebuilt agents of the cluster's node release, by platform: linux-amd64, linux-arm64 or windows-amd64.
	// Default: built with Go, by the program.
	Binaries map[string]AgentBinary `json:"binaries"`
}

// AgentBinary is one prebuilt agent.
type AgentBinary struct {
	// URL is where nodes download it. Required.
	URL string `json:"url"`
	// SHA256 is its checksum. Required.
	SHA256 string `json:"sha256"`
}

var sha256Pattern = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

func (a Agent) check(at place) {
	for _, platform := range sortedKeys(a.Binaries) {
		at, binary := at.key("binaries").key(platform), a.Binaries[platform]
		if !slices.ContainsFunc(pins.Platforms, func(known pins.Platform) bool { return known.String() == platform }) {
			at.refuse(platform, fmt.Sprintf("use one of %v", pins.Platforms))
		}
		checkURL(at.key("url"), binary.URL, "https", "http")
		if !sha256Pattern.MatchString(binary.SHA256) {
			at.key("sha256").refuse(binary.SHA256, "give the 64 hexadecimal digits that sha256sum prints")
		}
	}
}

func checkURL(at place, text string, schemes ...string) {
	parsed, err := url.Parse(text)
	if err == nil && (parsed.User != nil || strings.ContainsAny(text, "?#")) {
		at.refuse("", "this URL is not kept secret; give it without credentials, query or fragment")
		return
	}
	for _, scheme := range schemes {
		if err == nil && strings.HasPrefix(text, scheme+"://") && parsed.Hostname() != "" &&
			!strings.Contains(text, " ") {
			return
		}
	}
	at.refuse(text, "give a URL that starts with "+strings.Join(schemes, ":// or ")+"://")
}
