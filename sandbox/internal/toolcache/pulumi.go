package toolcache

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/semver"
)

const pulumiVersion = "v3.277.0"

// Pulumi returns the CLI: the installed one if it is new enough, and otherwise one built here.
func (c Cache) Pulumi(ctx context.Context) (string, error) {
	const name = "pulumi"
	if installed, err := exec.LookPath(name); err == nil {
		command := exec.CommandContext(ctx, installed, "version")
		command.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
		if version, err := command.Output(); err == nil &&
			semver.Compare(strings.TrimSpace(string(version)), pulumiVersion) >= 0 {
			return filepath.EvalSymlinks(installed)
		}
		c.say("%s is older than %s, so the sandbox uses its own", installed, pulumiVersion)
	}
	dir, err := c.tool(ctx, tool{
		name:      name,
		module:    mainModule,
		programs:  map[string]string{name: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi"},
		linkFlags: "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=" + pulumiVersion,
	})
	return filepath.Join(dir, name), err
}

// KubernetesProvider returns Pulumi's Kubernetes provider.
func (c Cache) KubernetesProvider(ctx context.Context) (string, error) {
	const name, version = "pulumi-resource-kubernetes", "4.34.2"
	archive := name + "-v" + version + "-" + runtime.GOOS + "-" + runtime.GOARCH + ".tar.gz"
	dir, err := c.tool(ctx, tool{
		name:     name,
		module:   mainModule,
		programs: map[string]string{name: "./provider"},
		releases: map[string]release{
			name: github("pulumi/pulumi-kubernetes", version, archive, "pulumi-kubernetes_"+version+"_checksums.txt",
				name),
		},
		linkFlags: "-X github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version=v" + version,
		// Only code generators run this line. Without the change the provider would need an older Pulumi, and a second
		// build of all that it imports.
		patch: patch{
			"github.com/pulumi/pulumi-kubernetes/provider/v4", "pkg/gen/schema.go",
			"Provider: pschema.ResourceSpec{", "Provider: &pschema.ResourceSpec{",
		},
	})
	return filepath.Join(dir, name), err
}
