package host

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Installer puts downloads in place, and nothing of one whose checksum is wrong.
type Installer struct {
	Mirrors nodeconfig.Mirrors
	// OwnBuilds lists further good sums, each beside its download's URL.
	OwnBuilds string
	// Patience is how long a server may be unreachable.
	Patience time.Duration
	// Installed, if set, is told of each file that has been put in place.
	Installed func(path string)
}

func (i Installer) write(path string, content io.Reader, mode fs.FileMode) error {
	err := writeFrom(path, content, mode)
	if err == nil && i.Installed != nil {
		i.Installed(path)
	}
	return err
}

// Program installs a download as the executable at target.
func (i Installer) Program(ctx context.Context, download nodeconfig.Download, target string) error {
	return i.checked(ctx, download, func(content io.Reader) error { return i.write(target, content, 0o755) })
}

// Archive installs the files of a gzipped tar archive into dir, without their folders.
func (i Installer) Archive(ctx context.Context, download nodeconfig.Download, dir string) error {
	return i.checked(ctx, download, func(content io.Reader) error {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return err
		}
		for archive := tar.NewReader(unzipped); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil && header.Typeflag == tar.TypeReg {
				err = i.write(filepath.Join(dir, path.Base(header.Name)), archive,
					header.FileInfo().Mode().Perm()&0o755)
			}
			if err != nil {
				return err
			}
		}
	})
}

func (i Installer) checked(ctx context.Context, download nodeconfig.Download, install func(io.Reader) error) error {
	wanted, err := i.checksum(ctx, download)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp("", "lazuli-download-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()

	url := i.locate(download.URL)
	hash := sha256.New()
	err = i.get(ctx, url, func(body io.Reader) error {
		hash.Reset()
		if err := draft.Truncate(0); err != nil {
			return err
		}
		_, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(draft, 0), hash), body)
		return err
	})
	if err != nil {
		return err
	}
	if found := hex.EncodeToString(hash.Sum(nil)); found != wanted && !i.isOwnBuild(found, download.URL) {
		return fmt.Errorf("wrong checksum for %s: found %s, wanted %s", url, found, wanted)
	}
	return install(draft)
}

func (i Installer) isOwnBuild(sum, url string) bool {
	for line := range strings.Lines(i.OwnBuilds) {
		if slices.Equal(strings.Fields(line), []string{sum, url}) {
			return true
		}
	}
	return false
}

// checksum reads a published sum: a bare one, or the file's line in a list as sha256sum prints it.
func (i Installer) checksum(ctx context.Context, download nodeconfig.Download) (string, error) {
	if download.SHA256 != "" {
		return strings.ToLower(download.SHA256), nil
	}
	list, err := i.Read(ctx, download.SumURL)
	if err != nil {
		return "", err
	}
	for line := range bytes.Lines(list) {
		fields := strings.Fields(string(line))
		if len(fields) == 0 || len(fields[0]) != 2*sha256.Size {
			continue
		}
		bare := len(bytes.TrimSpace(list)) == len(fields[0])
		if bare || (len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == path.Base(download.URL)) {
			return strings.ToLower(fields[0]), nil
		}
	}
	return "", fmt.Errorf("%s has no checksum for %s", i.locate(download.SumURL), path.Base(download.URL))
}

// Read fetches a small file, unchecked.
func (i Installer) Read(ctx context.Context, url string) (content []byte, err error) {
	err = i.get(ctx, i.locate(url), func(body io.Reader) (err error) {
		content, err = io.ReadAll(io.LimitReader(body, 1<<20))
		return err
	})
	return content, err
}

func (i Installer) get(ctx context.Context, url string, read func(io.Reader) error) error {
	client := http.Client{Timeout: 10 * time.Minute}
	return retry.Patiently(ctx, i.Patience, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return retry.Stop(err)
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		switch response.StatusCode {
		case http.StatusOK:
			return read(response.Body)
		case http.StatusNotFound:
			return retry.Stop(fmt.Errorf("%s does not exist; check the version and the mirror", url))
		default:
			return fmt.Errorf("%s answered %s", url, response.Status)
		}
	})
}

// locate returns where to fetch the file that its makers publish at url.
func (i Installer) locate(url string) string {
	_, hostAndPath, absolute := strings.Cut(url, "://")
	if i.Mirrors.Files == "" || !absolute {
		return url
	}
	return strings.TrimRight(i.Mirrors.Files, "/") + "/" + hostAndPath
}
