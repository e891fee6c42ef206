package components

import (
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

type publicIP struct {
	*network.PublicIPAddress
	address pulumi.StringOutput
}

// newPublicIP makes an address worth protecting: others' firewalls and kubeconfigs name it, and Azure never gives it
// back.
func newPublicIP(
	ctx *pulumi.Context, name string, at Placement, zones []int, parent pulumi.ResourceOrInvokeOption, protect *bool,
) (ip publicIP, err error) {
	ip.PublicIPAddress, err = network.NewPublicIPAddress(ctx, name, &network.PublicIPAddressArgs{
		ResourceGroupName:        at.ResourceGroupName,
		Location:                 at.Location,
		Tags:                     at.tags(),
		Zones:                    zoneList(zones),
		Sku:                      network.PublicIPAddressSkuArgs{Name: pulumi.String("Standard")},
		PublicIPAllocationMethod: pulumi.String("Static"),
		// Azure names here the gateway that takes the address, which a refresh would take for drift.
	}, parent, protection(protect), pulumi.IgnoreChanges([]string{"natGateway"}))
	if err != nil {
		return ip, err
	}
	ip.address = stableOutput(ctx, ip.IpAddress.Elem(), at.ResourceGroupName, ip.Name,
		func(group, name string) (string, error) {
			live, err := network.LookupPublicIPAddress(ctx, &network.LookupPublicIPAddressArgs{
				ResourceGroupName:   group,
				PublicIpAddressName: name,
			}, parent)
			return *pointer.OrEmpty(pointer.OrEmpty(live).IpAddress), err
		})
	return ip, nil
}
