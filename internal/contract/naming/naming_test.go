package naming_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

func TestDerivedNamesAreLegalAndDistinct(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// A small alphabet makes names that differ only in their hyphens, or past the cut.
	name := func() string {
		letters := []byte{'a'}
		for range random.IntN(39) {
			letters = append(letters, "aaaaaa-"[random.IntN(7)])
		}
		return string(letters) + "a"
	}
	owners := map[string][2]string{}
	for range 2000 {
		cluster, pool := name(), name()
		set := naming.ScaleSet(cluster, pool, "0123abcd")
		require.Regexp(t, `^[a-z][a-z0-9-]{0,62}$`, naming.ComputerNamePrefix(set, false)+"00000a")
		require.Regexp(t, `^[a-z0-9]{3,24}$`, naming.StorageAccount("s", naming.MainGroup(cluster), "state"))
		if owner, taken := owners[set]; taken {
			require.Equal(t, owner, [2]string{cluster, pool})
		}
		owners[set] = [2]string{cluster, pool}
	}
}

func TestProviderIDLowersOnlyTheGroup(t *testing.T) {
	assert.Equal(t, "azure:///subscriptions/s/resourceGroups/my_nodes/providers/Microsoft.Compute/virtualMachines/a",
		naming.ProviderID("/subscriptions/s/resourcegroups/MY_NODES/providers/Microsoft.Compute/virtualMachines/a"))
}

func TestParseID(t *testing.T) {
	const vnet = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v"
	id, err := naming.Subnet.Parse(vnet + "/subnets/n")
	require.NoError(t, err)
	assert.Equal(t, naming.ID{
		GroupID:      "/subscriptions/s/resourceGroups/g",
		ParentID:     vnet,
		Subscription: "s",
		Group:        "g",
		Name:         "v",
		Child:        "n",
	}, id)
	for _, wrong := range []string{"", vnet, vnet + "/subnets/", vnet + "/peerings/n"} {
		_, err := naming.Subnet.Parse(wrong)
		assert.ErrorContains(t, err, "give an ID of the form", wrong)
	}
}

func TestWindowsPrefixesAreShortAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	for pool := range 200 {
		for generation := range 50 {
			prefix := naming.ComputerNamePrefix(naming.ScaleSet("prod", fmt.Sprint("windows-workers-", pool),
				fmt.Sprint(generation)), true)
			require.Regexp(t, `^w[a-z0-9]{8}$`, prefix)
			seen[prefix] = true
		}
	}
	assert.Len(t, seen, 200*50)
}
