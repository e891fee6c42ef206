package preflight

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// CheckRecords refuses a zone that is not there, and a name that is another's.
func (c *Checker) CheckRecords(records []spec.DNSRecord) error {
	if engine.IsOffline(c.Run) {
		return nil
	}
	var problems spec.Problems
	for i, record := range records {
		if pending.Is(record.ZoneID) {
			continue
		}
		path := fmt.Sprintf("api.dns[%d].", i)
		zone, _ := arm.Zone(record)
		if foreign := c.checkSubscription(path+"zoneId", record.ZoneID, zone); foreign != nil {
			problems = append(problems, foreign...)
			continue
		}
		metadata, zoneErr, recordErr := c.lookUpRecord(record)
		hasZone, zoneErr := engine.Found(zoneErr)
		hasRecord, recordErr := engine.Found(recordErr)
		switch err := cmp.Or(zoneErr, recordErr); {
		case err != nil:
			return err
		case !hasZone:
			problems = append(problems, spec.Problem{
				Path:   path + "zoneId",
				Value:  record.ZoneID,
				Remedy: "there is no such zone; create it, or correct the ID",
			})
		case hasRecord && metadata[arm.RecordOwnerKey] != c.Cluster:
			problems = append(problems, spec.Problem{
				Path:   path + "name",
				Value:  record.Name,
				Remedy: "the zone has this record already, and it is not this cluster's; use another name",
			})
		}
	}
	return problems.OrNil()
}

func (c *Checker) lookUpRecord(record spec.DNSRecord) (metadata map[string]string, zoneErr, recordErr error) {
	zone, private := arm.Zone(record)
	if private {
		_, zoneErr = network.LookupPrivateZone(c.Run, &network.LookupPrivateZoneArgs{
			ResourceGroupName: zone.Group,
			PrivateZoneName:   zone.Name,
		}, c.Options...)
		live, err := network.LookupPrivateRecordSet(c.Run,
			&network.LookupPrivateRecordSetArgs{
				ResourceGroupName:     zone.Group,
				PrivateZoneName:       zone.Name,
				RecordType:            "A",
				RelativeRecordSetName: record.Name,
			}, c.Options...)
		return pointer.OrEmpty(live).Metadata, zoneErr, err
	}
	_, zoneErr = network.LookupZone(c.Run, &network.LookupZoneArgs{
		ResourceGroupName: zone.Group,
		ZoneName:          zone.Name,
	}, c.Options...)
	live, err := network.LookupRecordSet(c.Run,
		&network.LookupRecordSetArgs{
			ResourceGroupName:     zone.Group,
			ZoneName:              zone.Name,
			RecordType:            "A",
			RelativeRecordSetName: record.Name,
		}, c.Options...)
	return pointer.OrEmpty(live).Metadata, zoneErr, err
}
