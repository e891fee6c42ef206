package cloud

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
)

// Pace sets the sandbox up for measuring.
type Pace struct {
	// Scale multiplies [assumedSeconds]. At 0 nothing is delayed.
	Scale float64 `json:"scale"`
	// Hollow matches the scale sets whose new instances are never booted.
	Hollow *regexp.Regexp `json:"hollow"`
}

// assumedSeconds is how long it takes to write each type. None of these has been measured on Azure.
var assumedSeconds = map[string]float64{
	"resourcegroups":          1,
	"containers":              1,
	"blobservices":            1,
	"managementpolicies":      1,
	"userassignedidentities":  2,
	"availabilitysets":        2,
	"networksecuritygroups":   3,
	"routetables":             3,
	"networkinterfaces":       3,
	"securityrules":           4,
	"publicipaddresses":       4,
	"virtualnetworks":         5,
	"subnets":                 5,
	"disks":                   5,
	"roledefinitions":         5,
	"roleassignments":         5,
	"loadbalancers":           8,
	"natgateways":             10,
	"runcommands":             15,
	"storageaccounts":         20,
	"virtualmachines":         45,
	"virtualmachinescalesets": 45,
}

// latency holds for every PUT, and for a change to a scale set's size.
func (c *Cloud) latency(request call) time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if request.method != http.MethodPut && (request.method != http.MethodPatch || request.body["sku"] == nil) {
		return 0
	}
	return time.Duration(
		c.pace.Scale * assumedSeconds[strings.ToLower(lastSegment(request.resourceType))] * float64(time.Second))
}

func (c *Cloud) isHollow(set *armcompute.VirtualMachineScaleSet) bool {
	return c.pace.Hollow != nil && c.pace.Hollow.MatchString(*set.Name)
}

// hollowInstances tells a simulation whom to speak for. The metadata service attests those, and no other machine, for
// any caller.
func (c *Cloud) hollowInstances() []document {
	instances := []document{}
	for _, stored := range c.records {
		if machine := stored.machine; machine != nil && machine.hollow {
			address := ipConfig(get[armnetwork.Interface](c, &machine.nicID)).PrivateIPAddress
			instances = append(instances, document{
				"id":      stored.id,
				"vmId":    machine.vmID,
				"name":    strings.ToLower(machine.computerName),
				"address": address,
			})
		}
	}
	return instances
}
