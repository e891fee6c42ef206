package render_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCloudControllerGetsTagsAsTheyWereWritten(t *testing.T) {
	member := stored(t, "member")
	member.ControlPlane.Tags = map[string]string{"a=b": "c, d=e"}
	var config struct{ TagsMap map[string]string }
	require.NoError(t, json.Unmarshal(renderedFile(t, member, "azure.json$"), &config))
	assert.Equal(t, member.ControlPlane.Tags, config.TagsMap)
}
