package plugin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
)

// languageHost builds a Go program and runs it, which is all that up, preview and destroy need.
type languageHost struct {
	rpc.UnimplementedLanguageRuntimeServer
	engine string
}

func (*languageHost) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{}, nil
}

func (*languageHost) GetRequiredPackages(
	context.Context, *rpc.GetRequiredPackagesRequest,
) (*rpc.GetRequiredPackagesResponse, error) {
	return &rpc.GetRequiredPackagesResponse{}, nil
}

func (l *languageHost) Run(ctx context.Context, request *rpc.RunRequest) (*rpc.RunResponse, error) {
	config, configErr := json.Marshal(request.Config)
	secretKeys, secretsErr := json.Marshal(request.ConfigSecretKeys)
	if err := errors.Join(configErr, secretsErr); err != nil {
		return nil, err
	}
	binary, err := programOf(ctx, request.Info)
	if err != nil {
		return &rpc.RunResponse{Error: err.Error()}, nil //nolint:nilerr // The engine shows it as the program's.
	}

	program := exec.CommandContext(ctx, binary)
	program.Dir, program.Stdout, program.Stderr, program.Env = request.Pwd, os.Stdout, os.Stderr, os.Environ()
	for name, value := range map[string]string{
		pulumi.EnvOrganization:        request.Organization,
		pulumi.EnvProject:             request.Project,
		pulumi.EnvStack:               request.Stack,
		pulumi.EnvPulumiRootDirectory: request.Info.RootDirectory,
		pulumi.EnvConfig:              string(config),
		pulumi.EnvConfigSecretKeys:    string(secretKeys),
		pulumi.EnvDryRun:              strconv.FormatBool(request.DryRun),
		pulumi.EnvParallel:            fmt.Sprint(request.Parallel),
		pulumi.EnvMonitor:             request.MonitorAddress,
		pulumi.EnvEngine:              l.engine,
	} {
		program.Env = append(program.Env, name+"="+value)
	}
	const alreadyReported = 32
	switch err := program.Run(); {
	case err == nil:
		return &rpc.RunResponse{}, nil
	case program.ProcessState.ExitCode() == alreadyReported:
		return &rpc.RunResponse{Bail: true}, nil
	default:
		return &rpc.RunResponse{Error: "the program failed: " + err.Error()}, nil
	}
}

// programOf returns the project's option "binary", or else builds the program.
func programOf(ctx context.Context, project *rpc.ProgramInfo) (string, error) {
	if binary := project.Options.GetFields()["binary"].GetStringValue(); filepath.IsAbs(binary) {
		return binary, nil
	} else if binary != "" {
		return filepath.Join(project.RootDirectory, binary), nil
	}
	// The file outlasts the sandbox, since Go does not link again while it is up to date.
	cache, err := os.UserCacheDir()
	binary := filepath.Join(cache, "lazuli", "programs",
		fmt.Sprintf("%.8x", sha256.Sum256([]byte(project.ProgramDirectory))))
	lock := flock.New(binary + ".lock")
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(binary), 0o755), lock.Lock()); err != nil {
		return "", err
	}
	defer lock.Close()
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", binary, ".")
	build.Dir = project.ProgramDirectory
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the program (the sandbox has no network, so run go mod download first): %w\n%s",
			err, output)
	}
	return binary, nil
}
