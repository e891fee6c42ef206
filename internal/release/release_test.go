package release_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/release"
)

func TestCheckUpgrade(t *testing.T) {
	running := release.Version{Major: 1, Minor: 34, Patch: 3}
	for text, refusal := range map[string]string{"1.34.3": "", "1.34.9": "", "1.35.0": "", "1.36.0": "upgrade to 1.35 first", "1.34.2": "downgraded", "1.33.9": "downgraded"} {
		wanted, _ := release.ParseVersion(text)
		if err := release.CheckUpgrade(running, wanted); refusal == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, refusal, text)
		}
	}
}

func TestDefaultsArePinned(t *testing.T) {
	linux := release.Platforms[0]
	for _, file := range []release.File{
		release.ContainerdFile(release.Containerd, linux), release.RuncFile(release.Runc, linux), release.CNIPluginsFile(release.CNIPlugins, linux),
	} {
		assert.Len(t, file.SHA256, 64, file.URL)
	}
	for minor := release.OldestMinor; minor <= release.NewestMinor; minor++ {
		assert.Regexp(t, `:v1\.\d+\.\d+$`, release.CloudControllerImage(release.Version{Major: 1, Minor: minor}))
	}
}

func version(t *testing.T, text string) release.Version {
	parsed, ok := release.ParseVersion(text)
	require.True(t, ok, text)
	return parsed
}

func TestEtcdStepsOnlyFromASafeRelease(t *testing.T) {
	for _, step := range []struct{ running, etcd, wanted, refusal string }{
		{"1.34.3", "", "1.34.9", ""},
		{"1.34.3", "", "1.35.0", ""},
		{"1.36.8", "v3.6.11", "1.37.3", ""},
		{"1.36.8", "3.6.8-0", "1.37.3", "runs etcd 3.6.8, and the step to etcd 3.7.0 is safe only from 3.6.11 or later; run pulumi up with 1.36.8 first"},
		{"1.36.8", "", "1.37.3", "does not report its version of etcd"},
		{"1.33.4", "v3.5.31", "1.34.3", "safe only from 3.5.32"},
	} {
		if err := release.CheckEtcdUpgrade(version(t, step.running), step.etcd, version(t, step.wanted)); step.refusal == "" {
			assert.NoError(t, err, step)
		} else {
			assert.ErrorContains(t, err, step.refusal)
		}
	}
}

func TestEachPinnedEtcdCanTakeTheNextStep(t *testing.T) {
	for minor := release.OldestMinor; minor < release.NewestMinor; minor++ {
		running, wanted := release.Version{Major: 1, Minor: minor}, release.Version{Major: 1, Minor: minor + 1}
		assert.Regexp(t, `^v?3\.\d+\.\d+(-0)?$`, release.EtcdTag(wanted))
		assert.NoError(t, release.CheckEtcdUpgrade(running, release.EtcdTag(running), wanted))
	}
}

// Without that option a new node can be deleted before Azure lists its machine.
func TestEachCloudControllerKnowsTheGracePeriod(t *testing.T) {
	for _, first := range []string{"1.33.17", "1.34.13", "1.35.8", "1.36.5", "1.37.0"} {
		_, tag, _ := strings.Cut(release.CloudControllerImage(version(t, first)), ":")
		assert.Equal(t, version(t, first).Minor, version(t, tag).Minor)
		assert.GreaterOrEqual(t, version(t, tag).Patch, version(t, first).Patch, tag)
	}
}

func TestSupportEndsAfterItsLastDay(t *testing.T) {
	lastMinute := time.Date(2026, 10, 27, 23, 59, 0, 0, time.UTC)
	assert.Empty(t, release.SupportWarning(version(t, "1.34.3"), lastMinute))
	assert.Equal(t, `kubernetesVersion: "1.34.3": 1.34 has had no security fixes since 2026-10-27; upgrade to 1.37, one minor version at a time`,
		release.SupportWarning(version(t, "1.34.3"), lastMinute.Add(time.Minute)))
	assert.Contains(t, release.SupportWarning(version(t, "1.37.3"), lastMinute.AddDate(2, 0, 0)), "take a later release of Lazuli")
}
