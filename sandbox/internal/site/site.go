// Package site is the internet as the sandbox's machines see it: download sites, an image registry
// and the certificate authorities behind them.
package site

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// mirrorHost serves every file under /files/HOST/PATH. Files are also served by their own host names.
const mirrorHost = "mirror.sandbox.test"

// Site serves what the kit laid out.
type Site struct {
	files    fs.FS
	registry http.Handler
	issuer   []byte
	corrupt  atomic.Pointer[regexp.Regexp]
}

// New serves the folder's files and images, and the authority's intermediate certificate.
func New(ctx context.Context, dir string, authority *Authority) (*Site, error) {
	s := &Site{
		files: os.DirFS(dir + "/files"), issuer: authority.intermediate.Leaf.Raw,
		registry: registry.New(registry.WithBlobHandler(registry.NewDiskBlobHandler(dir+"/blobs")), registry.Logger(log.New(io.Discard, "", 0))),
	}
	manifests := os.DirFS(dir + "/manifests")
	return s, fs.WalkDir(manifests, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		manifest, err := fs.ReadFile(manifests, name)
		if err != nil {
			return err
		}
		push := httptest.NewRequestWithContext(ctx, http.MethodPut, "/v2/"+strings.Replace(name, ":", "/manifests/", 1), bytes.NewReader(manifest))
		push.Header.Set("Content-Type", string(types.OCIManifestSchema1))
		answer := httptest.NewRecorder()
		if s.registry.ServeHTTP(answer, push); answer.Code != http.StatusCreated {
			return fmt.Errorf("the registry refused %s: %s", name, answer.Body)
		}
		return nil
	})
}

// Corrupt damages the downloads whose HOST/PATH matches; nil mends them.
func (s *Site) Corrupt(pattern *regexp.Regexp) { s.corrupt.Store(pattern) }

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := path.Join(r.Host, r.URL.Path)
	name = strings.TrimPrefix(name, mirrorHost+"/files/")
	switch pattern := s.corrupt.Load(); {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		http.Error(w, "the sandbox's mirror is read-only", http.StatusMethodNotAllowed)
	case strings.HasPrefix(r.URL.Path, "/v2/"):
		s.registry.ServeHTTP(w, r)
	case "http://"+name == issuerURL:
		_, _ = w.Write(s.issuer) // The caller may have gone.
	case pattern != nil && pattern.MatchString(name):
		_, _ = io.WriteString(w, "corrupted by the sandbox")
	default:
		http.ServeFileFS(w, r, s.files, name)
	}
}
