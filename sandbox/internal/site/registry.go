package site

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Registry stands in for every image registry. It keeps each image as HOST/REPOSITORY.
type Registry struct {
	handler http.Handler
	hosts   sync.Map
	limited atomic.Pointer[regexp.Regexp]
}

func newRegistry(blobs string) *Registry {
	return &Registry{
		handler: registry.New(registry.WithBlobHandler(registry.NewDiskBlobHandler(blobs)),
			registry.Logger(log.New(io.Discard, "", 0))),
	}
}

// HasImagesOf reports whether any image is named after this host.
func (g *Registry) HasImagesOf(host string) bool {
	_, has := g.hosts.Load(host)
	return has
}

// ServePush is the whole registry API, with repositories named HOST/REPOSITORY.
func (g *Registry) ServePush(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPut {
		host, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v2/"), "/")
		g.hosts.Store(host, true)
	}
	g.handler.ServeHTTP(w, r)
}

// LimitPulls refuses the images whose HOST/REPOSITORY matches, if a pattern is given, as Docker Hub does once an address
// has had its share.
func (g *Registry) LimitPulls(pattern *regexp.Regexp) { g.limited.Store(pattern) }

func (g *Registry) servePull(w http.ResponseWriter, r *http.Request) {
	// containerd tells a mirror which registry it means.
	host := cmp.Or(r.URL.Query().Get("ns"), strings.Replace(r.Host, "registry-1.docker.io", "docker.io", 1))
	if rest := strings.TrimPrefix(r.URL.Path, "/v2/"); rest != "" {
		r.URL.Path = "/v2/" + host + "/" + rest
	}
	if pattern := g.limited.Load(); pattern != nil && pattern.MatchString(strings.TrimPrefix(r.URL.Path, "/v2/")) {
		http.Error(w, `{"errors": [{"code": "TOOMANYREQUESTS", "message": "You have reached your pull rate limit."}]}`,
			http.StatusTooManyRequests)
		return
	}
	g.handler.ServeHTTP(w, r)
}

// addManifest keeps an image that has the name already, since the user may have loaded it.
func (g *Registry) addManifest(ctx context.Context, name, path string) error {
	manifest, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	call := func(method string) *httptest.ResponseRecorder {
		request := httptest.NewRequestWithContext(ctx, method, "/v2/"+strings.Replace(name, ":", "/manifests/", 1),
			bytes.NewReader(manifest))
		request.Header.Set("Content-Type", string(types.OCIManifestSchema1))
		answer := httptest.NewRecorder()
		g.ServePush(answer, request)
		return answer
	}
	if call(http.MethodHead).Code == http.StatusOK {
		return nil
	}
	if answer := call(http.MethodPut); answer.Code != http.StatusCreated {
		return fmt.Errorf("the registry refused %s: %s", name, answer.Body)
	}
	return nil
}
