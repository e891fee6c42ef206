package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
)

func (a *azureProvider) call(ctx context.Context, method, typeName, id string, body object) (object, bool, error) {
	t := azureTypes[typeName]
	for pulumiName, wireName := range t.renames {
		rename(body, pulumiName, wireName)
	}
	result, accepted, err := a.management.Call(ctx, method, id+"?api-version="+t.apiVersion, body)
	for pulumiName, wireName := range t.renames {
		rename(result, wireName, pulumiName)
	}
	return result, accepted, err
}

// get returns a resource in Pulumi's shape.
func (a *azureProvider) get(ctx context.Context, typeName, id string) (object, error) {
	if typeName == blobType {
		return a.management.readBlob(ctx, id)
	}
	found, _, err := a.call(ctx, http.MethodGet, typeName, id, nil)
	return toPulumi(found).(object), err
}

// put sends all the inputs with no ETag, so the last writer wins.
func (a *azureProvider) put(
	ctx context.Context, typeName, id string, inputs resource.PropertyMap,
) (outputs object, accepted bool, err error) {
	if typeName == blobType {
		outputs, err = a.management.writeBlob(ctx, id, inputs)
		return outputs, false, err
	}
	t, given := azureTypes[typeName], inputs.Mappable()
	for _, name := range append(t.parameters(), autonamed, "azureApiVersion") {
		delete(given, name)
	}
	body, err := nest(given, t.model)
	if err != nil {
		return nil, false, err
	}
	for _, list := range t.maintains {
		if given[list] != nil {
			continue
		}
		live, _, err := a.call(ctx, http.MethodGet, typeName, id, nil)
		if err != nil && !isNotFound(err) {
			return nil, false, err
		}
		if body["properties"] == nil {
			body["properties"] = object{}
		}
		liveProperties, _ := live["properties"].(object)
		body["properties"].(object)[list] = liveProperties[list]
	}
	written, accepted, err := a.call(ctx, http.MethodPut, typeName, id, body)
	return toPulumi(written).(object), accepted, err
}

// checkpoint keeps a copy of the inputs among the outputs, and marks nothing else secret.
func checkpoint(outputs object, inputs *structpb.Struct) (*structpb.Struct, error) {
	given, err := reveal(inputs)
	if err != nil {
		return nil, err
	}
	state := resource.NewPropertyMapFromMap(outputs)
	state["__inputs"] = resource.MakeSecret(resource.NewProperty(given))
	return encode(state)
}

// write creates or updates. What Azure accepts and then fails stays in the state as a partial resource.
func (a *azureProvider) write(
	ctx context.Context, urn, id string, properties *structpb.Struct,
) (*structpb.Struct, error) {
	typeName, _, typeErr := typeOf(string(resource.URN(urn).Type()))
	inputs, inputsErr := reveal(properties)
	if err := errors.Join(typeErr, inputsErr); err != nil {
		return nil, err
	}
	outputs, accepted, failure := a.put(ctx, typeName, id, inputs)
	if failure == nil {
		if view, _ := outputs["instanceView"].(object); view["output"] == cloud.NotRun {
			// It is only a notice.
			_, _ = a.engine.Log(ctx, &rpc.LogRequest{
				Severity: rpc.LogSeverity_WARNING,
				Urn:      urn,
				Message:  cloud.NotRun,
			})
		}
		return checkpoint(outputs, properties)
	}
	if !accepted {
		return nil, failure
	}
	outputs, err := a.get(ctx, typeName, id)
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	state, err := checkpoint(outputs, properties)
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	return nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, failure.Error()),
		&rpc.ErrorResourceInitFailed{Id: id, Properties: state, Inputs: properties, Reasons: []string{failure.Error()}})
}

// Create adopts nothing: a resource that exists is an error. In a preview no output is known.
func (a *azureProvider) Create(ctx context.Context, request *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	typeName, t, typeErr := typeOf(string(resource.URN(request.Urn).Type()))
	inputs, inputsErr := reveal(request.Properties)
	if err := errors.Join(typeErr, inputsErr); err != nil || request.Preview {
		return &rpc.CreateResponse{}, err
	}
	id := t.id(inputs)
	if _, err := a.get(ctx, typeName, id); err == nil && typeName != serviceType {
		return nil, fmt.Errorf("cannot create already existing resource '%s'", id)
	} else if err != nil && !isNotFound(err) {
		return nil, err
	}
	state, err := a.write(ctx, request.Urn, id, request.Properties)
	return &rpc.CreateResponse{Id: id, Properties: state}, err
}

// Update previews only the name and the location as known.
func (a *azureProvider) Update(ctx context.Context, request *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	if request.Preview {
		stable := &structpb.Struct{Fields: map[string]*structpb.Value{}}
		for _, key := range []string{"name", "location"} {
			if value := request.Olds.Fields[key]; value != nil {
				stable.Fields[key] = value
			}
		}
		return &rpc.UpdateResponse{Properties: stable}, nil
	}
	state, err := a.write(ctx, request.Urn, request.Id, request.News)
	return &rpc.UpdateResponse{Properties: state}, err
}

// Read folds what has changed in Azure into the stored inputs.
func (a *azureProvider) Read(ctx context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	typeName, t, typeErr := typeOf(string(resource.URN(request.Urn).Type()))
	inputs, inputsErr := decode(request.Inputs)
	before, beforeErr := reveal(request.Properties)
	if err := errors.Join(typeErr, inputsErr, beforeErr); err != nil {
		return nil, err
	}
	after, err := a.get(ctx, typeName, request.Id)
	if isNotFound(err) {
		return &rpc.ReadResponse{}, nil
	}
	if err != nil {
		return nil, err
	}
	plain, err := reveal(request.Inputs)
	if err != nil {
		return nil, err
	}
	folded, _ := fold(plain.Mappable(), before.Mappable(), after).(object)
	if len(before) == 0 {
		// An import has nothing but the ID, and what Azure shows. That is never a secret, such as custom data.
		maps.Copy(folded, t.parametersOf(request.Id))
	}
	refreshed := resource.NewPropertyMapFromMap(folded)
	for key, value := range refreshed {
		if !plain.HasValue(key) && slices.Contains(t.maintains, string(key)) {
			delete(refreshed, key)
		} else if value.DeepEquals(plain[key]) {
			refreshed[key] = inputs[key] // It may be secret.
		}
	}
	response := &rpc.ReadResponse{Id: request.Id}
	if response.Inputs, err = encode(refreshed); err != nil {
		return nil, err
	}
	response.Properties, err = checkpoint(after, response.Inputs)
	return response, err
}

func (a *azureProvider) Delete(ctx context.Context, request *rpc.DeleteRequest) (*emptypb.Empty, error) {
	typeName, _, err := typeOf(string(resource.URN(request.Urn).Type()))
	switch {
	case err != nil:
	case typeName == blobType:
		err = a.management.deleteBlob(ctx, request.Id)
	case typeName == serviceType: // It cannot be deleted, only reset.
		_, _, err = a.call(ctx, http.MethodPut, typeName, request.Id, object{})
	default:
		_, _, err = a.call(ctx, http.MethodDelete, typeName, request.Id, nil)
	}
	if isNotFound(err) {
		err = nil
	}
	return &emptypb.Empty{}, err
}
