package rollout

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/reach"
)

func (f *fakeFleet) attach(set string, index int, zone string) {
	f.workers[set][index].AvailabilityZone = zone
	f.workers[set][index].Volumes = []reach.Volume{{ID: "disks/pvc-" + zone, SKU: "Premium_LRS"}}
}

func TestAPoolThatShrinksKeepsTheWorkerThatAVolumeNeeds(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		fleet.attach("b", 1, "2")
		needed := fleet.workers["b"][1].Name
		require.NoError(t, fleet.resize(t, 1, 1))
		assert.Equal(t, needed, fleet.workers["b"][0].Name)
	})
}

func TestNoDrainStrandsAVolume(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		fleet.attach("b", 0, "1")
		fleet.attach("b", 1, "2")
		require.ErrorContains(t, fleet.resize(t, 1, 1), "the volume pvc-2 is in use on b-")
		fleet.assertOpen(t, 3)
		fleet.workers["a"][0].AvailabilityZone = "2"
		require.NoError(t, fleet.resize(t, 1, 1), "another pool has a worker in that zone")
	})
}
