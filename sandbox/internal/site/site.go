// Package site is the internet as the sandbox's machines see it: download sites, image registries
// and the certificate authorities behind them.
package site

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

// mirrorHost serves every file under /files/HOST/PATH. Files are also served by their own host names.
const mirrorHost = "mirror.sandbox.test"

// Supply returns a folder for [Site.Add] with a version of Kubernetes.
type Supply func(version string) (dir string, err error)

// Site serves what the tool cache has laid out.
type Site struct {
	*Registry
	dir     string
	issuers map[string][]byte
	corrupt atomic.Pointer[regexp.Regexp]
	lucky   atomic.Bool

	supply    Supply
	supplying sync.Mutex
	supplied  sync.Map
}

// New serves the authority's intermediate certificates, and the versions of Kubernetes that are asked for. It keeps its
// files in dir.
func New(dir string, authority *Authority, supply Supply) (*Site, error) {
	blobs := filepath.Join(dir, "blobs")
	return &Site{
		Registry: newRegistry(blobs),
		dir:      dir,
		issuers:  authority.issuers,
		supply:   supply,
	}, os.MkdirAll(blobs, 0o755)
}

// Add also serves a folder's files and images.
func (s *Site) Add(ctx context.Context, dir string) error {
	// In this order an image's blobs are there before its manifest.
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, link := filepath.Join(dir, name), filepath.Join(s.dir, name)
		if image, isManifest := strings.CutPrefix(name, "manifests/"); isManifest {
			return s.addManifest(ctx, image, source)
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(source, link)); !errors.Is(err,
			fs.ErrExist) {
			return err
		}
		return nil
	})
}

// SetFaults damages the downloads whose HOST/PATH matches, if a pattern is given. With lucky, no issuer's host refuses.
func (s *Site) SetFaults(corrupt *regexp.Regexp, lucky bool) {
	s.corrupt.Store(corrupt)
	s.lucky.Store(lucky)
}

var kubernetesFile = regexp.MustCompile(`^dl\.k8s\.io/release/v([\d.]+)/`)

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := path.Join(r.Host, r.URL.Path)
	name = strings.TrimPrefix(name, mirrorHost+"/files/")
	if file, isIssuer := strings.CutPrefix("http://"+name, refusingIssuers); isIssuer && s.lucky.Load() {
		name = strings.TrimPrefix(servedIssuers, "http://") + file
	}
	switch pattern := s.corrupt.Load(); {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		http.Error(w, "the sandbox's mirror is read-only", http.StatusMethodNotAllowed)
	case strings.HasPrefix(r.URL.Path, "/v2/"):
		s.servePull(w, r)
	case strings.HasPrefix("http://"+name, refusingIssuers):
		http.Error(w, "this host refuses some clients", http.StatusForbidden)
	case s.issuers["http://"+name] != nil:
		_, _ = w.Write(s.issuers["http://"+name]) // The caller may have gone.
	case pattern != nil && pattern.MatchString(name):
		_, _ = io.WriteString(w, "corrupted by the sandbox")
	default:
		if release := kubernetesFile.FindStringSubmatch(name); release != nil {
			if err := s.addKubernetes(context.WithoutCancel(r.Context()), release[1]); err != nil {
				slog.Error("a version of Kubernetes is not served", "error", err)
			}
		}
		http.ServeFileFS(w, r, os.DirFS(filepath.Join(s.dir, "files")), name)
	}
}

// addKubernetes holds up no download of a version that is served already.
func (s *Site) addKubernetes(ctx context.Context, version string) error {
	if _, done := s.supplied.Load(version); done {
		return nil
	}
	s.supplying.Lock()
	defer s.supplying.Unlock()
	if _, done := s.supplied.Load(version); done {
		return nil
	}
	dir, err := s.supply(version)
	if err == nil {
		err = s.Add(ctx, dir)
	}
	if err == nil {
		s.supplied.Store(version, true)
	}
	return err
}
