package upstream_test

import (
	"bytes"
	"encoding/json"
	"go/types"
	"os"
	"reflect"
	"testing"

	"github.com/containernetworking/cni/libcni"
	"github.com/containernetworking/plugins/plugins/ipam/host-local/backend/allocator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

func bridgeConfig(t *testing.T) *libcni.NetworkConfigList {
	list, err := libcni.NetworkConfFromBytes(rendered(t, "windows", "win-bridge"))
	require.NoError(t, err)
	require.Len(t, list.Plugins, 1)
	return list
}

func TestHostLocalLeavesTheGatewaysAlone(t *testing.T) {
	config, _, err := allocator.LoadIPAMConfig(bridgeConfig(t).Plugins[0].Bytes, "")
	require.NoError(t, err)
	assert.Equal(t, "10.244.7.3-10.244.7.254", config.Ranges[0].String())
}

// The plugin drops in silence a policy that it cannot read.
func TestWinBridge(t *testing.T) {
	const hns, hcn = "github.com/containernetworking/plugins/pkg/hns", "github.com/Microsoft/hcsshim/hcn"
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax | packages.NeedDeps | packages.NeedImports,
		Env:  append(os.Environ(), "GOOS=windows"),
	}, hns)
	require.NoError(t, err)
	require.Empty(t, loaded[0].Errors)
	plugin, network := loaded[0].Types.Scope(), loaded[0].Imports[hcn].Types.Scope()
	load := func(content []byte, declared types.Object) {
		require.NotNil(t, declared, "%s", content)
		decoder := json.NewDecoder(bytes.NewReader(content))
		decoder.DisallowUnknownFields()
		require.NoError(t, decoder.Decode(reflect.New(rebuild(declared.Type())).Interface()), "%s", content)
	}

	content := bridgeConfig(t).Plugins[0].Bytes
	var keys map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(content, &keys))
	delete(keys, "ipam") // It is host-local's.
	own, err := json.Marshal(keys)
	require.NoError(t, err)
	load(own, plugin.Lookup("NetConf"))

	var policies []struct{ Value json.RawMessage }
	require.NoError(t, json.Unmarshal(keys["policies"], &policies))
	require.NotEmpty(t, policies)
	for _, policy := range policies {
		var parts struct {
			Type     string
			Settings json.RawMessage
		}
		load(policy.Value, network.Lookup("EndpointPolicy"))
		require.NoError(t, json.Unmarshal(policy.Value, &parts))
		load(parts.Settings, network.Lookup(map[string]string{
			"OutBoundNAT": "OutboundNatPolicySetting",
			"SDNRoute":    "SDNRoutePolicySetting",
			"ACL":         "AclPolicySetting",
		}[parts.Type]))
	}
}

// rebuild makes a type, which compiles only for Windows, from its source.
func rebuild(declared types.Type) reflect.Type {
	switch shape := declared.Underlying().(type) {
	case *types.Basic:
		for _, basic := range []any{"", false, 0, uint16(0), uint32(0)} {
			if reflect.TypeOf(basic).Name() == shape.Name() {
				return reflect.TypeOf(basic)
			}
		}
	case *types.Slice:
		if shape.Elem().String() != "byte" {
			return reflect.SliceOf(rebuild(shape.Elem()))
		}
	case *types.Struct:
		var fields []reflect.StructField
		for i := range shape.NumFields() {
			if field := shape.Field(i); field.Exported() {
				fields = append(fields, reflect.StructField{
					Name:      field.Name(),
					Type:      rebuild(field.Type()),
					Tag:       reflect.StructTag(shape.Tag(i)),
					Anonymous: field.Embedded(),
				})
			}
		}
		return reflect.StructOf(fields)
	}
	return reflect.TypeFor[json.RawMessage]()
}
