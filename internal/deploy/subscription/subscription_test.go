package subscription_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

const (
	firstPage = `{"nextLink": "https://%s/more", "value": [
		{"resourceType": "disks", "name": "Standard_D1"},
		{"resourceType": "virtualMachines", "name": "Standard_D2s_v3", "locationInfo": [{"zones": ["3", "2", "1"]}],
		 "restrictions": [{"type": "Zone", "restrictionInfo": {"zones": ["2"]}}],
		 "capabilities": [{"name": "CachedDiskBytes", "value": "53687091200"}, {"name": "MaxResourceVolumeMB", "value": "204800"}, {"name": "MaxDataDiskCount", "value": "4"},
		  {"name": "EphemeralOSDiskSupported", "value": "True"}, {"name": "HyperVGenerations", "value": "V1,V2"}, {"name": "CpuArchitectureType", "value": "x64"}]}]}`
	secondPage = `{"value": [
		{"resourceType": "virtualMachines", "name": "Standard_D4_v3", "restrictions": [{"type": "Location"}]},
		{"resourceType": "virtualMachines", "name": "Standard_A2_v2", "capabilities": [{"name": "HyperVGenerations", "value": "V1"}, {"name": "TrustedLaunchDisabled", "value": "True"}]},
		{"resourceType": "virtualMachines", "name": "Standard_X2_v9", "capabilities": [{"name": "CpuArchitectureType", "value": "Arm64"}]}]}`
)

func TestOffers(t *testing.T) {
	offers, err := connect(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer token", r.Header.Get("Authorization"))
		if r.URL.Query().Get("$filter") == "location eq 'here'" {
			fmt.Fprintf(w, firstPage, r.Host)
		} else {
			fmt.Fprint(w, secondPage)
		}
	}).Offers(t.Context(), "here")
	require.NoError(t, err)

	type demand = subscription.Demand
	for _, c := range []struct {
		demand demand
		inUse  map[string][]string
		want   []string
	}{
		{demand: demand{Size: "standard_d2s_v3", Zones: []int{1, 3}, Generation2: true, EphemeralGB: 50, DataDisks: 4}},
		{
			demand: demand{
				Size:          "Standard_D2s_v3",
				Zones:         []int{1, 2},
				EphemeralGB:   50,
				TrustedLaunch: true,
				DataDisks:     5,
			},
			want: []string{".zones", ".dataDisks", ".osDisk.sizeGB"},
		},
		{
			demand: demand{Size: "Standard_D2s_v3", Zones: []int{2}},
			inUse:  map[string][]string{"standard_d2s_v3": {"2"}},
		},
		{demand: demand{Size: "Standard_D1"}, want: []string{".size"}},
		{demand: demand{Size: "Standard_D4_v3"}, want: []string{".size"}},
		{demand: demand{Size: "Standard_D4_v3"}, inUse: map[string][]string{"standard_d4_v3": nil}},
		{demand: demand{Size: "Standard_X2_v9"}, want: []string{".size"}},
		{
			demand: demand{
				Size:                  "Standard_A2_v2",
				Generation2:           true,
				TrustedLaunch:         true,
				AcceleratedNetworking: true,
				Spot:                  true,
				EphemeralGB:           30,
			},
			want: []string{".size", ".trustedLaunch", ".acceleratedNetworking", ".spot.enabled", ".osDisk.ephemeral"},
		},
	} {
		var refused []string
		for _, problem := range offers.Check(c.demand, c.inUse) {
			refused = append(refused, problem.Path)
		}
		assert.Equal(t, c.want, refused, "%+v", c.demand)
	}
}
