package toolcache

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Site is a folder of what machines download: files/HOST/PATH, blobs/ and manifests/HOST/REPOSITORY:TAG.
type Site string

const (
	ownBuildsFile = "own-builds"
	standInsFile  = "stand-ins"
)

// StandIns has a line for each image that is not what its name says.
func (s Site) StandIns() (string, error) { return s.read(standInsFile) }

func (s Site) read(name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(string(s), name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// Machines is what a sandbox with machines needs for any version of Kubernetes.
type Machines struct {
	// Root is the machines' image.
	Root  string
	Sites []Site
	// OwnBuilds lists the files that were built here, by their sums and their makers' URLs.
	OwnBuilds string
}

// Machines gets the image, the container runtime and the add-ons.
func (c Cache) Machines(ctx context.Context) (Machines, error) {
	debian, err := c.debian(ctx)
	if err != nil {
		return Machines{}, err
	}
	runtime, err := c.runtime(ctx)
	if err != nil {
		return Machines{}, err
	}
	addons, addonsErr := c.addons(ctx)
	router, routerErr := c.router(ctx)
	ownBuilds, err := runtime.read(ownBuildsFile)
	return Machines{
		Root:      filepath.Join(debian, "root"),
		Sites:     []Site{runtime, addons, router},
		OwnBuilds: ownBuilds,
	}, errors.Join(addonsErr, routerErr, err)
}

// siteLayout changes when the code here lays out a site differently.
const siteLayout = 9

// siteWriter fills dir. It takes files from the machines' image at root, and from the packages at extra.
type siteWriter struct{ dir, root, extra string }

func (c Cache) site(ctx context.Context, name, recipe string, fill func(siteWriter) error) (Site, error) {
	debian, err := c.debian(ctx)
	if err != nil {
		return "", err
	}
	dir, err := c.ensure(name+"-site", fmt.Sprint(siteLayout, debian, recipe), func(dir string) error {
		return fill(siteWriter{dir: dir, root: filepath.Join(debian, "root"), extra: filepath.Join(debian, "extra")})
	})
	return Site(dir), err
}

func (s siteWriter) write(name string, content []byte) error {
	target := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return os.WriteFile(target, content, 0o644)
}

// tarOf archives programs, given as a map from their names in the archive to their paths here. An entry adds a link or
// a folder, or gives a program another mode.
func tarOf(files map[string]string, entries ...*tar.Header) ([]byte, error) {
	headers := map[string]*tar.Header{}
	for name := range files {
		headers[name] = &tar.Header{Name: name, Mode: 0o755}
	}
	for _, entry := range entries {
		headers[entry.Name] = entry
	}
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		var content []byte
		var err error
		if path := files[name]; path != "" {
			content, err = os.ReadFile(path)
		}
		if headers[name].Size = int64(len(content)); err == nil {
			err = archive.WriteHeader(headers[name])
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return buffer.Bytes(), err
}
