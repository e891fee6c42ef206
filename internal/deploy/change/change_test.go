package change_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
)

func TestEverySettingSaysWhatChangingItDoes(t *testing.T) {
	settings, err := change.Settings[spec.Cluster]()
	require.NoError(t, err)
	assert.Greater(t, len(settings), 100)
}

func TestASettingMustSayItOnceInKnownWords(t *testing.T) {
	type disk struct {
		Size int `json:"size" change:"rolls"`
		Kind int `json:"kind"`
	}
	_, err := change.Settings[struct {
		Disks   map[string]disk `json:"disks"`
		Covered []disk          `json:"covered" change:"refused"`
		Typo    int             `json:"typo" change:"rolls,reboots"`
	}]()
	require.Error(t, err)
	problems := strings.Split(err.Error(), "\n")
	require.Len(t, problems, 3)
	assert.Contains(t, problems[0], `disks.NAME.kind: give it a tag "change"`)
	assert.Equal(t, "covered[].size: the tag of covered covers it; keep one", problems[1])
	assert.Contains(t, problems[2], `typo: give it a tag "change"`)
}
