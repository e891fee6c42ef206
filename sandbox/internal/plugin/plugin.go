// Package plugin stands in for the Pulumi plugins that cannot be built here or would call Azure:
// azure-native, tls, and the Go language host.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// LanguageHost is the name of the program that runs Go programs for Pulumi.
const LanguageHost = "pulumi-language-go"

// Programs serves each plugin, by the name that Pulumi starts it under, given the engine's address.
var Programs = map[string]func(engine string) error{
	"pulumi-resource-azure-native": func(engine string) error {
		azure, err := newAzure(engine)
		if err != nil {
			return err
		}
		return serve(engine, func(server *grpc.Server) { rpc.RegisterResourceProviderServer(server, azure) })
	},
	"pulumi-resource-tls": func(engine string) error {
		return serve(engine, func(server *grpc.Server) {
			rpc.RegisterResourceProviderServer(server, &tlsProvider{provider: provider{version: "5.6.2"}})
		})
	},
	LanguageHost: func(engine string) error {
		return serve(engine, func(server *grpc.Server) {
			rpc.RegisterLanguageRuntimeServer(server, &languageHost{engine: engine})
		})
	},
}

// serve prints its port for the engine, and ends when the engine has gone.
func serve(engine string, register func(*grpc.Server)) error {
	cancel := make(chan bool)
	ctx, engineGone := context.WithCancel(context.Background())
	defer engineGone()
	context.AfterFunc(ctx, func() { close(cancel) })
	if err := rpcutil.Healthcheck(ctx, engine, 5*time.Second, engineGone); err != nil {
		return err
	}
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{
		Cancel: cancel,
		Init:   func(server *grpc.Server) error { register(server); return nil },
	})
	if err != nil {
		return err
	}
	fmt.Println(handle.Port)
	return <-handle.Done
}

// provider is what the two resource providers share.
type provider struct {
	rpc.UnimplementedResourceProviderServer
	version string
}

func (p *provider) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: p.version}, nil
}

func (*provider) CheckConfig(_ context.Context, request *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: request.News}, nil
}

func (*provider) DiffConfig(context.Context, *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	return &rpc.DiffResponse{}, nil
}

func (*provider) Configure(context.Context, *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	return &rpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true}, nil
}

func (*provider) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// decode keeps unknowns and secrets as they are.
func decode(properties *structpb.Struct) (resource.PropertyMap, error) {
	return plugin.UnmarshalProperties(properties, plugin.MarshalOptions{
		KeepUnknowns: true,
		KeepSecrets:  true,
		SkipNulls:    true,
	})
}

// reveal drops the marks from secrets.
func reveal(properties *structpb.Struct) (resource.PropertyMap, error) {
	return plugin.UnmarshalProperties(properties, plugin.MarshalOptions{KeepUnknowns: true, SkipNulls: true})
}

func encode(properties resource.PropertyMap) (*structpb.Struct, error) {
	return plugin.MarshalProperties(properties, plugin.MarshalOptions{
		KeepUnknowns: true,
		KeepSecrets:  true,
		SkipNulls:    true,
	})
}

// diff compares old inputs with new ones and never looks at the resource itself. replaces says which
// top-level properties cannot be updated.
func diff(request *rpc.DiffRequest, replaces func(property string) bool) (*rpc.DiffResponse, error) {
	olds, oldsErr := reveal(request.OldInputs)
	news, newsErr := reveal(request.News)
	if err := errors.Join(oldsErr, newsErr); err != nil {
		return nil, err
	}
	response := &rpc.DiffResponse{
		Changes:         rpc.DiffResponse_DIFF_NONE,
		HasDetailedDiff: true,
		DetailedDiff:    map[string]*rpc.PropertyDiff{},
	}
	changes := olds.Diff(news) // An unknown value counts as changed.
	for path, change := range plugin.NewDetailedDiffFromObjectDiff(changes, true) {
		top := strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' })[0]
		if replaces(top) {
			change.Kind, response.Replaces = change.Kind.AsReplace(), append(response.Replaces, top)
		}
		response.Changes, response.Diffs = rpc.DiffResponse_DIFF_SOME, append(response.Diffs, top)
		response.DetailedDiff[path] = &rpc.PropertyDiff{Kind: rpc.PropertyDiff_Kind(change.Kind), InputDiff: true}
	}
	slices.Sort(response.Diffs)
	response.Diffs = slices.Compact(response.Diffs)
	return response, nil
}

func text(properties resource.PropertyMap, key string) string {
	if value := properties[resource.PropertyKey(key)]; value.IsString() {
		return value.StringValue()
	}
	return ""
}
