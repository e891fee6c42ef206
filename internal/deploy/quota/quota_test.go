package quota

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sizes are named by a family's letter and their cores.
type sizes struct{}

func (sizes) Family(size string) (string, int) {
	cores, _ := strconv.Atoi(size[1:])
	return size[:1], cores
}

func (sizes) Like(size string) []string { return []string{"A" + size[1:], "B" + size[1:]} }

func some(count int, size string) []Machine { return slices.Repeat([]Machine{{Size: size}}, count) }

func TestThePeak(t *testing.T) {
	a2, a4, b2 := Machine{Size: "A2"}, Machine{Size: "A4"}, Machine{Size: "B2"}
	for name, c := range map[string]struct {
		changes             []Change
		family, total, spot int
	}{
		"no change":                  {[]Change{{Wanted: a2, Count: 3, Kept: 3, Surge: 1}}, 0, 0, 0},
		"a shrink":                   {[]Change{{Wanted: a2, Count: 1, Kept: 3, Surge: 1}}, 0, 0, 0},
		"growth has no surge":        {[]Change{{Wanted: a2, Count: 5, Kept: 3, Surge: 1}}, 4, 4, 0},
		"a rollout":                  {[]Change{{Wanted: a2, Count: 3, Former: some(3, "A2"), Surge: 2}}, 4, 4, 0},
		"one without surge":          {[]Change{{Wanted: a2, Count: 3, Former: some(3, "A2")}}, 0, 0, 0},
		"one that is at its peak":    {[]Change{{Wanted: a2, Count: 3, Kept: 2, Former: some(2, "A2"), Surge: 1}}, 0, 0, 0},
		"one that shrinks":           {[]Change{{Wanted: a2, Count: 2, Former: some(3, "A2"), Surge: 1}}, 0, 0, 0},
		"one all at once":            {[]Change{{Wanted: a2, Count: 3, Former: some(3, "A2"), IsAtOnce: true}}, 6, 6, 0},
		"a larger size peaks late":   {[]Change{{Wanted: a4, Count: 3, Former: some(3, "A2"), Surge: 1}}, 8, 8, 0},
		"a smaller size peaks early": {[]Change{{Wanted: a2, Count: 3, Former: some(3, "A4"), Surge: 1}}, 2, 2, 0},
		"another family":             {[]Change{{Wanted: a2, Count: 3, Former: some(3, "B2"), Surge: 1}}, 6, 2, 0},
		"to spot":                    {[]Change{{Wanted: Machine{"A2", true}, Count: 3, Former: some(3, "A2"), Surge: 1}}, 0, 0, 6},
		"pools side by side": {
			[]Change{{Wanted: a2, Count: 1}, {Wanted: b2, Count: 1}, {Wanted: a2, Count: 1, Former: some(1, "A4")}}, 2, 4, 0,
		},
		"the control plane makes room": {
			[]Change{{Path: ControlPlane, Wanted: a2, Count: 3, Former: some(3, "A4")}, {Wanted: a2, Count: 4}}, 2, 2, 0,
		},
	} {
		var found []int
		for _, quota := range []string{"a", total, spot} {
			found = append(found, peak(quota, sizes{}, c.changes))
		}
		assert.Equal(t, []int{c.family, c.total, c.spot}, found, name)
	}
}

func TestARefusalOffersOnlyWhatHelps(t *testing.T) {
	here := Location{Name: "here", Sizes: sizes{}, Usages: Usages{"a": {"familyA", 6, 6}, "b": {"familyB", 0, 2}}}
	change := Change{Path: "pool", Wanted: Machine{Size: "A2"}, Count: 3, Former: some(3, "A2"), Surge: 1}
	refusals, _ := here.Check([]Change{change})
	require.Len(t, refusals, 1)
	assert.Equal(t, `pool: "A2": this update needs 2 more cores of the quota familyA in here, which has 6 of 6 in use; `+
		"ask for a limit of 8 under Quotas in Azure's portal, or give the pools that are replaced rollout: "+
		"{maxSurge: 0, maxUnavailable: 1}, or use a size whose family has room, such as B2", refusals[0].String())

	change.Count = 4
	refusals, _ = here.Check([]Change{change})
	assert.NotRegexp(t, "maxSurge|B2", refusals[0].Remedy)

	refusals, warnings := here.Check([]Change{{Wanted: change.Wanted, Count: 4, Kept: 3, IsRepair: true}})
	assert.Empty(t, refusals)
	assert.Len(t, warnings, 1)
}
