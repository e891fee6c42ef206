package render

import (
	"fmt"
	"path"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Version 2 of the format is read by containerd 1.7 and 2.x alike.
type containerdConfig struct {
	Version int `toml:"version"`
	Plugins struct {
		CRI criConfig `toml:"io.containerd.grpc.v1.cri"`
		// Runtime is for a setting that only containerd 2 has. 1.7 ignores the section.
		Runtime struct {
			StatsPeriod string `toml:"stats_collect_period"`
		} `toml:"io.containerd.cri.v1.runtime,omitempty"`
	} `toml:"plugins"`
}

type criConfig struct {
	PauseImage          string `toml:"sandbox_image"`
	RestrictOOMScoreAdj bool   `toml:"restrict_oom_score_adj,omitempty"`
	Containerd          struct {
		Runtimes map[string]containerRuntime `toml:"runtimes"`
	} `toml:"containerd,omitempty"`
	CNI struct {
		BinDir   string `toml:"bin_dir"`
		ConfDir  string `toml:"conf_dir"`
		Template string `toml:"conf_template,omitempty"`
	} `toml:"cni"`
	Registry struct {
		ConfigPath string `toml:"config_path"`
	} `toml:"registry"`
}

type containerRuntime struct {
	Type    string `toml:"runtime_type"`
	Options struct {
		SystemdCgroup bool
	} `toml:"options"`
}

// The firewall masquerades instead of the bridge, which would also hide pods' addresses from pods on other nodes.
const cniConfig = `{
  "cniVersion": "1.0.0",
  "name": "lazuli",
  "plugins": [
    {"type": "` + layout.PolicyPluginName + `"},
    {
      "type": "bridge",
      "bridge": "` + layout.PodBridge + `",
      "isDefaultGateway": true,
      "hairpinMode": true,
      "mtu": %d,
      "ipam": {"type": "host-local", "dataDir": "/run/cni-addresses", "ranges": [[{"subnet": %q}]]}
    },
    {"type": "portmap", "capabilities": {"portMappings": true}}
  ]
}
`

// CNIConfig renders a Linux node's, for its pod range. An MTU of 0 leaves it to the kernel.
func CNIConfig(config nodeconfig.Config, podRange string) string {
	return fmt.Sprintf(cniConfig, config.Cluster.MTU, podRange)
}

// ContainerdConfig is the path of containerd's settings.
const ContainerdConfig = "/etc/containerd/config.toml"

// containerdConfig has what all systems share.
func (c renderer) containerdConfig() containerdConfig {
	config := containerdConfig{Version: 2}
	cri := &config.Plugins.CRI
	cri.PauseImage, cri.Registry.ConfigPath = c.Software.PauseImage, c.path(layout.RegistryDir)
	cri.CNI.BinDir, cri.CNI.ConfDir = c.path(layout.CNIBinDir), c.path(path.Dir(layout.CNIConfig))
	return config
}

func (c renderer) renderContainerd(files *fileSet) {
	const service, templatePath = "containerd", "/etc/containerd/cni.json.template"
	config, runc := c.containerdConfig(), containerRuntime{Type: "io.containerd.runc.v2"}
	runc.Options.SystemdCgroup = true
	cri := &config.Plugins.CRI
	cri.Containerd.Runtimes = map[string]containerRuntime{"runc": runc}
	cri.RestrictOOMScoreAdj = true // No container may outlast containerd when memory runs out.
	// The kubelet samples as often. By default containerd reads every container's counters each second.
	config.Plugins.Runtime.StatsPeriod = "10s"
	if c.Cluster.PodNetwork.IsBuiltIn() {
		cri.CNI.Template = templatePath
		// containerd fills in the node's range once Kubernetes has assigned it.
		files.text(service, templatePath, CNIConfig(c.Config, "{{.PodCIDR}}"))
	}
	files.toml(service, ContainerdConfig, config)

	after, mount := "network-online.target", ""
	if c.Pool != nil && len(c.Pool.DataDisks) > 0 {
		// A size's temporary disk is mounted on /mnt, and would hide what had been mounted below that.
		after, mount = after+" mnt.mount", "ExecStartPre="+layout.Agent+" mount\nTimeoutStartSec=10min\n"
	}
	var outbound string
	for _, variable := range environment(layout.Outbound(c.Config)) {
		outbound += fmt.Sprintf("Environment=%q\n", variable.Name+"="+variable.Value)
	}
	renderUnit(files, service, after, mount+outbound+`Type=notify
ExecStart=`+layout.BinDir+`/containerd
Delegate=yes
KillMode=process
OOMScoreAdjust=-999
LimitNOFILE=1048576
TasksMax=infinity`)
}
