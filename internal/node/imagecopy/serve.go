package imagecopy

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Path starts those of a registry's API.
const Path = "/v2/"

// ServeHTTP is a mirror of Docker Hub that has one image. For anything else containerd goes on to its next source.
func (c Copy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, isOwn := strings.CutPrefix(r.URL.Path, Path+c.repository()+"/")
	if !isOwn || !c.isNeeded() {
		http.NotFound(w, r)
		return
	}
	stored, _, err := c.read(r.Context())
	if err != nil {
		slog.Warn("cannot serve the image", "error", err)
	}
	for i, each := range stored.Manifests {
		if path == "manifests/"+each.digest() || (i == 0 && path == "manifests/"+c.reference()) {
			describe(w, part{each.MediaType, each.digest(), int64(len(each.Content))})
			_, _ = w.Write(each.Content) // The caller may have gone.
			return
		}
	}
	if i := slices.IndexFunc(stored.Parts, func(each part) bool { return path == "blobs/"+each.Digest }); i >= 0 {
		c.servePart(w, r, stored.Parts[i])
		return
	}
	http.NotFound(w, r)
}

func describe(w http.ResponseWriter, served part) {
	w.Header().Set("Content-Type", served.MediaType)
	w.Header().Set("Content-Length", strconv.FormatInt(served.Size, 10))
	w.Header().Set("Docker-Content-Digest", served.Digest)
}

func (c Copy) servePart(w http.ResponseWriter, r *http.Request, wanted part) {
	url := c.ContainerURL + "/" + wanted.blob()
	content, _, err := c.Blobs.Open(r.Context(), url)
	if err != nil {
		slog.Warn("cannot serve the image", "error", err)
		http.NotFound(w, r)
		return
	}
	defer content.Close()
	if describe(w, wanted); r.Method == http.MethodHead {
		return
	}
	// containerd refuses a damaged one too. Once it is gone, it is fetched again.
	if err := wanted.copyChecked(w, content); errors.Is(err, errDamaged) {
		deleteErr := c.Blobs.Delete(context.WithoutCancel(r.Context()), url)
		slog.Warn("deleting a part of the image", "error", errors.Join(err, deleteErr))
	}
}
