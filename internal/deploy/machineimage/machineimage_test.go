package machineimage_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/deploy/machineimage"
	"github.com/lazuli-k8s/lazuli/internal/deploy/noderelease"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/marketplacetest"
)

const (
	latest                            = "a:b:c:latest"
	gone, going, soon, active, newest = "a:b:c:1.0.0", "a:b:c:2.0.0", "a:b:c:3.0.0", "a:b:c:4.0.0", "a:b:c:10.0.0"
)

var (
	today   = noderelease.Newest()
	earlier = noderelease.Release{Name: "earlier", Level: 2, Pins: pins.Set{pins.Ubuntu("amd64"): gone}}
)

func newChooser(release noderelease.Release) *machineimage.Chooser {
	now := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	return &machineimage.Chooser{
		Catalog: marketplacetest.Versions{
			"1.0.0": {IsGone: true}, "2.0.0": {GoesAt: now.AddDate(0, 1, 0)}, "3.0.0": {GoesAt: now.Add(time.Hour)},
			"4.0.0": {}, "10.0.0": {},
		}.Catalog(),
		HasImage: func(_ context.Context, id string) (bool, error) { return id == "/mine", nil },
		Release:  release,
		Now:      now,
	}
}

func TestChoices(t *testing.T) {
	const none, lost, made = machineimage.NoMachine, machineimage.LostMembers, machineimage.NewMachines
	for name, c := range map[string]struct {
		release                  noderelease.Release
		image, recorded, inSet   string
		need                     machineimage.Need
		chosen, warning, refusal string
	}{
		"a new cluster":              {release: today, image: latest, need: made, chosen: newest},
		"a recorded version":         {release: today, image: latest, recorded: active, need: made, chosen: active},
		"one that is scheduled":      {release: today, image: latest, recorded: going, need: made, chosen: going, warning: "2027-02-02"},
		"one that goes in an hour":   {release: today, image: latest, recorded: soon, need: made, chosen: newest},
		"one that is gone":           {release: today, image: latest, recorded: gone, need: lost, chosen: newest},
		"a set that has moved on":    {release: today, image: latest, recorded: gone, inSet: active, need: made, chosen: active},
		"a set that is about to":     {release: today, image: latest, inSet: gone, need: made, chosen: gone, warning: "moves on"},
		"an exact version":           {release: today, image: active, need: made, chosen: active},
		"an exact one that will go":  {release: today, image: going, need: made, chosen: going, warning: "from 2027-02-02 on"},
		"an exact one that is gone":  {release: today, image: gone, need: made, refusal: "give a later version, or " + latest},
		"no repair takes another":    {release: today, image: gone, need: lost, refusal: "give a later version"},
		"a gone one that is unused":  {release: today, image: gone, need: none, chosen: gone, warning: "give a later version"},
		"an earlier default":         {release: earlier, image: gone, need: made, refusal: "set nodeRelease to " + today.Name},
		"an earlier default, unused": {release: earlier, image: gone, need: none, chosen: gone, warning: "set nodeRelease"},
		"an earlier default, lost":   {release: earlier, image: gone, need: lost, chosen: newest, warning: "set nodeRelease"},
		"an own image":               {release: today, image: "/mine", need: made, chosen: "/mine"},
		"an own image that is gone":  {release: today, image: "/other", need: made, refusal: "Azure has no such image"},
	} {
		t.Run(name, func(t *testing.T) {
			chooser := newChooser(c.release)
			chooser.Remember(machineimage.Record{c.release.Name + " " + latest: c.recorded})
			choice, err := chooser.Choose(t.Context(), machineimage.Use{Path: "p.image", Image: c.image, Need: c.need, InSet: c.inSet})
			if c.refusal != "" {
				assert.ErrorContains(t, err, `p.image: "`+c.image+`"`)
				assert.ErrorContains(t, err, c.refusal)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.chosen, choice.Image)
			assert.Equal(t, c.warning == "", choice.Warning == "", choice.Warning)
			assert.Contains(t, choice.Warning, c.warning)
		})
	}
}

func TestARecordStaysUntilTheNextNodeRelease(t *testing.T) {
	recordAfter := func(release noderelease.Release, earlier machineimage.Record) machineimage.Record {
		chooser := newChooser(release)
		chooser.Remember(earlier)
		_, err := chooser.Choose(t.Context(), machineimage.Use{Image: latest, Need: machineimage.NewMachines})
		require.NoError(t, err)
		return chooser.RecordOf(latest, active)
	}
	withdrawn := machineimage.Record{today.Name + " " + latest: gone}
	assert.Equal(t, withdrawn, recordAfter(today, withdrawn))
	assert.Equal(t, machineimage.Record{"next " + latest: newest}, recordAfter(noderelease.Release{Name: "next"}, withdrawn))
}

func TestAMarketplaceThatDoesNotAnswerHoldsUpOnlyNewMachines(t *testing.T) {
	chooser := newChooser(today)
	chooser.Catalog.Get = func(context.Context, string, any) (bool, error) { return false, errors.New("no answer") }
	for _, image := range []string{latest, active} {
		choice, err := chooser.Choose(t.Context(), machineimage.Use{Image: image})
		require.NoError(t, err)
		assert.Contains(t, choice.Warning, "no answer")
		_, err = chooser.Choose(t.Context(), machineimage.Use{Image: image, Need: machineimage.NewMachines})
		assert.ErrorContains(t, err, "no answer")
	}
}
