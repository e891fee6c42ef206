package toolcache

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

var routerTool = tool{
	name:     "kube-router",
	module:   "router",
	programs: map[string]string{"kube-router": "github.com/cloudnativelabs/kube-router/v2/cmd/kube-router"},
}

// router gets the image that enforces network policies.
func (c Cache) router(ctx context.Context) (Site, error) {
	const name, version = "docker.io/cloudnativelabs/kube-router:v2.11.1", "2.1.0"
	flags := []string{"--variant=extract", "--include=iptables,ipset,busybox-static", "--skip=output/dev"}
	programs, programsErr := c.tool(ctx, routerTool)
	base, err := c.ensure("router-base", fmt.Sprint(flags), func(dir string) error {
		return c.bootstrap(ctx, dir, "base.tar", flags...)
	})
	if err := errors.Join(programsErr, err); err != nil {
		return "", err
	}
	return c.site(ctx, "kube-router", name+programs+base, func(s siteWriter) error {
		// Packages that are only unpacked have none of their links.
		links := []*tar.Header{{Typeflag: tar.TypeSymlink, Name: "lib64", Linkname: "usr/lib64"}}
		for target, commands := range map[string][]string{
			"/usr/bin/busybox":            {"sh", "grep", "sleep"},
			"/usr/sbin/xtables-nft-multi": {"iptables", "iptables-save", "iptables-restore"},
		} {
			for _, command := range commands {
				links = append(links, &tar.Header{Typeflag: tar.TypeSymlink, Name: "usr/local/bin/" + command, Linkname: target})
			}
		}
		own, ownErr := tarOf(map[string]string{"usr/local/bin/kube-router": filepath.Join(programs, "kube-router")}, links...)
		root, rootErr := os.ReadFile(filepath.Join(base, "base.tar"))
		lower, lowerErr := compressed(root)
		upper, upperErr := compressed(own)
		if err := errors.Join(ownErr, rootErr, lowerErr, upperErr); err != nil {
			return err
		}
		config := v1.Config{Entrypoint: []string{"kube-router"}, Env: []string{"PATH=/usr/local/bin:/usr/sbin"}}
		return errors.Join(s.publishImage(name, config, lower, upper),
			s.write(standInsFile, []byte(name+" is version "+version+"\n")))
	})
}
