package toolcache

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const ciliumModule, ciliumVersion, ciliumOperator = "github.com/cilium/cilium", "1.19.6", "cilium-operator-generic"

var ciliumTool = tool{
	name:      "cilium",
	module:    "cilium",
	tags:      "osusergo,ipam_provider_operator",
	linkFlags: "-X " + ciliumModule + "/pkg/version.ciliumVersion=" + ciliumVersion,
	programs: map[string]string{
		"cilium-agent":            ciliumModule + "/daemon",
		"cilium-cni":              ciliumModule + "/plugins/cilium-cni",
		"cilium-dbg":              ciliumModule + "/cilium-dbg",
		"cilium-health":           ciliumModule + "/cilium-health",
		"cilium-health-responder": ciliumModule + "/cilium-health/responder",
		"cilium-mount":            ciliumModule + "/tools/mount",
		"cilium-sysctlfix":        ciliumModule + "/tools/sysctlfix",
		ciliumOperator:            ciliumModule + "/operator",
	},
}

// Cilium gets the images of its agent, without Envoy, and of its operator. It also returns the folder of its chart.
func (c Cache) Cilium(ctx context.Context) (images Site, chart string, err error) {
	// The agent compiles its BPF programs on each node.
	flags := []string{
		"--variant=essential", "--include=clang-19,bpftool,iproute2,iptables,ipset,kmod,mount", "--skip=output/dev",
		"--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-exclude=/usr/share/locale/*",
		"--dpkgopt=path-exclude=/usr/lib/gcc/*", "--dpkgopt=path-exclude=/usr/include/*",
		`--customize-hook=ln -s clang-19 "$1/usr/bin/clang"`,
	}
	programs, programsErr := c.tool(ctx, ciliumTool)
	module, moduleErr := c.moduleOf(ciliumTool)
	base, baseErr := c.ensure("cilium-base", fmt.Sprint(flags), func(dir string) error {
		return c.bootstrap(ctx, dir, "base.tar", flags...)
	})
	if err := errors.Join(programsErr, moduleErr, baseErr); err != nil {
		return "", "", err
	}
	source, err := moduleDir(ctx, module, ciliumModule)
	if err != nil {
		return "", "", err
	}
	images, err = c.site(ctx, "cilium", programs+base, func(s siteWriter) error {
		operator := image{programs: []string{filepath.Join(programs, ciliumOperator)}}
		return errors.Join(s.publishCiliumAgent(filepath.Join(base, "base.tar"), programs, source),
			s.publishImages(map[string]image{"quay.io/cilium/operator-generic:v" + ciliumVersion: operator}))
	})
	return images, filepath.Join(source, "install", "kubernetes", "cilium"), err
}

func (s siteWriter) publishCiliumAgent(base, programs, source string) error {
	files := map[string]string{
		"init-container.sh": filepath.Join(source, "images/cilium/init-container.sh"),
		"install-plugin.sh": filepath.Join(source, "plugins/cilium-cni/install-plugin.sh"),
		"cni-uninstall.sh":  filepath.Join(source, "plugins/cilium-cni/cni-uninstall.sh"),
	}
	for name := range ciliumTool.programs {
		switch path := filepath.Join(programs, name); name {
		case ciliumOperator:
		case "cilium-cni":
			files["opt/cni/bin/"+name] = path
		default:
			files["usr/bin/"+name] = path
		}
	}
	walkErr := fs.WalkDir(os.DirFS(source), "bpf", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files["var/lib/cilium/"+path] = filepath.Join(source, path)
		}
		return err
	})
	own, ownErr := tarOf(files, &tar.Header{Typeflag: tar.TypeSymlink, Name: "usr/bin/cilium", Linkname: "cilium-dbg"})
	root, rootErr := os.ReadFile(base)
	lower, lowerErr := compressed(root)
	upper, upperErr := compressed(own)
	if err := errors.Join(walkErr, ownErr, rootErr, lowerErr, upperErr); err != nil {
		return err
	}
	config := v1.Config{Env: []string{"PATH=/usr/sbin:/usr/bin"}}
	return s.publishImage("quay.io/cilium/cilium:v"+ciliumVersion, config, lower, upper)
}
