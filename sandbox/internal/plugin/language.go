package plugin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
)

// languageHost builds a Go program and runs it, which is all that up, preview and destroy need.
type languageHost struct {
	rpc.UnimplementedLanguageRuntimeServer
	engine string
}

func (*languageHost) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{}, nil
}

func (*languageHost) GetRequiredPackages(context.Context, *rpc.GetRequiredPackagesRequest) (*rpc.GetRequiredPackagesResponse, error) {
	return &rpc.GetRequiredPackagesResponse{}, nil
}

func (l *languageHost) Run(ctx context.Context, request *rpc.RunRequest) (*rpc.RunResponse, error) {
	h, homeErr := home.Find()
	config, configErr := json.Marshal(request.Config)
	secretKeys, secretsErr := json.Marshal(request.ConfigSecretKeys)
	if err := errors.Join(homeErr, configErr, secretsErr); err != nil {
		return nil, err
	}
	// Go does not link again if the output is up to date.
	dir := request.Info.ProgramDirectory
	binary := h.Path("programs", fmt.Sprintf("%.8x", sha256.Sum256([]byte(dir))))
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", binary, ".")
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		return &rpc.RunResponse{Error: fmt.Sprintf("build the program (the sandbox has no network, so run go mod download first): %v\n%s", err, output)}, nil
	}

	program := exec.CommandContext(ctx, binary)
	program.Dir, program.Stdout, program.Stderr, program.Env = request.Pwd, os.Stdout, os.Stderr, os.Environ()
	for name, value := range map[string]string{
		pulumi.EnvOrganization: request.Organization, pulumi.EnvProject: request.Project, pulumi.EnvStack: request.Stack,
		pulumi.EnvPulumiRootDirectory: request.Info.RootDirectory, pulumi.EnvConfig: string(config), pulumi.EnvConfigSecretKeys: string(secretKeys),
		pulumi.EnvDryRun: strconv.FormatBool(request.DryRun), pulumi.EnvParallel: fmt.Sprint(request.Parallel),
		pulumi.EnvMonitor: request.MonitorAddress, pulumi.EnvEngine: l.engine,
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
