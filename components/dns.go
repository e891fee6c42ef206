package components

import (
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

func hostName(record spec.DNSRecord) string {
	zone, _ := arm.Zone(record)
	return record.Name + "." + strings.ToLower(zone.Name)
}

func apiURL(host pulumi.StringInput) pulumi.StringOutput {
	return pulumi.Sprintf("https://%s:%d", host, layout.APIPort)
}

// newRecords names the API, and returns its endpoint.
func newRecords(ctx *pulumi.Context, s planeScope, mainAddress pulumi.StringOutput) (pulumi.StringOutput, error) {
	const ttlSeconds = 300
	endpoint := apiURL(mainAddress)
	var named bool
	for _, record := range s.args.Common.API.DNS {
		zone, private := arm.Zone(record)
		name := s.name + "-dns-" + digest.Short(strings.ToLower(record.ZoneID)+"/"+record.Name)
		owner := pulumi.StringMap{arm.RecordOwnerKey: pulumi.String(s.args.Common.Name)}
		var made pulumi.Resource
		var err error
		if private {
			made, err = network.NewPrivateRecordSet(ctx, name, &network.PrivateRecordSetArgs{
				ResourceGroupName:     pulumi.String(zone.Group),
				PrivateZoneName:       pulumi.String(zone.Name),
				RelativeRecordSetName: pulumi.String(record.Name),
				RecordType:            pulumi.String("A"),
				Ttl:                   pulumi.Float64(ttlSeconds),
				Metadata:              owner,
				ARecords:              network.ARecordArray{network.ARecordArgs{Ipv4Address: s.internalAddress()}},
			}, s.parent)
		} else {
			made, err = network.NewRecordSet(ctx, name, &network.RecordSetArgs{
				ResourceGroupName:     settingInput(zone.Group),
				ZoneName:              settingInput(zone.Name),
				RelativeRecordSetName: pulumi.String(record.Name),
				RecordType:            pulumi.String("A"),
				Ttl:                   pulumi.Float64(ttlSeconds),
				Metadata:              owner,
				ARecords:              network.ARecordArray{network.ARecordArgs{Ipv4Address: mainAddress}},
			}, s.parent)
		}
		if err != nil {
			return endpoint, err
		}
		if !named && (!private || s.args.Common.API.Access == spec.Private) {
			named, endpoint = true, after(apiURL(settingInput(hostName(record))), made)
		}
	}
	return endpoint, nil
}
