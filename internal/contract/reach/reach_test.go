package reach

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheck(t *testing.T) {
	leaving := func(zone, sku string) Worker {
		return Worker{Name: "old", Zone: zone, Volumes: []Volume{{"disks/pvc-1", sku}}, Leaves: true}
	}
	inOne, inNone, inAll := leaving("1", "Premium_LRS"), leaving("", "Premium_LRS"), leaving("1", "Premium_ZRS")
	for name, c := range map[string]struct {
		workers []Worker
		growing []Growth
		remedy  string
	}{
		"the same zone":                {[]Worker{inOne}, []Growth{{[]string{"1"}, 1}}, ""},
		"another zone":                 {[]Worker{inOne}, []Growth{{[]string{"2"}, 5}}, "keep a pool in zone 1"},
		"a worker for each zone":       {[]Worker{inOne}, []Growth{{[]string{"1", "2"}, 2}}, ""},
		"fewer workers than zones":     {[]Worker{inOne}, []Growth{{[]string{"1", "2"}, 1}}, "as many workers as zones"},
		"a count of 0":                 {[]Worker{inOne}, []Growth{{[]string{"1"}, 0}}, "keep a pool in zone 1"},
		"zones taken away":             {[]Worker{inOne}, []Growth{{nil, 3}}, "keep a pool in zone 1"},
		"zones added":                  {[]Worker{inNone}, []Growth{{[]string{"1", "2", "3"}, 3}}, "keep a pool without zones"},
		"no zones before or after":     {[]Worker{inNone}, []Growth{{nil, 1}}, ""},
		"another pool in its zone":     {[]Worker{inOne, {Zone: "1"}}, nil, ""},
		"that pool leaves too":         {[]Worker{inOne, {Zone: "1", Leaves: true}, {Zone: "2"}}, nil, "pvc-1 is in use on old"},
		"a disk of every zone":         {[]Worker{inAll}, []Growth{{[]string{"2", "3"}, 1}}, ""},
		"such a disk with no worker":   {[]Worker{inAll}, nil, "keep a pool with a worker"},
		"a disk whose kind is unknown": {[]Worker{leaving("1", ""), {Zone: "2"}}, nil, "keep a pool in zone 1"},
		"no volume":                    {[]Worker{{Zone: "1", Leaves: true}}, nil, ""},
	} {
		if err := Check(c.workers, c.growing); c.remedy == "" {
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
