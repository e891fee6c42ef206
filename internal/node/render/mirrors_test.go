package render

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestTheControlPlaneComesBeforeTheUsersMirrorOfDockerHub(t *testing.T) {
	var files fileSet
	renderer{nodeconfig.Config{
		Cluster: nodeconfig.Cluster{Name: "prod", PodNetwork: nodeconfig.Routes},
		Mirrors: nodeconfig.Mirrors{Registries: map[string]string{"docker.io": "https://a.example"}},
	}}.renderMirrors(&files)
	require.Len(t, files.list, 1)
	assert.Regexp(t, `(?s)^\[host."https://api.prod.lazuli.internal:6444"].*\[host."https://a.example"]`, string(files.list[0].Content))
}

func TestAMirrorsAPIIsWhereContainerdLooks(t *testing.T) {
	for endpoint, api := range map[string]string{
		"https://a.example/":       "https://a.example/v2",
		"https://a.example/v2":     "https://a.example/v2",
		"https://a.example/hub":    "https://a.example/hub/v2",
		"https://a.example/v2/hub": "https://a.example/v2/hub",
	} {
		assert.Equal(t, api, MirrorAPI(endpoint))
	}
}
