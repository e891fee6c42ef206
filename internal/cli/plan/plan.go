// Package plan works out what a first update would create, by running the program with no engine and no Azure.
package plan

import (
	"cmp"
	"context"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
	"github.com/lazuli-k8s/lazuli/stacks"
)

// Unknown stands for a value that only an update can give.
const Unknown = "[unknown]"

// Plan is sorted by type and name.
type Plan struct {
	Resources []Resource `json:"resources"`
}

// Resource is one that would be created. Components are among them.
type Resource struct {
	Type string `json:"type"`
	Name string `json:"name"`
	// Inputs have the shape that the resource's provider gives them.
	Inputs map[string]any `json:"inputs"`
	// DependsOn lists others as TYPE::NAME, since a name may serve several types.
	DependsOn []string `json:"dependsOn"`
	Protect   bool     `json:"protect"`

	parent      string
	isComponent bool
}

func (r Resource) key() string { return r.Type + "::" + r.Name }

func keyOf(urn string) string {
	return string(resource.URN(urn).Type()) + "::" + resource.URN(urn).Name()
}

// Of plans a stack file that has no problems, and prints the warnings that a preview would.
func Of(ctx context.Context, file stackfile.File, warnings io.Writer) (Plan, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return Plan{}, err
	}
	server := grpc.NewServer()
	monitor := &recorder{
		subscription: cmp.Or(file.Config[stackfile.SubscriptionKey], "00000000-0000-0000-0000-000000000000"),
	}
	rpc.RegisterResourceMonitorServer(server, monitor)
	rpc.RegisterEngineServer(server, warningPrinter{warnings: warnings})
	go func() { _ = server.Serve(listener) }() // The program's calls would fail with it.
	defer server.Stop()

	program, err := pulumi.NewContext(engine.MarkOffline(ctx), pulumi.RunInfo{
		Project:     "lazuli",
		Stack:       cmp.Or(file.Stack, "cluster"),
		Config:      file.Config,
		DryRun:      true,
		MonitorAddr: listener.Addr().String(),
		EngineAddr:  listener.Addr().String(),
	})
	if err != nil {
		return Plan{}, err
	}
	defer program.Close()
	err = pulumi.RunWithContext(program, stacks.Program)
	slices.SortFunc(monitor.seen, func(a, b Resource) int {
		return cmp.Or(strings.Compare(a.Type, b.Type), strings.Compare(a.Name, b.Name))
	})
	return Plan{monitor.seen}, err
}

func kindOf(resourceType string) string { return resourceType[strings.LastIndex(resourceType, ":")+1:] }
