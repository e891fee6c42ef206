package pins_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

func TestDefaultsArePinned(t *testing.T) {
	linux := pins.Platforms[0]
	for _, file := range []pins.File{
		pins.Newest.ContainerdFile(pins.Newest[pins.Containerd], linux),
		pins.Newest.RuncFile(pins.Newest[pins.Runc], linux),
		pins.Newest.CNIPluginsFile(pins.Newest[pins.CNIPlugins], linux),
	} {
		assert.Len(t, file.SHA256, 64, file.URL)
	}
	for minor := pins.OldestMinor; minor <= pins.NewestMinor; minor++ {
		assert.Regexp(t, `:v1\.\d+\.\d+$`, pins.Newest.CloudControllerImage(version.Version{Major: 1, Minor: minor}))
	}
}

func parse(t *testing.T, text string) version.Version {
	parsed, ok := version.Parse(text)
	require.True(t, ok, text)
	return parsed
}

func TestEtcdStepsOnlyFromASafeRelease(t *testing.T) {
	for _, step := range []struct{ running, etcd, wanted, refusal string }{
		{"1.34.3", "", "1.34.9", ""},
		{"1.34.3", "", "1.35.0", ""},
		{"1.36.8", "v3.6.11", "1.37.3", ""},
		{
			"1.36.8", "3.6.8-0", "1.37.3",
			"runs etcd 3.6.8, and the step to etcd 3.7.3 is safe only from 3.6.11 or later; run pulumi up with 1.36.8 first",
		},
		{"1.36.8", "", "1.37.3", "does not report its version of etcd"},
		{"1.33.4", "v3.5.31", "1.34.3", "safe only from 3.5.32"},
	} {
		if err := pins.Newest.CheckEtcdUpgrade(parse(t, step.running), step.etcd, parse(t, step.wanted)); step.refusal == "" {
			assert.NoError(t, err, step)
		} else {
			assert.ErrorContains(t, err, step.refusal)
		}
	}
}

func TestEachPinnedEtcdCanTakeTheNextStep(t *testing.T) {
	for minor := pins.OldestMinor; minor < pins.NewestMinor; minor++ {
		running, wanted := version.Version{Major: 1, Minor: minor}, version.Version{Major: 1, Minor: minor + 1}
		assert.Regexp(t, `^v?3\.\d+\.\d+(-0)?$`, pins.Newest.EtcdTag(wanted))
		assert.NoError(t, pins.Newest.CheckEtcdUpgrade(running, pins.Newest.EtcdTag(running), wanted))
	}
}

// Without that option a new node can be deleted before Azure lists its machine.
func TestEachCloudControllerKnowsTheGracePeriod(t *testing.T) {
	for _, first := range []string{"1.33.17", "1.34.13", "1.35.8", "1.36.5", "1.37.0"} {
		_, tag, _ := strings.Cut(pins.Newest.CloudControllerImage(parse(t, first)), ":")
		assert.Equal(t, parse(t, first).Minor, parse(t, tag).Minor)
		assert.GreaterOrEqual(t, parse(t, tag).Patch, parse(t, first).Patch, tag)
	}
}

func TestSupportEndsAfterItsLastDay(t *testing.T) {
	lastMinute := time.Date(2026, 10, 27, 23, 59, 0, 0, time.UTC)
	assert.Empty(t, pins.SupportWarning(parse(t, "1.34.3"), lastMinute))
	assert.Equal(t,
		`kubernetesVersion: "1.34.3": 1.34 has had no security fixes since 2026-10-27; upgrade to 1.37, one minor version at a time`,
		pins.SupportWarning(parse(t, "1.34.3"), lastMinute.Add(time.Minute)))
	assert.Contains(t, pins.SupportWarning(parse(t, "1.37.3"), lastMinute.AddDate(2, 0, 0)),
		"take a later release of Lazuli")
}
