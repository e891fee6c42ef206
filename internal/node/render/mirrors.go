package render

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

type registryHost struct {
	endpoint     string
	Capabilities []string `toml:"capabilities"`
	OverridePath bool     `toml:"override_path,omitempty"`
	CA           string   `toml:"ca,omitempty"`
	DialTimeout  string   `toml:"dial_timeout,omitempty"`
}

func mirrorAt(endpoint string) registryHost {
	endpoint = strings.TrimRight(endpoint, "/")
	parsed, err := url.Parse(endpoint)
	// containerd appends /v2 unless told that the path has it, as for one project of a larger registry.
	hasAPIPath := err == nil && strings.HasPrefix(parsed.Path, "/v2/")
	return registryHost{endpoint: endpoint, Capabilities: []string{"pull", "resolve"}, OverridePath: hasAPIPath}
}

// MirrorAPI is the URL under which a mirror has its repositories.
func MirrorAPI(endpoint string) string {
	mirror := mirrorAt(endpoint)
	if mirror.OverridePath {
		return mirror.endpoint
	}
	return strings.TrimSuffix(mirror.endpoint, "/v2") + "/v2"
}

func (c renderer) renderMirrors(files *fileSet) {
	mirrors := map[string][]registryHost{}
	// The control plane has kube-router's image. This is there with policies off too, so that switching them rolls no pool.
	if c.Cluster.PodNetwork.IsBuiltIn() && !layout.IsWindows(c.Config) {
		own := mirrorAt(fmt.Sprintf("https://%s:%d", naming.APIHost(c.Cluster.Name), layout.JoinPort))
		own.CA, own.DialTimeout = layout.ClusterCA, "3s" // A load balancer with no healthy backend gives no answer.
		mirrors[layout.DockerHub] = []registryHost{own}
	}
	for registry, endpoint := range c.Mirrors.Registries {
		mirrors[registry] = append(mirrors[registry], mirrorAt(endpoint))
	}
	for _, registry := range slices.Sorted(maps.Keys(mirrors)) {
		folder := registry
		if name, port, hasPort := strings.Cut(registry, ":"); hasPort && layout.IsWindows(c.Config) {
			folder = name + "_" + port + "_" // No file's name has a colon there.
		}
		// containerd tries them in the file's order, which a map would lose.
		var content string
		for _, host := range mirrors[registry] {
			settings, err := toml.Marshal(host)
			files.fail(err)
			content += fmt.Sprintf("[host.%q]\n%s", host.endpoint, settings)
		}
		files.text("", layout.RegistryDir+"/"+folder+"/hosts.toml", content)
	}
}
