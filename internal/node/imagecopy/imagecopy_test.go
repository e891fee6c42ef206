package imagecopy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/azure"
)

type store map[string][]byte

func (s store) Read(_ context.Context, url string) ([]byte, string, error) {
	content, exists := s[path.Base(url)]
	if !exists {
		return nil, "", azure.ErrNoBlob
	}
	return content, string(content), nil
}

func (s store) Write(_ context.Context, url string, content []byte, etag string) error {
	if etag != string(s[path.Base(url)]) {
		return azure.ErrChanged
	}
	s[path.Base(url)] = content
	return nil
}

func (s store) List(context.Context, string) ([]string, error) {
	return slices.Collect(maps.Keys(s)), nil
}

func (s store) Upload(ctx context.Context, url string, file *os.File, _ map[string]string) error {
	content, err := os.ReadFile(file.Name())
	if err != nil {
		return err
	}
	return s.Write(ctx, url, content, "")
}

func (s store) Open(ctx context.Context, url string) (io.ReadCloser, map[string]string, error) {
	content, _, err := s.Read(ctx, url)
	return io.NopCloser(bytes.NewReader(content)), nil, err
}

func (s store) Delete(_ context.Context, url string) error {
	delete(s, path.Base(url))
	return nil
}

func sumOf(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

// hub wants a token for each pull, as Docker Hub does, and sends blobs on to another place.
type hub struct {
	*httptest.Server
	files map[string]string
	// manifestsLeft are the pulls before it refuses.
	manifestsLeft int
}

const indexType = "application/vnd.oci.image.index.v1+json"

func newCopy(t *testing.T) (Copy, store, *hub) {
	h := &hub{files: map[string]string{}, manifestsLeft: 3}
	add := func(kind, content string) string {
		h.files[kind+"/"+sumOf(content)] = content
		return fmt.Sprintf(`"mediaType": "a", "digest": %q, "size": %d`, sumOf(content), len(content))
	}
	var images []string
	for _, architecture := range []string{"amd64", "arm64", "s390x"} {
		image := fmt.Sprintf(`{"config": {%s}, "layers": [{%s}, {%s}]}`,
			add("blobs", architecture+" config"), add("blobs", architecture), add("blobs", "shared"))
		images = append(images, fmt.Sprintf(`{%s, "platform": {"os": "linux", "architecture": %q}}`, add("manifests", image), architecture))
	}
	h.files["manifests/v1"] = `{"manifests": [` + strings.Join(images, ", ") + `]}`
	add("manifests", h.files["manifests/v1"])
	h.Server = httptest.NewServer(h)
	t.Cleanup(h.Close)
	blobs := store{}
	return Copy{Image: "docker.io/lab/router:v1", Blobs: blobs, Sources: []string{h.URL + "/mirror", h.URL + "/v2"}}, blobs, h
}

func (h *hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, isPull := strings.CutPrefix(r.URL.Path, "/v2/lab/router/")
	switch {
	case r.URL.Path == "/token" && r.URL.Query().Get("scope") == "repository:lab/router:pull":
		fmt.Fprint(w, `{"token": "granted"}`)
	case strings.HasPrefix(r.URL.Path, "/blobs/"):
		fmt.Fprint(w, h.files[r.URL.Path[1:]])
	case !isPull:
		http.NotFound(w, r)
	case r.Header.Get("Authorization") != "Bearer granted":
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+h.URL+`/token",service="hub",scope="repository:lab/router:pull"`)
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(name, "blobs/"):
		http.Redirect(w, r, "/"+name, http.StatusTemporaryRedirect)
	case h.manifestsLeft == 0:
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		h.manifestsLeft--
		w.Header().Set("Content-Type", indexType)
		fmt.Fprint(w, h.files[name])
	}
}

func serve(t *testing.T, c Copy, path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	c.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, Path+path, nil))
	return answer
}

func complete(t *testing.T, c Copy) (lacked bool) {
	lacked, err := c.Complete(t.Context())
	require.NoError(t, err)
	return lacked
}

func TestBothArchitecturesAreServedWithDockerHubGone(t *testing.T) {
	c, _, h := newCopy(t)
	assert.True(t, complete(t, c))
	h.Close()
	assert.False(t, complete(t, c))
	for name, content := range h.files {
		if answer := serve(t, c, "lab/router/"+name); strings.HasPrefix(content, "s390x") || strings.Contains(content, sumOf("s390x")) {
			assert.Equal(t, http.StatusNotFound, answer.Code, name)
		} else {
			assert.Equal(t, content, answer.Body.String())
			assert.Equal(t, sumOf(content), answer.Header().Get("Docker-Content-Digest"))
		}
	}
	assert.Equal(t, indexType, serve(t, c, "lab/router/manifests/v1").Header().Get("Content-Type"))
	for _, other := range []string{"lab/router/manifests/v2", "library/busybox/manifests/v1", "lab/router/blobs/../cluster.json"} {
		assert.Equal(t, http.StatusNotFound, serve(t, c, other).Code, other)
	}
}

func TestALostOrDamagedLayerComesBackWithNoPullOfAManifest(t *testing.T) {
	c, blobs, _ := newCopy(t)
	complete(t, c)
	whole := maps.Clone(blobs)
	delete(blobs, part{Digest: sumOf("amd64")}.blob())
	blobs[part{Digest: sumOf("arm64")}.blob()] = []byte("other")
	serve(t, c, "lab/router/blobs/"+sumOf("arm64"))
	assert.True(t, complete(t, c))
	assert.Equal(t, whole, blobs)
}

func TestARefusalIsNamedAndLeavesNoHalfRecord(t *testing.T) {
	c, blobs, h := newCopy(t)
	h.manifestsLeft = 2
	_, err := c.Complete(t.Context())
	require.ErrorContains(t, err, "429 Too Many Requests")
	assert.Empty(t, blobs)
}

func TestAWrongLayerIsNotStored(t *testing.T) {
	c, blobs, h := newCopy(t)
	h.files["blobs/"+sumOf("shared")] = "forged"
	_, err := c.Complete(t.Context())
	require.ErrorIs(t, err, errDamaged)
	assert.NotContains(t, blobs, part{Digest: sumOf("shared")}.blob())
}

func TestAnImageMayBeNamedByItsDigestOrBeElsewhere(t *testing.T) {
	c, _, h := newCopy(t)
	sum := sumOf(h.files["manifests/v1"])
	c.Image += "@" + sum
	assert.True(t, complete(t, c))
	assert.Equal(t, http.StatusOK, serve(t, c, "lab/router/manifests/"+sum).Code)
	assert.Equal(t, "library/router", Copy{Image: "docker.io/router:v1"}.repository())
	for _, c.Image = range []string{"", "registry.example/lab/router:v1"} {
		assert.False(t, complete(t, c))
	}
}
