package release_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
