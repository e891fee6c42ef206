package spec_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestContainerImages(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for _, image := range []string{"a.io/b:1", "localhost:5000/b/c-d:v1.2_3", "a.io/b" + digest, "a.io:443/b:1" + digest} {
		assert.Equal(t, image, parsed(t, "images: {pause: '"+image+"'}").Images.Pause)
	}
	for _, image := range []string{"pause:3.10", "library/pause:3", "a.io/b", "a.io/B:1", "https://a.io/b:1", "a.io/b:1 --flag"} {
		assert.Contains(t, strings.Join(problems(t, minimal+"images: {pause: '"+image+"'}"), ""), "images.pause", image)
	}
}

func TestAnotherEtcdIsOfTheMinorVersionThatKubernetesGoesWith(t *testing.T) {
	const kubernetes = "kubernetesVersion: 1.37.3\n"
	for _, image := range []string{"a.io/etcd:v3.6.15", "a.io/etcd:latest", "a.io/store:v3.7.4", "a.io/etcd:v3.7.4@sha256:" + strings.Repeat("a", 64)} {
		assert.Contains(t, strings.Join(problems(t, kubernetes+"images: {etcd: '"+image+"'}"), ""), "goes with etcd v3.7.", image)
	}
}
