package toolcache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// mainModule builds the newest Kubernetes and all else that can share its libraries, which the library's own module has
// too.
const mainModule = "kube37"

// minor is what the sandbox has for one minor version of Kubernetes.
type minor struct {
	// version is the one that can be had without dl.k8s.io: built from module or, with none, packaged by conda-forge.
	version, module string
	// These are the tags that Lazuli asks for.
	etcd, cloudController, autoscaler string
}

var minors = map[string]minor{
	"v1.33": {"1.33.4", "", "v3.5.33", "v1.33.17", "v1.33.5"},
	"v1.34": {"1.34.3", "", "v3.6.15", "v1.34.13", "v1.34.4"},
	"v1.35": {"1.35.12", "kube35", "v3.6.15", "v1.35.9", "v1.35.1"},
	"v1.36": {"1.36.8", "kube36", "v3.6.15", "v1.36.7", "v1.36.1"},
	"v1.37": {"1.37.3", mainModule, "v3.7.3", "v1.37.6", "v1.37.0"},
}

// formerCloudControllers are the tags that earlier releases of Lazuli ask for, so that an update from them can be
// rehearsed.
var formerCloudControllers = map[string][]string{
	"v1.33": {"v1.33.12"},
	"v1.34": {"v1.34.9"},
	"v1.35": {"v1.35.4", "v1.35.8"},
	"v1.36": {"v1.36.0", "v1.36.5"},
}

// formerEtcd is like them, for the newest Kubernetes. It is also kubeadm's own choice.
const formerEtcd = "3.7.0-0"

var newest = minors["v1.37"]

var etcdModules = map[string]string{"3.5.33": "etcd35", "3.6.15": "kube36", "3.7.0": mainModule, "3.7.3": "etcd37"}

// What mainModule builds, under whichever tag is asked for.
const coreDNSVersion, cloudControllerVersion = "1.14.6", "1.37.6"

var controllersTool = tool{
	name:   "controllers",
	module: mainModule,
	programs: map[string]string{
		"coredns":                  "./coredns",
		"cloud-controller-manager": "sigs.k8s.io/cloud-provider-azure/cmd/cloud-controller-manager",
	},
}

var kubernetesPrograms = []string{
	"kubeadm", "kubelet", "kubectl", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy",
}

// Kubernetes is one release as the machines download it.
type Kubernetes struct {
	Site    Site
	Kubectl string
}

// Kubernetes gets a release, such as 1.37.3, with the images that a cluster of it pulls.
func (c Cache) Kubernetes(ctx context.Context, version string) (Kubernetes, error) {
	version = strings.TrimPrefix(strings.ToLower(version), "v")
	known, served := minors[semver.MajorMinor("v"+version)]
	if !served || semver.Canonical("v"+version) != "v"+version || semver.Prerelease("v"+version) != "" {
		return Kubernetes{}, fmt.Errorf("the sandbox has no Kubernetes %q; use one of %s", version, packagedVersions())
	}
	programs, err := c.kubernetesPrograms(ctx, version, known)
	if err != nil {
		return Kubernetes{}, err
	}
	etcd, etcdErr := c.etcdOf(ctx, known)
	controllers, controllersErr := c.tool(ctx, controllersTool)
	if err := errors.Join(etcdErr, controllersErr); err != nil {
		return Kubernetes{}, err
	}
	site, err := c.site(ctx, "kubernetes-"+version, fmt.Sprint(known, programs, etcd, controllers),
		func(s siteWriter) error {
			return errors.Join(s.publishKubernetes(version, programs),
				s.publishControlPlane(ctx, version, known, programs, controllers, etcd))
		})
	return Kubernetes{site, filepath.Join(programs, "kubectl")}, err
}

func packagedVersions() string {
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(minors)) {
		versions = append(versions, minors[name].version)
	}
	return strings.Join(versions, ", ")
}

// etcdOf has the folder of each etcd that a version of Lazuli asks for with this Kubernetes, by its tag.
func (c Cache) etcdOf(ctx context.Context, known minor) (_ map[string]string, err error) {
	folders := map[string]string{known.etcd: ""}
	if known == newest {
		folders[formerEtcd] = ""
	}
	for tag := range folders {
		if folders[tag], err = c.tool(ctx, etcdTool(tag)); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

func etcdVersion(tag string) string { return strings.TrimSuffix(strings.TrimPrefix(tag, "v"), "-0") }

func etcdTool(tag string) tool {
	version := etcdVersion(tag)
	return tool{
		name:     "etcd-" + version,
		module:   etcdModules[version],
		programs: map[string]string{"etcd": "go.etcd.io/etcd/server/v3"},
		releases: map[string]release{
			"etcd": github("etcd-io/etcd", version, "etcd-v"+version+"-linux-amd64.tar.gz", "SHA256SUMS", "etcd"),
		},
	}
}

func kubernetesStamp(version string) (flags string) {
	numbers := strings.Split(version, ".")
	for _, variables := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags += fmt.Sprintf(" -X %[1]s.gitVersion=v%s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s", variables,
			version, numbers[0], numbers[1])
	}
	return flags
}

func (c Cache) kubernetesPrograms(ctx context.Context, version string, known minor) (string, error) {
	t := tool{
		name:      "kubernetes-" + version,
		module:    known.module,
		programs:  map[string]string{},
		releases:  map[string]release{},
		linkFlags: kubernetesStamp(version),
	}
	for _, program := range kubernetesPrograms {
		url := "https://dl.k8s.io/release/v" + version + "/bin/linux/amd64/" + program
		t.programs[program], t.releases[program] = "k8s.io/kubernetes/cmd/"+program, release{
			url:    url,
			sumURL: url + ".sha256",
		}
	}
	if version == known.version && known.module != "" {
		return c.tool(ctx, t)
	}
	return c.ensure(t.name, fmt.Sprint(t), func(dir string) error {
		switch {
		case c.tryReleases(ctx, t.releases, dir):
			return nil
		case version != known.version:
			return fmt.Errorf("it needs dl.k8s.io; without that, use one of %s", packagedVersions())
		}
		return installPackaged(ctx, version, dir)
	})
}

func installPackaged(ctx context.Context, version, dir string) error {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return errors.New("without dl.k8s.io, this version comes from conda-forge; install micromamba")
	}
	prefix := filepath.Join(dir, "conda")
	if err := run(ctx, dir, nil, "micromamba", "create", "--yes", "--prefix", prefix, "--override-channels",
		"--channel", "conda-forge", "kubernetes="+version); err != nil {
		return err
	}
	for _, program := range kubernetesPrograms {
		if err := os.Rename(filepath.Join(prefix, "bin", program), filepath.Join(dir, program)); err != nil {
			return err
		}
	}
	return os.RemoveAll(prefix)
}

func (s siteWriter) publishKubernetes(version, programs string) error {
	for _, program := range []string{"kubeadm", "kubelet", "kubectl"} {
		content, err := os.ReadFile(filepath.Join(programs, program))
		if err != nil {
			return err
		}
		// Kubernetes publishes bare sums.
		name := "files/dl.k8s.io/release/v" + version + "/bin/linux/amd64/" + program
		if err := errors.Join(s.write(name, content),
			s.write(name+".sha256", fmt.Appendf(nil, "%x", sha256.Sum256(content)))); err != nil {
			return err
		}
	}
	return nil
}

func (s siteWriter) publishControlPlane(
	ctx context.Context, version string, known minor, programs, controllers string, etcd map[string]string,
) error {
	listed, err := exec.CommandContext(ctx, filepath.Join(programs, "kubeadm"), "config", "images", "list",
		"--kubernetes-version", version).Output()
	if err != nil {
		return err
	}
	kubeadmsChoice := func(repository string) string {
		_, rest, _ := strings.Cut(string(listed), repository)
		tag, _, _ := strings.Cut(rest, "\n")
		return repository + tag
	}
	images := map[string]image{
		kubeadmsChoice("registry.k8s.io/etcd:"): entering(etcd[known.etcd], "etcd").ofVersion(
			etcdVersion(known.etcd)),
		kubeadmsChoice("registry.k8s.io/pause:"): s.pause(),
		kubeadmsChoice("registry.k8s.io/coredns/coredns:"): entering(controllers, "coredns").ofVersion(
			coreDNSVersion),
		"registry.k8s.io/autoscaling/cluster-autoscaler:" + known.autoscaler: s.placeholder("/cluster-autoscaler"),
		// Without the protocols' names nft lists numbers, and a restarted kube-proxy deletes its own rules as
		// strangers.
		"registry.k8s.io/kube-proxy:v" + version: {
			programs: []string{filepath.Join(programs, "kube-proxy"), filepath.Join(s.root, "usr/sbin/nft")},
			copied:   []string{"etc/protocols"},
		},
	}
	for _, tag := range append([]string{known.cloudController},
		formerCloudControllers[semver.MajorMinor("v"+version)]...) {
		images["mcr.microsoft.com/oss/v2/kubernetes/azure-cloud-controller-manager:"+tag] = entering(controllers,
			"cloud-controller-manager").ofVersion(cloudControllerVersion)
	}
	for tag, folder := range etcd {
		images["registry.k8s.io/etcd:"+tag] = entering(folder, "etcd")
	}
	for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		images["registry.k8s.io/"+program+":v"+version] = entering(programs, program)
	}
	return s.publishImages(images)
}
