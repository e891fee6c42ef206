package toolcache

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// runtimeVersions are those of containerd, runc and the CNI plugins.
type runtimeVersions struct{ containerd, runc, cniPlugins string }

// Lazuli's defaults, and those of Debian trixie for stacks that choose older ones.
var defaultRuntime, debianRuntime = runtimeVersions{"2.3.4", "1.4.3", "1.9.1"},
	runtimeVersions{"1.7.24", "1.1.15", "1.1.1"}

func (v runtimeVersions) releases() (containerd, runc, cniPlugins release) {
	containerdArchive := "containerd-" + v.containerd + "-linux-amd64.tar.gz"
	pluginsArchive := "cni-plugins-linux-amd64-v" + v.cniPlugins + ".tgz"
	return github("containerd/containerd", v.containerd, containerdArchive, containerdArchive+".sha256sum", ""),
		github("opencontainers/runc", v.runc, "runc.amd64", "runc.sha256sum", ""),
		github("containernetworking/plugins", v.cniPlugins, pluginsArchive, pluginsArchive+".sha256", "")
}

var (
	runtimeTool = tool{
		name:   "containerd",
		module: "runtime",
		tags:   "no_devmapper,no_zfs",
		programs: map[string]string{
			"containerd":              "github.com/containerd/containerd/v2/cmd/containerd",
			"containerd-shim-runc-v2": "github.com/containerd/containerd/v2/cmd/containerd-shim-runc-v2",
			"ctr":                     "github.com/containerd/containerd/v2/cmd/ctr",
			"bridge":                  "github.com/containernetworking/plugins/plugins/main/bridge",
			"loopback":                "github.com/containernetworking/plugins/plugins/main/loopback",
			"host-local":              "github.com/containernetworking/plugins/plugins/ipam/host-local",
			"portmap":                 "github.com/containernetworking/plugins/plugins/meta/portmap",
		},
		linkFlags: "-X github.com/containerd/containerd/v2/version.Version=v" + defaultRuntime.containerd +
			" -X github.com/containernetworking/plugins/pkg/utils/buildversion.BuildVersion=v" +
			defaultRuntime.cniPlugins,
	}
	runcTool = tool{
		name:      "runc",
		module:    "runtime",
		programs:  map[string]string{"runc": "github.com/opencontainers/runc"},
		cgo:       true,
		tags:      "seccomp,netgo,osusergo",
		linkFlags: "-linkmode=external -extldflags=-static",
	}
)

// runtime gets the container runtime's files.
func (c Cache) runtime(ctx context.Context) (Site, error) {
	recipe, err := runtimeTool.recipe()
	if err != nil {
		return "", err
	}
	return c.site(ctx, "runtime", fmt.Sprint(recipe, runcTool), func(s siteWriter) error {
		err := s.publishRuntime(debianRuntime, filepath.Join(s.extra, "usr/bin"), filepath.Join(s.extra, "usr/sbin"),
			filepath.Join(s.extra, "usr/lib/cni"))
		if err != nil || c.copyReleases(ctx, s) {
			return err
		}
		if err := errors.Join(c.NeedPackage(ctx, "gcc", "gcc"), c.NeedPackage(ctx, "pkg-config", "pkg-config"),
			c.NeedFile(ctx, "/usr/include/stdlib.h", "libc6-dev"),
			c.NeedFile(ctx, "/usr/include/seccomp.h", "libseccomp-dev")); err != nil {
			return err
		}
		programs, programsErr := c.tool(ctx, runtimeTool)
		runc, runcErr := c.tool(ctx, runcTool)
		if err := errors.Join(programsErr, runcErr); err != nil {
			return err
		}
		return errors.Join(s.publishRuntime(defaultRuntime, programs, runc, programs),
			s.listOwnBuilds(defaultRuntime.releases()))
	})
}

// copyReleases serves the makers' own files, which have the sums that Lazuli pins.
func (c Cache) copyReleases(ctx context.Context, s siteWriter) bool {
	containerd, runc, cniPlugins := defaultRuntime.releases()
	for _, file := range []release{containerd, runc, cniPlugins} {
		content, had := c.tryRelease(ctx, file)
		if !had || s.publish(file, content) != nil {
			return false
		}
	}
	return true
}

// listOwnBuilds gives the machines' image the sums of files that differ from their makers'.
func (s siteWriter) listOwnBuilds(files ...release) error {
	var list []byte
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(s.dir, filePath(file.url)))
		if err != nil {
			return err
		}
		list = fmt.Appendf(list, "%x  %s\n", sha256.Sum256(content), file.url)
	}
	return s.write(ownBuildsFile, list)
}

func filePath(url string) string { return "files/" + strings.TrimPrefix(url, "https://") }

// publish puts a file at its URL, and its sum beside it in the form that sha256sum prints.
func (s siteWriter) publish(file release, content []byte) error {
	return errors.Join(s.write(filePath(file.url), content),
		s.write(filePath(file.sumURL), fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), path.Base(file.url))))
}

func (s siteWriter) publishRuntime(versions runtimeVersions, containerdDir, runcDir, pluginsDir string) error {
	containerd, runc, cniPlugins := versions.releases()
	program, err := os.ReadFile(filepath.Join(runcDir, "runc"))
	if err != nil {
		return err
	}
	return errors.Join(s.publish(runc, program),
		s.publishArchive(containerd, containerdDir, "bin/", "containerd", "containerd-shim-runc-v2", "ctr"),
		s.publishArchive(cniPlugins, pluginsDir, "./", "bridge", "host-local", "loopback", "portmap"))
}

func (s siteWriter) publishArchive(file release, from, into string, programs ...string) error {
	files := map[string]string{}
	for _, program := range programs {
		files[into+program] = filepath.Join(from, program)
	}
	plain, err := tarOf(files)
	if err != nil {
		return err
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err = zipper.Write(plain)
	return errors.Join(err, zipper.Close(), s.publish(file, zipped.Bytes()))
}
