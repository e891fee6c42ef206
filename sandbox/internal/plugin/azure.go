package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
)

// azureProvider turns inputs into calls to Resource Manager as azure-native does, traps included.
// This file has the half that plans, and crud.go the half that acts.
type azureProvider struct {
	provider
	management Management
	engine     rpc.EngineClient
	location   string
	started    time.Time
	// isV3 and usesMSI follow the provider's own inputs. No sign-in takes place either way.
	isV3, usesMSI bool
}

func newAzure(engine string) (*azureProvider, error) {
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	connection, err := grpc.NewClient(engine, grpc.WithTransportCredentials(insecure.NewCredentials()))
	return &azureProvider{
		provider:   provider{version: "2.92.3"},
		management: NewManagement(h),
		engine:     rpc.NewEngineClient(connection),
		started:    time.Now(),
	}, err
}

func (a *azureProvider) Configure(ctx context.Context, request *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	config, err := reveal(request.Args)
	if err != nil {
		return nil, err
	}
	if subscription := text(config, "subscriptionId"); subscription != "" && subscription != cloud.SubscriptionID {
		return nil, fmt.Errorf("the sandbox has one subscription, %s; use it, or leave subscriptionId unset",
			cloud.SubscriptionID)
	}
	a.location, a.isV3 = text(config, "location"), strings.HasPrefix(text(config, "version"), "3.")
	a.usesMSI = fmt.Sprint(config["useMsi"].V) == "true"
	return a.provider.Configure(ctx, request)
}

// autonamed marks inputs whose name has a random part, and so cannot collide with a replacement's.
const autonamed = "__autonamed"

// Check fills in the name and the location. Like the real provider, it checks almost nothing.
func (a *azureProvider) Check(_ context.Context, request *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	urn := resource.URN(request.Urn)
	name, t, typeErr := typeOf(string(urn.Type()))
	olds, oldsErr := decode(request.Olds)
	news, newsErr := decode(request.News)
	if err := errors.Join(typeErr, oldsErr, newsErr); err != nil {
		return nil, err
	}
	// The engine repeats a saved plan's seed, so that an update picks the names of its preview.
	parameters, random := t.parameters(), uuid.NewSHA1(uuid.Nil, request.RandomSeed).String()
	if own := resource.PropertyKey(parameters[len(parameters)-1]); !news.HasValue(own) {
		switch {
		case olds.HasValue(own):
			news[own], news[autonamed] = olds[own], olds[autonamed]
		case strings.HasPrefix(name, "authorization:"):
			news[own], news[autonamed] = resource.NewProperty(random), resource.NewProperty(true)
		case len(parameters) <= 2:
			news[own], news[autonamed] = resource.NewProperty(urn.Name()+random[:8]), resource.NewProperty(true)
		default:
			news[own] = resource.NewProperty(urn.Name())
		}
	}
	if location := cmp.Or(text(olds, "location"), a.location); t.isLocated() && !news.HasValue("location") &&
		location != "" {
		news["location"] = resource.NewProperty(location)
	}
	if a.isV3 && name != blobType {
		news["azureApiVersion"] = resource.NewProperty(t.apiVersion)
	}
	inputs, err := encode(news)
	return &rpc.CheckResponse{Inputs: inputs}, err
}

func (*azureProvider) Diff(_ context.Context, request *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	_, t, err := typeOf(string(resource.URN(request.Urn).Type()))
	if err != nil {
		return nil, err
	}
	replacing := slices.Concat(t.parameters(), t.alsoReplaces)
	response, err := diff(request, func(property string) bool { return slices.Contains(replacing, property) })
	if err == nil {
		response.DeleteBeforeReplace = len(response.Replaces) > 0 && request.News.Fields[autonamed] == nil
	}
	return response, err
}

// Invoke serves getClientConfig, getClientToken, listStorageAccountKeys and the get function of each type.
func (a *azureProvider) Invoke(ctx context.Context, request *rpc.InvokeRequest) (*rpc.InvokeResponse, error) {
	result, err := a.invoke(ctx, request)
	if err != nil {
		return nil, err
	}
	encoded, err := encode(resource.NewPropertyMapFromMap(result))
	return &rpc.InvokeResponse{Return: encoded}, err
}

func (a *azureProvider) invoke(ctx context.Context, request *rpc.InvokeRequest) (object, error) {
	switch request.Tok {
	case "azure-native:authorization:getClientConfig":
		return object{
			"subscriptionId": cloud.SubscriptionID,
			"tenantId":       map[bool]string{false: cloud.TenantID}[a.usesMSI],
			"objectId":       cloud.DeployerID,
			"clientId":       cloud.DeployerID,
		}, nil
	case "azure-native:authorization:getClientToken":
		// The real provider signs in anew for this, and not for its own calls.
		age := time.Since(a.started).Round(time.Millisecond)
		token, _, err := a.management.send(ctx, http.MethodGet, home.ControlURL+"/token?age="+age.String(), nil)
		return token, err
	}
	const keysFunction = ":listStorageAccountKeys"
	name, t, typeErr := typeOf(strings.NewReplacer(":get", ":", keysFunction, ":StorageAccount").Replace(request.Tok))
	args, argsErr := reveal(request.Args)
	if err := errors.Join(typeErr, argsErr); err != nil {
		return nil, err
	}
	if strings.HasSuffix(request.Tok, keysFunction) {
		keys, _, err := a.call(ctx, http.MethodPost, name, t.id(args)+"/listKeys", nil)
		return keys, err
	}
	result, err := a.get(ctx, name, t.id(args))
	if err != nil {
		return nil, fmt.Errorf("request failed %s: %w", t.id(args), err)
	}
	return result, nil
}
