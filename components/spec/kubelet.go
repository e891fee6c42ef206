package spec

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Kubelet tunes a pool's kubelets.
type Kubelet struct {
	// MaxPods is from 10 to 250. Default: 110.
	MaxPods int `json:"maxPods" node:"maxPods" example:"50"`
	// Config has fields of KubeletConfiguration, which are laid over Lazuli's. A podPidsLimit of -1 lifts the limit of 8192
	// processes and threads for each Linux pod.
	Config Values `json:"config" node:"kubelet" example:"{imageGCHighThresholdPercent: 90}"`
}

const (
	reliedOn = "Lazuli depends on its own value for this; remove it"
	weakens  = "this could undo a safeguard of the cluster; remove it"
)

var ownedKubeletFields = map[string]string{
	"maxPods":            "set kubelet.maxPods instead",
	"registerWithTaints": "set the pool's taints instead",

	"address": reliedOn, "apiVersion": reliedOn, "cgroupDriver": reliedOn, "clusterDomain": reliedOn,
	"containerRuntimeEndpoint": reliedOn, "enableServer": reliedOn, "healthzBindAddress": reliedOn, "healthzPort": reliedOn,
	"kind": reliedOn, "podCIDR": reliedOn, "port": reliedOn, "providerID": reliedOn, "registerNode": reliedOn,
	"rotateCertificates": reliedOn, "runOnce": reliedOn,

	"authentication": weakens, "authorization": weakens, "readOnlyPort": weakens, "serverTLSBootstrap": weakens,
	"staticPodPath": weakens, "staticPodURL": weakens, "staticPodURLHeader": weakens, "tlsCertFile": weakens,
	"tlsPrivateKeyFile": weakens,
}

func (k *Kubelet) resolve(at place) {
	defaultTo(&k.MaxPods, 110)
	at.key("maxPods").between(k.MaxPods, 10, 250) // A node has one /24.
	checkShape(at.key("config"), kubeletFields, k.Config)
	for _, field := range sortedKeys(k.Config) {
		if remedy := ownedKubeletFields[field]; remedy != "" {
			at.key("config").key(field).refuse(fmt.Sprint(k.Config[field]), remedy)
		}
	}
}

var (
	sysctlPattern = regexp.MustCompile(`^[a-z]+(\.[\w-]+)+$`)
	// The kubelet sets most of these itself at each start.
	ownedSysctls = regexp.MustCompile(`^(net\.ipv4\.ip_forward|net\.ipv4\.conf\.[^.]+\.forwarding|` +
		`net\.bridge\.bridge-nf-call-iptables|vm\.(overcommit_memory|panic_on_oom)|` +
		`kernel\.(panic|panic_on_oops|keys\.root_max(keys|bytes)))$`)
)

func checkSysctls(at place, sysctls map[string]string, system OS) {
	if system == Windows && len(sysctls) > 0 {
		at.refuse("", "Windows has none; remove these")
	}
	for _, name := range sortedKeys(sysctls) {
		switch at, value := at.key(name), sysctls[name]; {
		case !sysctlPattern.MatchString(name):
			at.refuse(name, "name it with dots, such as vm.max_map_count")
		case ownedSysctls.MatchString(name):
			at.refuse(value, reliedOn)
		case strings.HasSuffix(name, ".route_localnet"): // It opens what listens on a node's loopback to its pods.
			at.refuse(value, weakens)
		case strings.TrimSpace(value) == "" || strings.ContainsFunc(value, unicode.IsControl) || strings.HasSuffix(value, `\`):
			at.refuse(value, "give a value on one line, with spaces between its parts")
		}
	}
}
