package plan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// warningPrinter takes the program's messages.
type warningPrinter struct {
	rpc.UnimplementedEngineServer
	warnings io.Writer
}

func (e warningPrinter) Log(_ context.Context, message *rpc.LogRequest) (_ *emptypb.Empty, err error) {
	if message.Severity == rpc.LogSeverity_WARNING {
		_, err = fmt.Fprintln(e.warnings, "warning:", message.Message)
	}
	return &emptypb.Empty{}, err
}

// recorder stands where the engine's resource monitor would. The SDK's mocks cannot, since they fail on a secret that
// is not known yet.
type recorder struct {
	rpc.UnimplementedResourceMonitorServer
	subscription string

	mutex sync.Mutex
	seen  []Resource
}

func (*recorder) SupportsFeature(
	_ context.Context, request *rpc.SupportsFeatureRequest,
) (*rpc.SupportsFeatureResponse, error) {
	return &rpc.SupportsFeatureResponse{
		HasSupport: slices.Contains([]string{"secrets", "deletedWith", "aliasSpecs"}, request.Id),
	}, nil
}

func (*recorder) RegisterResourceOutputs(context.Context, *rpc.RegisterResourceOutputsRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (r *recorder) Invoke(_ context.Context, request *rpc.ResourceInvokeRequest) (*rpc.ResourceInvokeResponse, error) {
	result := &structpb.Struct{}
	if strings.HasSuffix(request.Tok, ":getClientConfig") {
		result.Fields = map[string]*structpb.Value{
			"subscriptionId": structpb.NewStringValue(r.subscription),
			"tenantId":       structpb.NewStringValue(Unknown),
		}
	}
	return &rpc.ResourceInvokeResponse{Return: result}, nil
}

// nameInputs are those that become the output "name", by the kind of resource.
var nameInputs = map[string]string{
	"ResourceGroup":  "resourceGroupName",
	"StorageAccount": "accountName",
	"BlobContainer":  "containerName",
	"VirtualMachine": "vmName",
}

func (r *recorder) RegisterResource(
	_ context.Context, request *rpc.RegisterResourceRequest,
) (*rpc.RegisterResourceResponse, error) {
	outputs := map[string]*structpb.Value{}
	for output, input := range map[string]string{"name": nameInputs[kindOf(request.Type)], "location": "location"} {
		if value, given := request.Object.GetFields()[input]; given {
			outputs[output] = value
		}
	}
	response := &rpc.RegisterResourceResponse{
		Urn:    string(resource.NewURN("plan", "lazuli", "", tokens.Type(request.Type), request.Name)),
		Object: &structpb.Struct{Fields: outputs},
	}
	inputs, err := plugin.UnmarshalProperties(request.Object, plugin.MarshalOptions{
		KeepUnknowns: true,
		KeepSecrets:  true,
		SkipNulls:    true,
	})
	if err != nil || request.Type == string(resource.RootStackType) {
		return response, err
	}

	planned := Resource{
		Type:        request.Type,
		Name:        request.Name,
		Inputs:      inputs.MapRepl(nil, masked),
		DependsOn:   []string{},
		Protect:     request.GetProtect(),
		isComponent: !request.Custom,
	}
	if resource.URN(request.Parent).Type() != resource.RootStackType {
		planned.parent = keyOf(request.Parent)
	}
	for _, urn := range request.Dependencies {
		planned.DependsOn = append(planned.DependsOn, keyOf(urn))
	}
	if provider := request.Provider; provider != "" {
		planned.DependsOn = append(planned.DependsOn, keyOf(provider[:strings.LastIndex(provider, "::")]))
	}
	slices.Sort(planned.DependsOn)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.seen = append(r.seen, planned)
	return response, nil
}

func masked(value resource.PropertyValue) (any, bool) {
	switch {
	case value.IsSecret():
		return scalar.Secret, true
	case value.IsComputed(), value.IsOutput():
		return Unknown, true
	case value.IsAsset():
		return cmp.Or(value.AssetValue().Text, value.AssetValue().Path), true
	}
	return nil, false
}
