package engine_test

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/stacks"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// model is what the program registers with no engine, which takes a small part of a preview's time.
type model struct {
	// former is the run whose stashes this one finds.
	former    *model
	mutex     sync.Mutex
	resources map[registration]pulumi.MockResourceArgs
}

type registration struct{ kind, name string }

func modelOf(t *testing.T, stack rig.Stack, former *model) (*model, error) {
	file, err := stackfile.Read(stack.File())
	require.NoError(t, err)
	m := &model{former: former, resources: map[registration]pulumi.MockResourceArgs{}}
	return m, pulumi.RunErr(stacks.Program, pulumi.WithMocks("lazuli", stack.Name, m),
		func(run *pulumi.RunInfo) { run.Config = file.Config })
}

func (*model) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) {
	return resource.PropertyMap{
		"subscriptionId": resource.NewProperty(strings.Split(rig.EstateGroup, "/")[2]),
		"tenantId":       resource.NewProperty("tenant"),
		"addressPrefix":  resource.NewProperty("172.16.1.0/24"),
	}, nil
}

// NewResource gives each resource outputs that stay the same from run to run.
func (m *model) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	key, outputs := registration{args.TypeToken, args.Name}, args.Inputs.Copy()
	m.resources[key] = args
	for _, output := range []resource.PropertyKey{
		"name", "clientId", "principalId", "vmId", "uniqueId", "certPem", "certRequestPem", "privateKeyPem", "publicKeyPem",
		"publicKeyOpenssh",
	} {
		outputs[output] = resource.NewProperty(args.Name)
	}
	id := args.Name
	switch args.TypeToken[strings.LastIndex(args.TypeToken, ":")+1:] {
	case "Stash":
		if outputs["output"] = args.Inputs["input"]; m.former != nil {
			outputs["output"] = m.former.resources[key].Inputs["input"]
		}
	case "Blob":
		outputs["url"] = resource.NewProperty("https://store.example/" + args.Inputs["containerName"].StringValue() +
			"/" + args.Inputs["blobName"].StringValue())
	case "PublicIPAddress":
		outputs["ipAddress"] = resource.NewProperty("198.51.100.1")
	case "Subnet":
		id = rig.Subnet(args.Name)
	case "RouteTable":
		id = rig.RouteTable
	}
	return id, outputs, nil
}

// Any other input counts as one that replaces its resource, so that the model errs towards finding harm.
var updatable = []resource.PropertyKey{
	"tags", "networkRuleSet", "serviceEndpoints", "sourceAddressPrefix",
	"sourceAddressPrefixes", "permissions", "kubeconfig", "diskSizeGB", "metadata", "dhcpOptions",
}

func (m *model) changes() (changes []rig.Change) {
	all := maps.Clone(m.resources)
	maps.Copy(all, m.former.resources)
	for key := range all {
		was, existed := m.former.resources[key]
		now, exists := m.resources[key]
		change := rig.Change{Type: key.kind, Name: key.name}
		switch {
		case !existed:
			change.Op = apitype.OpCreate
		case !exists:
			change.Op = apitype.OpDelete
		default:
			change.Op = operation(was, now)
		}
		if change.Op != "" {
			changes = append(changes, change)
		}
	}
	return changes
}

func operation(was, now pulumi.MockResourceArgs) apitype.OpType {
	ignored := now.RegisterRPC.GetIgnoreChanges()
	changed := slices.DeleteFunc(was.Inputs.Diff(now.Inputs).ChangedKeys(), func(input resource.PropertyKey) bool {
		return slices.Contains(ignored, "*") || slices.Contains(ignored, string(input))
	})
	nameServers := func(of pulumi.MockResourceArgs) any {
		found, _ := resource.PropertyPath{"tags", subscription.NameServersTag}.Get(resource.NewProperty(of.Inputs))
		return found.V
	}
	switch {
	// The program reads this tag from the VM in Azure, which the model lacks.
	case nameServers(was) != nameServers(now), slices.ContainsFunc(changed, func(input resource.PropertyKey) bool {
		return !slices.Contains(updatable, input)
	}):
		return apitype.OpReplace
	case len(changed) > 0:
		return apitype.OpUpdate
	case was.RegisterRPC.GetProtect() != now.RegisterRPC.GetProtect():
		return apitype.OpSame
	}
	return ""
}
