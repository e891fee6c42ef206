package cli

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/site"
)

type handlerTransport http.HandlerFunc

func (serve handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	if request.Body == nil {
		request.Body = http.NoBody
	}
	serve(answer, request)
	response := answer.Result()
	response.Request = request
	return response, nil
}

// archiveOf saves images of this architecture.
func archiveOf(t *testing.T, architecture string, names ...string) string {
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: architecture})
	require.NoError(t, err)
	images, path := map[name.Reference]v1.Image{}, filepath.Join(t.TempDir(), "images.tar")
	for _, text := range names {
		reference, err := name.ParseReference(text)
		require.NoError(t, err)
		images[reference] = image
	}
	require.NoError(t, tarball.MultiRefWriteToFile(path, images))
	return path
}

func TestLoad(t *testing.T) {
	authority, err := site.NewAuthority()
	require.NoError(t, err)
	served, err := site.New(t.TempDir(), authority, func(string) (string, error) { return "", errors.ErrUnsupported })
	require.NoError(t, err)
	status := func(url string) int {
		answer := httptest.NewRecorder()
		served.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
		return answer.Code
	}
	text := filepath.Join(t.TempDir(), "notes.txt")
	require.NoError(t, os.WriteFile(text, []byte("no archive"), 0o600))

	for path, refusal := range map[string]string{
		text: "give an uncompressed archive", text + ".absent": "no such file",
		archiveOf(t, "arm64", "example.com/shop:1"): "it is for linux/arm64",
		archiveOf(t, "amd64", "example.com/shop:1",
			"localhost:5000/shop:1"): `"localhost:5000/shop:1": nodes find a registry by a host name with no port`,
		archiveOf(t, "amd64", "example.com/shop@sha256:"+emptyDigest(t).Hex): "has no name",
	} {
		assert.ErrorContains(t, load(t.Context(), path, handlerTransport(served.ServePush), io.Discard), refusal)
	}
	assert.False(t, served.HasImagesOf("example.com"), "a refused archive must load nothing")

	require.NoError(t, load(t.Context(), archiveOf(t, "amd64", "example.com/team/shop:1", "till"),
		handlerTransport(served.ServePush), io.Discard))
	assert.True(t, served.HasImagesOf("example.com"))
	for url, want := range map[string]int{
		"https://example.com/v2/team/shop/manifests/1":                        http.StatusOK,
		"https://mirror.sandbox.test/v2/team/shop/manifests/1?ns=example.com": http.StatusOK,
		"https://registry-1.docker.io/v2/library/till/manifests/latest":       http.StatusOK,
		"https://registry.k8s.io/v2/team/shop/manifests/1":                    http.StatusNotFound,
	} {
		assert.Equal(t, want, status(url), url)
	}
}

func emptyDigest(t *testing.T) v1.Hash {
	digest, err := empty.Image.Digest()
	require.NoError(t, err)
	return digest
}
