package subscription

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyWhatAzureHasGrantedNeedsNoListOfSizes(t *testing.T) {
	const ubuntu = `"imageReference": {"publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server", "version": "1"}`
	var inUse InUse
	require.NoError(t, json.Unmarshal([]byte(`[
		{"zones": ["1"], "properties": {"provisioningState": "Succeeded", "hardwareProfile": {"vmSize": "Plain"},
			"storageProfile": {`+ubuntu+`, "dataDisks": [{"lun": 0}], "osDisk": {"diskSizeGB": 64}}}},
		{"zones": ["2"], "properties": {"provisioningState": "Succeeded", "hardwareProfile": {"vmSize": "Plain"},
			"storageProfile": {`+ubuntu+`, "dataDisks": [{"lun": 0}]}}},
		{"sku": {"name": "Rich"}, "properties": {"provisioningState": "Succeeded", "virtualMachineProfile": {"priority": "Spot",
			"storageProfile": {"osDisk": {"diskSizeGB": 64, "diffDiskSettings": {"option": "Local"}}},
			"networkProfile": {"networkInterfaceConfigurations": [{"properties": {"enableAcceleratedNetworking": true}}]}}}},
		{"sku": {"name": "Failed"}, "properties": {"provisioningState": "Failed", "virtualMachineProfile": {}}}
	]`), &inUse))

	for _, met := range []Demand{
		{Size: "PLAIN", Zones: []int{1, 2}, DataDisks: 1, Generation2: true, ZoneRedundant: "etcd.diskSKU"},
		{Size: "Rich", Spot: true, AcceleratedNetworking: true, EphemeralGB: 64},
	} {
		assert.True(t, inUse.Meets(met), "%+v", met)
	}
	for _, unmet := range []Demand{
		{Size: "Other"},
		{Size: "Failed"},
		{Size: "Plain", Zones: []int{1, 3}},
		{Size: "Plain", DataDisks: 2},
		{Size: "Plain", Spot: true},
		{Size: "Plain", TrustedLaunch: true},
		{Size: "Plain", AcceleratedNetworking: true},
		{Size: "Plain", EphemeralGB: 30},
		{Size: "Rich", EphemeralGB: 65},
		{Size: "Rich", Generation2: true},
		{Size: "Rich", ZoneRedundant: "etcd.diskSKU"},
	} {
		assert.False(t, inUse.Meets(unmet), "%+v", unmet)
	}
}
