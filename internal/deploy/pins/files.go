package pins

import (
	"fmt"

	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// Platform is a system and an architecture, as Go names them.
type Platform struct{ OS, Architecture string }

// Windows is the one platform that is not Linux.
var Windows = Platform{"windows", vmsize.AMD64}

// Platforms are those that nodes may have.
var Platforms = []Platform{{"linux", vmsize.AMD64}, {"linux", vmsize.ARM64}, Windows}

func (p Platform) String() string { return p.OS + "-" + p.Architecture }

// File is a release download. It is checked against SHA256 where Lazuli pins one, and otherwise
// against the sum that its makers publish at SumURL.
type File struct{ URL, SHA256, SumURL string }

// ChecksumOf starts the names of the parts that are checksums.
const ChecksumOf = "the checksum of "

var pinnedSums = map[string]string{
	"containerd 2.3.4 linux-amd64": "9d68969855fbf676cdb8ed758e420fb048d61f984f61de3e53eddfebe484d168",
	"runc 1.4.3 linux-amd64":       "f6ae8efc0fa40079e1475e97cbe9d1bd3f106a28d6af78a11d9f1bd565515e60",
	"cni 1.9.1 linux-amd64":        "b98f74a0f8522f0a83867178729c1aa70f2158f90c45a2ca8fa791db1c76b303",
	"containerd 2.3.4 linux-arm64": "a985fbb7e18fc0362d31a055338f5d7b0e087a3e27f14c70d1c5965399a29f95",
	"runc 1.4.3 linux-arm64":       "633301e2e32f8a5ad54031aab4901eb00308bec677dd15faa2751e8f9dab5ca4",
	"cni 1.9.1 linux-arm64":        "56171987d3947707c3563db2f4001bccaf50fd63468611b9f3cbecb1375ee7ec",
}

func (s Set) file(name, version string, platform Platform, url, sumURL string) File {
	if sum := s.Of(ChecksumOf + name + " " + version + " " + platform.String()); sum != "" {
		return File{URL: url, SHA256: sum}
	}
	return File{URL: url, SumURL: sumURL}
}

// KubernetesFile locates kubelet, kube-proxy, kubeadm or kubectl.
func (s Set) KubernetesFile(binary, version string, platform Platform) File {
	url := fmt.Sprintf("https://dl.k8s.io/release/v%s/bin/%s/%s/%s", version, platform.OS, platform.Architecture, binary)
	if platform == Windows {
		url += ".exe"
	}
	return s.file(binary, version, platform, url, url+".sha256")
}

// ContainerdFile locates an archive that holds containerd's programs under bin/.
func (s Set) ContainerdFile(version string, platform Platform) File {
	url := fmt.Sprintf("https://github.com/containerd/containerd/releases/download/v%[1]s/containerd-%[1]s-%s.tar.gz",
		version, platform)
	return s.file("containerd", version, platform, url, url+".sha256sum")
}

// RuncFile locates the runc program, which Windows does without.
func (s Set) RuncFile(version string, platform Platform) File {
	if platform == Windows {
		return File{}
	}
	base := "https://github.com/opencontainers/runc/releases/download/v" + version
	return s.file("runc", version, platform, base+"/runc."+platform.Architecture, base+"/runc.sha256sum")
}

// CNIPluginsFile locates a flat archive of the CNI plugins.
func (s Set) CNIPluginsFile(version string, platform Platform) File {
	url := fmt.Sprintf(
		"https://github.com/containernetworking/plugins/releases/download/v%[1]s/cni-plugins-%s-v%[1]s.tgz", version,
		platform)
	return s.file("cni", version, platform, url, url+".sha256")
}
