package toolcache

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"time"
)

// releasesVariable set to "off" keeps the sandbox from asking download sites, for machines that
// reach only package registries.
const releasesVariable = "LAZULI_SANDBOX_RELEASES"

// release is a published program, or the member of a published archive.
type release struct{ url, sumURL, member string }

func github(repository, version, file, sums, member string) release {
	base := "https://github.com/" + repository + "/releases/download/v" + version + "/"
	return release{url: base + file, sumURL: base + sums, member: member}
}

// tryReleases puts programs in dir under these names, and reports whether it has them all.
func (c Cache) tryReleases(ctx context.Context, releases map[string]release, dir string) bool {
	for name, r := range releases {
		if content, had := c.tryRelease(ctx, r); !had || os.WriteFile(filepath.Join(dir, name), content, 0o755) != nil {
			return false
		}
	}
	return len(releases) > 0
}

func (c Cache) tryRelease(ctx context.Context, r release) (content []byte, had bool) {
	if os.Getenv(releasesVariable) == "off" {
		return nil, false
	}
	content, err := r.fetch(ctx)
	if err != nil {
		c.say("  its release file cannot be had: %v", err)
	}
	return content, err == nil
}

func (r release) fetch(ctx context.Context) ([]byte, error) {
	sums, err := download(ctx, r.sumURL, 15*time.Second)
	if err != nil {
		return nil, err
	}
	content, err := download(ctx, r.url, 15*time.Minute)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(sums, fmt.Appendf(nil, "%x", sha256.Sum256(content))) {
		return nil, fmt.Errorf("%s does not match %s", r.url, r.sumURL)
	}
	if r.member == "" {
		return content, nil
	}
	if content, err = extract(content, r.member); err != nil {
		return nil, fmt.Errorf("find %s in %s: %w", r.member, r.url, err)
	}
	return content, nil
}

func download(ctx context.Context, url string, limit time.Duration) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: limit}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

func extract(zipped []byte, member string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, err
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == member {
			return io.ReadAll(archive)
		}
	}
}
