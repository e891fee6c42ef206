package layout

import (
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// HostAgent is the address of Azure's own services to a VM.
const HostAgent = "168.63.129.16"

// The variables of [Outbound]. Every program that needs them is written in Go, which adds the CAs in such a folder to
// the image's.
const (
	HTTPSProxyVariable = "HTTPS_PROXY"
	HTTPProxyVariable  = "HTTP_PROXY"
	NoProxyVariable    = "NO_PROXY"
	CADirVariable      = "SSL_CERT_DIR"
)

// TrustedCAs has a folder for each bundle. Its name follows the content, so that a new one restarts those who read it.
const TrustedCAs = "/etc/lazuli/trusted-cas"

// TrustedCAFile is where a config's bundle goes.
func TrustedCAFile(config nodeconfig.Config) string { return trustedCADir(config) + "/ca.crt" }

func trustedCADir(config nodeconfig.Config) string {
	return TrustedCAs + "/" + digest.Short(config.TrustedCAs)
}

// A range matches only a URL that has an address, so no name on the internet is caught by these.
var neverProxied = []string{
	"localhost", "127.0.0.0/8", "169.254.0.0/16", HostAgent, "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16",
	"100.64.0.0/10", ".svc", ".cluster.local",
}

// Outbound is the environment in which a program uses a config's proxy and CAs. It may be empty.
func Outbound(config nodeconfig.Config) map[string]string {
	variables, cluster := map[string]string{}, config.Cluster
	if config.TrustedCAs != "" {
		variables[CADirVariable] = trustedCADir(config)
	}
	if proxy := config.Proxy; proxy.URL != "" {
		own := []string{
			naming.APIHost(cluster.Name), cluster.APIAddress.String(), cluster.PodCIDR.String(), cluster.ServiceCIDR.String(),
		}
		variables[HTTPSProxyVariable], variables[HTTPProxyVariable] = proxy.URL, proxy.URL
		variables[NoProxyVariable] = strings.Join(slices.Concat(neverProxied, own, proxy.Bypass), ",")
	}
	return variables
}
