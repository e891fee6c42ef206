package toolcache

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Suite is Kubernetes' own end-to-end tests, for its newest version.
type Suite struct {
	// Programs are e2e.test and ginkgo, by name.
	Programs map[string]string
	// Site has the images that the tests pull.
	Site Site
}

var suiteTool = tool{
	name:      "test-programs",
	module:    mainModule,
	linkFlags: kubernetesStamp(newest.version),
	programs: map[string]string{
		"ginkgo":           "github.com/onsi/ginkgo/v2/ginkgo",
		"agnhost":          "k8s.io/kubernetes/test/images/agnhost",
		"nnp":              "k8s.io/kubernetes/test/images/nonewprivs",
		"sample-apiserver": "k8s.io/sample-apiserver",
	},
}

// Suite gets the tests and their images.
func (c Cache) Suite(ctx context.Context) (Suite, error) {
	programs, programsErr := c.tool(ctx, suiteTool)
	source, sourceErr := c.moduleOf(suiteTool)
	base, baseErr := c.testBase(ctx)
	if err := errors.Join(programsErr, sourceErr, baseErr); err != nil {
		return Suite{}, err
	}
	tests, testsErr := c.ensure("e2e-tests", programs, func(dir string) error {
		return run(ctx, source, compilerEnvironment(), "go", "test", "-c", "-vet=off",
			"-ldflags=-s -w"+suiteTool.linkFlags, "-o", dir, "k8s.io/kubernetes/test/e2e")
	})
	site, err := c.site(ctx, "test-images", programs+base, func(s siteWriter) error {
		kubernetes, err := moduleDir(ctx, source, "k8s.io/kubernetes")
		applets, appletsErr := s.applets(ctx)
		if err := errors.Join(err, appletsErr); err != nil {
			return err
		}
		return s.publishTestImages(base, programs, filepath.Join(kubernetes, "test", "images"), applets)
	})
	return Suite{map[string]string{
		"ginkgo":   filepath.Join(programs, "ginkgo"),
		"e2e.test": filepath.Join(tests, "e2e.test"),
	}, site}, errors.Join(testsErr, err)
}

// testBase returns the archive of one Debian root, which stands in for the Alpine, BusyBox and Debian under upstream's
// images.
func (c Cache) testBase(ctx context.Context) (string, error) {
	flags := []string{
		"--variant=essential",
		"--include=bind9-dnsutils,curl,iproute2,netcat-openbsd,nginx,passwd,procps,socat,mount",
		"--skip=output/dev",
		"--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-exclude=/usr/share/locale/*",
		"--dpkgopt=path-exclude=/usr/share/man/*",
		`--customize-hook=chroot "$1" sh -ec "groupadd -g 50000 group-defined-in-image; ` +
			`useradd -u 1000 -G group-defined-in-image user-defined-in-image"`,
		// Debian's other shells drop the variables that have a hyphen in their name.
		`--customize-hook=ln -sf bash "$1/usr/bin/sh"`,
	}
	dir, err := c.ensure("test-base", fmt.Sprint(flags), func(dir string) error {
		return c.bootstrap(ctx, dir, "base.tar", flags...)
	})
	return filepath.Join(dir, "base.tar"), err
}

func (s siteWriter) publishTestImages(base, programs, sources string, applets []string) error {
	const appletDir, path = "opt/busybox/", "/usr/local/bin:/usr/sbin:/usr/bin"
	var err error
	layer := func(files map[string]string, entries ...*tar.Header) v1.Layer {
		content, tarErr := tarOf(files, entries...)
		made, layerErr := compressed(content)
		err = errors.Join(err, tarErr, layerErr)
		return made
	}
	link := func(name, target string) *tar.Header {
		return &tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	var links []*tar.Header
	for _, applet := range applets {
		if applet != "sh" {
			links = append(links, link(appletDir+applet, "/usr/bin/busybox"))
		}
	}
	root, rootErr := os.ReadFile(base)
	debian, err := compressed(root)
	err = errors.Join(rootErr, err)
	busybox := layer(map[string]string{"usr/bin/busybox": s.busybox()}, links...)
	agnhost := layer(map[string]string{
		"agnhost":       filepath.Join(programs, "agnhost"),
		"localhost.crt": filepath.Join(sources, "agnhost/porter/localhost.crt"),
		"localhost.key": filepath.Join(sources, "agnhost/porter/localhost.key"),
	}, link("agnhost-2", "agnhost"), &tar.Header{Typeflag: tar.TypeDir, Name: "uploads/", Mode: 0o755})
	page := func(animal string) v1.Layer {
		html := filepath.Join(sources, animal, "html")
		return layer(map[string]string{
			"data.json":     filepath.Join(html, "data.json"),
			animal + ".jpg": filepath.Join(html, animal+".jpg"),
		})
	}
	publish := func(name string, entrypoint, command []string, layers ...v1.Layer) {
		config := v1.Config{Entrypoint: entrypoint, Cmd: command, Env: []string{"PATH=" + path + ":/" + appletDir}}
		if strings.HasPrefix(name, "busybox:") {
			config.Env = []string{"PATH=/" + appletDir + ":" + path}
		}
		err = errors.Join(err, s.publishImage("registry.k8s.io/e2e-test-images/"+name, config,
			append([]v1.Layer{debian, busybox}, layers...)...))
	}
	words := strings.Fields
	publish("agnhost:2.66.1", words("/agnhost"), words("pause"), agnhost)
	publish("agnhost:2.55", words("/agnhost"), words("pause"), agnhost, layer(nil, link("older", "agnhost")))
	// A test mounts this image as a volume, and tells its files from the container's own by this name.
	err = errors.Join(err, s.write("os-release", []byte("NAME=\"Debian, in place of Alpine Linux\"\n")))
	publish("kitten:1.8", words("/agnhost"), words("test-webserver"), agnhost, page("kitten"), layer(map[string]string{
		"etc/os-release": filepath.Join(s.dir, "os-release"),
	}))
	publish("nautilus:1.8", words("/agnhost"), words("test-webserver"), agnhost, page("nautilus"))
	// One test runs /bin/sh and wants BusyBox's wording. Those that want the hyphens find sh on the path.
	shells := layer(nil, link("usr/bin/sh", "busybox"), link("usr/bin/sysctl", "busybox"),
		link(appletDir+"sh", "/usr/bin/bash"))
	// The storage tests read a file's group as a number, so agnhost's must have no name here.
	err = errors.Join(err, s.write("group", []byte("root:x:0:\nnobody:x:65534:\n")))
	publish("busybox:1.37.0-2", nil, words("sh"), shells, layer(map[string]string{
		"etc/group": filepath.Join(s.dir, "group"),
	}))
	publish("glibc-dns-testing:2.1.1", nil, words("bash"))
	publish("nginx:1.27.0-2", nil, []string{"nginx", "-g", "daemon off;"})
	publish("sample-apiserver:1.29.2", words("/sample-apiserver"), nil, layer(map[string]string{
		"sample-apiserver": filepath.Join(programs, "sample-apiserver"),
	}))
	setUID := &tar.Header{Name: "usr/local/bin/nnp", Mode: 0o6755}
	publish("nonewprivs:1.4", nil, words("nnp"), layer(map[string]string{
		setUID.Name: filepath.Join(programs, "nnp"),
	}, setUID))
	return err
}
