// Package imagecopy keeps an image from Docker Hub in the state store, and serves it to the nodes. Docker Hub limits the
// pulls of an address, and all nodes share one.
package imagecopy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

const recordVersion, largestManifest = 1, 4 << 20

// Blobs is implemented by [azure.Store].
type Blobs interface {
	azure.Reader
	Write(ctx context.Context, url string, content []byte, etag string) error
	List(ctx context.Context, containerURL string) ([]string, error)
	Upload(ctx context.Context, url string, content *os.File, metadata map[string]string) error
	Open(ctx context.Context, url string) (content io.ReadCloser, metadata map[string]string, err error)
	Delete(ctx context.Context, url string) error
}

// Copy is that of one image. There is none of an image from another registry.
type Copy struct {
	Image        string
	Blobs        Blobs
	ContainerURL string
	// Sources are the APIs of a mirror, if there is one, and of [DockerHub].
	Sources []string
}

// part is a manifest, a config or a layer, as a manifest lists it.
type part struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int64  `json:"size"`
}

func (p part) blob() string { return "image-" + strings.Replace(p.Digest, ":", "-", 1) }

// record holds the manifests themselves, since only those count towards Docker Hub's limit.
type record struct {
	Version int `json:"version"`
	// Manifests start with the one that the image's name leads to.
	Manifests []manifest `json:"manifests"`
	Parts     []part     `json:"parts"`
}

type manifest struct {
	MediaType string `json:"mediaType"`
	Content   []byte `json:"content"`
}

func (m manifest) digest() string { return fmt.Sprintf("sha256:%x", sha256.Sum256(m.Content)) }

func (c Copy) isNeeded() bool { return strings.HasPrefix(c.Image, layout.DockerHub+"/") }

func (c Copy) repository() string {
	name := strings.TrimPrefix(c.Image, layout.DockerHub+"/")
	if !strings.Contains(name, "/") {
		name = "library/" + name
	}
	return name[:strings.IndexAny(name+":", ":@")]
}

// reference is the image's digest, or else its tag.
func (c Copy) reference() string {
	name, sum, _ := strings.Cut(c.Image, "@")
	_, tag, _ := strings.Cut(name, ":")
	return cmp.Or(sum, tag, "latest")
}

func (c Copy) recordURL() string { return c.ContainerURL + "/image-" + digest.Short(c.Image) + ".json" }

// read finds a record that is missing, damaged or of another format empty.
func (c Copy) read(ctx context.Context) (stored record, etag string, err error) {
	content, etag, err := c.Blobs.Read(ctx, c.recordURL())
	if errors.Is(err, azure.ErrNoBlob) {
		err = nil
	}
	if json.Unmarshal(content, &stored) != nil || stored.Version != recordVersion {
		stored = record{}
	}
	return stored, etag, err
}

// Complete fetches whatever the state store lacks, and reports whether it lacked anything.
func (c Copy) Complete(ctx context.Context) (lacked bool, err error) {
	if !c.isNeeded() {
		return false, nil
	}
	stored, etag, readErr := c.read(ctx)
	present, listErr := c.Blobs.List(ctx, c.ContainerURL)
	if err := errors.Join(readErr, listErr); err != nil {
		return false, err
	}
	if lacked = len(stored.Manifests) == 0; lacked {
		stored = record{Version: recordVersion}
		if err := c.resolve(ctx, c.reference(), &stored); err != nil {
			return true, err
		}
		content, _ := json.Marshal(stored) // It has only strings, numbers and bytes.
		if err := c.Blobs.Write(ctx, c.recordURL(), content, etag); err != nil {
			return true, err
		}
	}
	for _, each := range stored.Parts {
		if slices.Contains(present, each.blob()) {
			continue
		}
		if err := c.fetch(ctx, each); err != nil {
			return true, err
		}
		lacked, present = true, append(present, each.blob())
	}
	return lacked, nil
}

// resolve takes both architectures, since a pool of the other may come while Docker Hub refuses.
func (c Copy) resolve(ctx context.Context, reference string, into *record) error {
	response, err := c.pull(ctx, "manifests/"+reference)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	found := manifest{MediaType: response.Header.Get("Content-Type")}
	if found.Content, err = io.ReadAll(io.LimitReader(response.Body, largestManifest)); err != nil {
		return err
	}
	var listed struct {
		Config    part
		Layers    []part
		Manifests []struct {
			Digest   string
			Platform struct{ OS, Architecture string }
		}
	}
	if json.Unmarshal(found.Content, &listed) != nil || len(listed.Layers)+len(listed.Manifests) == 0 ||
		(strings.Contains(reference, ":") && found.digest() != reference) {
		return fmt.Errorf("%s did not answer with the manifest %s", response.Request.URL.Host, reference)
	}
	if into.Manifests = append(into.Manifests, found); len(listed.Layers) > 0 {
		into.Parts = append(append(into.Parts, listed.Config), listed.Layers...)
	}
	for _, each := range listed.Manifests {
		if each.Platform.OS == "linux" && slices.Contains([]string{"amd64", "arm64"}, each.Platform.Architecture) {
			err = errors.Join(err, c.resolve(ctx, each.Digest, into))
		}
	}
	return err
}

func (c Copy) fetch(ctx context.Context, wanted part) error {
	response, err := c.pull(ctx, "blobs/"+wanted.Digest)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	draft, err := os.CreateTemp("", "lazuli-image-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := wanted.copyChecked(draft, response.Body); err != nil {
		return err
	}
	return c.Blobs.Upload(ctx, c.ContainerURL+"/"+wanted.blob(), draft, nil)
}

var errDamaged = errors.New("has another checksum than its name")

func (p part) copyChecked(to io.Writer, from io.Reader) error {
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(to, hash), io.LimitReader(from, p.Size)); err != nil {
		return err
	}
	if fmt.Sprintf("sha256:%x", hash.Sum(nil)) != p.Digest {
		return fmt.Errorf("%s %w", p.Digest, errDamaged)
	}
	return nil
}
