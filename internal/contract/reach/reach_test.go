package reach

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheck(t *testing.T) {
	using := func(name, zone, sku string) Worker {
		return Worker{Name: name, Zone: zone, Volumes: []Volume{{"disks/pvc-" + name, sku}}}
	}
	leaving := func(zone, sku string) Set { return Set{Workers: []Worker{using("old", zone, sku)}} }
	empty := func(most int, zones ...string) Set { return Set{Most: most, Zones: zones} }
	having := func(most int, workers ...Worker) Set {
		return Set{Most: most, Workers: workers, Zones: []string{"1", "2"}}
	}
	inOne, inNone, inAll := leaving("1", "Premium_LRS"), leaving("", "Premium_LRS"), leaving("1", "Premium_ZRS")
	for name, c := range map[string]struct {
		sets   []Set
		remedy string
	}{
		"the same zone":                {[]Set{inOne, empty(1, "1")}, ""},
		"another zone":                 {[]Set{inOne, empty(5, "2")}, "keep a pool in zone 1"},
		"a worker for each zone":       {[]Set{inOne, empty(2, "1", "2")}, ""},
		"fewer workers than zones":     {[]Set{inOne, empty(1, "1", "2")}, "as many workers as zones"},
		"a count of 0":                 {[]Set{inOne, empty(0, "1")}, "keep a pool in zone 1"},
		"zones taken away":             {[]Set{inOne, empty(3)}, "keep a pool in zone 1"},
		"zones added":                  {[]Set{inNone, empty(3, "1", "2", "3")}, "keep a pool without zones"},
		"no zones before or after":     {[]Set{inNone, empty(1)}, ""},
		"another pool in its zone":     {[]Set{inOne, having(1, Worker{Zone: "1"})}, ""},
		"that pool leaves too":         {[]Set{inOne, having(0, Worker{Zone: "1"}), having(1, Worker{Zone: "2"})}, "pvc-old is in use on old"},
		"Azure has filled one zone":    {[]Set{inOne, having(2, Worker{Zone: "2"}, Worker{Zone: "2"})}, "keep a pool in zone 1"},
		"shrinking to the one in use":  {[]Set{having(1, Worker{Name: "a", Zone: "1"}, using("b", "2", ""))}, ""},
		"shrinking below the zones":    {[]Set{having(1, using("a", "1", ""), using("b", "2", ""))}, "pvc-b is in use on b"},
		"a disk of every zone":         {[]Set{inAll, empty(1, "2", "3")}, ""},
		"such a disk with no worker":   {[]Set{inAll}, "keep a pool with a worker"},
		"a disk whose kind is unknown": {[]Set{leaving("1", ""), having(1, Worker{Zone: "2"})}, "keep a pool in zone 1"},
		"no volume":                    {[]Set{having(0, Worker{Zone: "1"})}, ""},
	} {
		if err := Check(c.sets); c.remedy == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.remedy, name)
		}
	}
}

func TestOneWorkerIsNeededInEachZoneWithVolumes(t *testing.T) {
	local, everywhere := []Volume{{SKU: "Premium_LRS"}}, []Volume{{SKU: "Premium_ZRS"}}
	assert.Equal(t, []string{"b", "e"}, Needed([]Worker{
		{Name: "a", Zone: "1"}, {Name: "b", Zone: "1", Volumes: local}, {Name: "c", Zone: "1", Volumes: local},
		{Name: "d", Zone: "2", Volumes: everywhere}, {Name: "e", Zone: "3", Volumes: local},
	}))
}
