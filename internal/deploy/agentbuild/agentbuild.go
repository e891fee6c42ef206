// Package agentbuild compiles the node agent from the Lazuli module that the running program uses.
package agentbuild

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lazuli-k8s/lazuli/internal/digest"
)

const (
	module      = "github.com/lazuli-k8s/lazuli"
	mainPackage = module + "/cmd/lazuli-node"
)

// Agent is a compiled agent for one platform.
type Agent struct {
	// SourceID names the source, its dependencies and the platform. Unlike the bytes, it does not vary with the Go
	// version.
	SourceID string
	Path     string
	SHA256   string
}

// sources has a line for each platform with its SourceID. A test keeps it true.
//
//go:embed sources.txt
var sources string

// Planned names the agent that [Build] would make, with no need of Go.
func Planned(platform string) Agent {
	_, rest, _ := strings.Cut(sources, platform+" ")
	id, _, _ := strings.Cut(rest, "\n")
	return Agent{SourceID: strings.TrimSpace(id), Path: "lazuli-node", SHA256: "[unknown]"}
}

var builds sync.Map

// Build returns the agent for a platform such as linux-amd64, from the user's cache folder if it has been built before.
func Build(platform string) (Agent, error) {
	once, _ := builds.LoadOrStore(platform, sync.OnceValues(func() (Agent, error) {
		return build(context.Background(), platform)
	}))
	agent, err := once.(func() (Agent, error))()
	if err != nil {
		return agent, fmt.Errorf(
			"build the node agent, which needs Go and Lazuli's module; without them, set agent.binaries.%s: %w",
			platform, err)
	}
	return agent, nil
}

func build(ctx context.Context, platform string) (Agent, error) {
	// An importer's go.sum lacks the agent's dependencies, so the build runs in Lazuli's own module.
	located, err := goCommand(ctx, "", "", "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return Agent{}, err
	}
	dir := strings.TrimSpace(string(located))
	if dir == "" {
		return Agent{}, errors.New("the module's source is not on this machine, or only the part of it that is vendored")
	}
	id, err := sourceID(ctx, dir, platform)
	if err != nil {
		return Agent{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Agent{}, err
	}
	path := filepath.Join(cache, "lazuli", "agents", id, "lazuli-node")
	if _, err := os.Stat(path); err != nil {
		draft := fmt.Sprintf("%s.%d", path, os.Getpid())
		if _, err := goCommand(ctx, dir, platform, "build", "-ldflags=-s -w", "-o", draft, mainPackage); err != nil {
			return Agent{}, err
		}
		if err := os.Rename(draft, path); err != nil {
			return Agent{}, err
		}
	}
	content, err := os.ReadFile(path)
	return Agent{SourceID: id, Path: path, SHA256: digest.Of(content)}, err
}

type listedPackage struct {
	ImportPath, Dir     string
	GoFiles, EmbedFiles []string
	Module              *struct{ Path, Version string }
}

func sourceID(ctx context.Context, dir, platform string) (string, error) {
	listing, err := goCommand(ctx, dir, platform, "list", "-deps", "-json=ImportPath,Dir,GoFiles,EmbedFiles,Module",
		mainPackage)
	if err != nil {
		return "", err
	}
	parts := []string{platform}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			return "", err
		}
		switch {
		case listed.Module == nil: // The standard library.
		case listed.Module.Path != module:
			parts = append(parts, listed.Module.Path+"@"+listed.Module.Version)
		default:
			for _, name := range slices.Concat(listed.GoFiles, listed.EmbedFiles) {
				content, err := os.ReadFile(filepath.Join(listed.Dir, name))
				if err != nil {
					return "", err
				}
				// Git on Windows may check files out with other line ends.
				parts = append(parts,
					listed.ImportPath+"/"+name+" "+digest.Of(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))))
			}
		}
	}
	slices.Sort(parts)
	return digest.Of(strings.Join(slices.Compact(parts), "\n"))[:32], nil
}

// goCommand runs Go in the working folder with the user's settings, or in dir with the agent's.
func goCommand(ctx context.Context, dir, platform string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "go", args...)
	if dir != "" {
		system, architecture, _ := strings.Cut(platform, "-")
		command.Dir = dir
		command.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "GOAMD64=v1", "GOARM64=v8.0",
			"CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=readonly -trimpath -buildvcs=false -gcflags=all=-dwarf=false")
	}
	var problems bytes.Buffer
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s", args[0], err, problems.String())
	}
	return output, nil
}
