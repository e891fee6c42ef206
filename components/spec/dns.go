package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// DNSRecord is a name for the API in a zone that exists in the cluster's subscription. In a private
// zone it has the internal address, and in a public one the public address if there is one.
type DNSRecord struct {
	// ZoneID is the ID of a public or a private zone. Required.
	ZoneID string `json:"zoneId"`
	// Name is the name within the zone. Default: api. and the cluster's name.
	Name string `json:"name"`
}

// renameRecords has the default name follow the cluster's.
func renameRecords(given []DNSRecord, cluster string, former *filled[string]) []DNSRecord {
	records, was := slices.Clone(given), former.value
	*former = filled[string]{}
	for i := range records {
		if records[i].Name == was {
			records[i].Name = ""
		}
		if cluster != "" {
			former.fill(&records[i].Name, "api."+cluster)
		}
	}
	return records
}

func resolveRecords(list place, given []DNSRecord, cluster string) []DNSRecord {
	records := slices.Clone(given)
	for i := range records {
		at, record := list.index(i), &records[i]
		zone, err := naming.PrivateZone.Parse(record.ZoneID)
		if err != nil {
			zone, err = naming.PublicZone.Parse(record.ZoneID)
		}
		domain := strings.ToLower(zone.Name)
		if err != nil || !isDomain(domain) {
			at.key("zoneId").refuse(record.ZoneID,
				"give an ID of the form "+naming.PublicZone.Form()+", or with privateDnsZones")
			continue
		}
		if record.Name = strings.ToLower(record.Name); cluster != "" {
			defaultTo(&record.Name, "api."+cluster)
		}
		switch {
		case !isDomain(cmp.Or(record.Name, "api") + "." + domain):
			at.key("name").refuse(record.Name, "give a host name, such as api.prod")
		case strings.HasSuffix("."+record.Name, "."+domain):
			at.key("name").refuse(record.Name, "give the name without its zone, "+domain)
		case slices.ContainsFunc(records[:i], func(other DNSRecord) bool {
			return other.Name == record.Name && strings.EqualFold(other.ZoneID, record.ZoneID)
		}):
			at.key("name").refuse(record.Name, "list each record once")
		}
	}
	return records
}
