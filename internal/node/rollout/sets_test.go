package rollout

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestEachFormerWorkerHasOneSuccessor(t *testing.T) {
	for _, c := range []struct {
		goals []int
		old   azure.Machine
		want  int
	}{
		{[]int{1, 2, 3}, azure.Machine{Zone: "westus2-3", InstanceID: "0"}, 3},
		{[]int{1, 2}, azure.Machine{Zone: "westus2-3", InstanceID: "4"}, 1},
		{[]int{1, 2}, azure.Machine{Zone: "westus2-3", InstanceID: "5"}, 2},
		{[]int{1, 2}, azure.Machine{Zone: "1", InstanceID: "1"}, 2}, // A fault domain is no zone.
		{[]int{0}, azure.Machine{Zone: "westus2-2", InstanceID: "7"}, 0},
	} {
		zones := &pool{}
		for _, zone := range c.goals {
			zones.goals = append(zones.goals, &setGoal{pool: zones, wanted: nodeconfig.WantedSet{Zone: zone}})
		}
		for _, each := range zones.goals {
			assert.Equal(t, each.wanted.Zone == c.want, each.succeeds(c.old), "%+v", c)
		}
	}
}

func TestOnlyLazulisOwnTagsAreTakenAway(t *testing.T) {
	set := azure.Set{Name: "a", Tags: map[string]string{"policy": "kept", "former": "goes", "Owner": "old"}}
	only := &setGoal{
		set:    set,
		wanted: nodeconfig.WantedSet{Tags: map[string]string{"owner": "new"}},
		record: kube.SetRecord{Tags: []string{"owner"}},
	}
	new(ownedSets).place(set, kube.SetRecord{Tags: []string{"former", "long-gone"}}, &pool{goals: []*setGoal{only}})
	assert.Equal(t, map[string]string{"policy": "kept", "owner": "new"}, only.tags())
	assert.Equal(t, []string{"owner", "former"}, only.record.Tags)
}
