// Package backup keeps etcd's snapshots in the state store.
//
// A backup is one blob, named by [naming.Backup], that etcdutl can restore as it is. Its metadata has
// the format, the Kubernetes version, and a seal: an HMAC-SHA256 over those, the name and the content.
package backup

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
)

const formatVersion = "1"

// Blobs is the part of the state store that backups need.
type Blobs interface {
	Write(ctx context.Context, url string, content []byte, etag string) error
	List(ctx context.Context, containerURL string) ([]string, error)
	Upload(ctx context.Context, url string, content *os.File, metadata map[string]string) error
	Open(ctx context.Context, url string) (content io.ReadCloser, metadata map[string]string, err error)
	Delete(ctx context.Context, url string) error
}

// Archive is one cluster's backups, in the container at URL.
type Archive struct {
	Blobs Blobs
	URL   string
	// Keys has the one that seals, and then those that have.
	Keys [][]byte
}

// seals has one for each key.
func (a Archive) seals(name, kubernetes string, content io.Reader) (seals []string, err error) {
	macs := make([]io.Writer, len(a.Keys))
	for i, key := range a.Keys {
		macs[i] = hmac.New(sha256.New, key)
		fmt.Fprintf(macs[i], "%q %q %q\n", formatVersion, name, kubernetes)
	}
	_, err = io.Copy(io.MultiWriter(macs...), content)
	for _, mac := range macs {
		seals = append(seals, hex.EncodeToString(mac.(hash.Hash).Sum(nil)))
	}
	return seals, err
}

// Put stores a snapshot and reads it back. One that does not come back whole is deleted.
func (a Archive) Put(ctx context.Context, name, snapshotPath string, kubernetes version.Version) error {
	a.Keys = a.Keys[:1]
	file, err := os.Open(snapshotPath)
	if err != nil {
		return err
	}
	defer file.Close()
	seals, err := a.seals(name, kubernetes.String(), file)
	if err != nil {
		return err
	}
	url := a.URL + "/" + name
	if err := a.Blobs.Upload(ctx, url, file, map[string]string{
		"version":    formatVersion,
		"kubernetes": kubernetes.String(),
		"seal":       seals[0],
	}); err != nil {
		return err
	}
	if _, err := a.Get(ctx, name, io.Discard); err != nil {
		return errors.Join(err, a.Blobs.Delete(ctx, url))
	}
	return nil
}

// PutManifest stores the list of a backup's volumes beside it.
func (a Archive) PutManifest(ctx context.Context, name string, manifest disk.Manifest) error {
	content, err := manifest.Encode()
	if err != nil {
		return err
	}
	return a.Blobs.Write(ctx, a.URL+"/"+disk.ManifestBlob(name), content, "")
}

// Get copies a backup out and returns the version that wrote it. After an error the copy must not be used.
func (a Archive) Get(ctx context.Context, name string, to io.Writer) (kubernetes version.Version, err error) {
	content, metadata, err := a.Blobs.Open(ctx, a.URL+"/"+name)
	if errors.Is(err, azure.ErrNoBlob) {
		names, err := a.List(ctx, time.Now())
		return kubernetes, errors.Join(fmt.Errorf("there is no backup %s; the newest are %v", name,
			names[max(0, len(names)-5):]), err)
	}
	if err != nil {
		return kubernetes, err
	}
	defer content.Close()
	if format := metadata["version"]; format != formatVersion && format != "" {
		return kubernetes, fmt.Errorf(
			"backup %s has format %q, and this agent reads %s; use the Lazuli release that wrote it", name, format,
			formatVersion)
	}
	seals, err := a.seals(name, metadata["kubernetes"], io.TeeReader(content, to))
	if err != nil {
		return kubernetes, err
	}
	kubernetes, known := version.Parse(metadata["kubernetes"])
	if !known || !slices.ContainsFunc(seals,
		func(seal string) bool { return hmac.Equal([]byte(seal), []byte(metadata["seal"])) }) {
		return kubernetes, fmt.Errorf(
			"backup %s is truncated, altered or another cluster's; use another, or bring back its former version", name)
	}
	return kubernetes, nil
}

// List names the backups up to a time, oldest first. It passes over other blobs.
func (a Archive) List(ctx context.Context, until time.Time) ([]string, error) {
	names, err := a.Blobs.List(ctx, a.URL)
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		begun, isBackup := naming.BackupTime(name)
		return !isBackup || begun.After(until)
	}), err
}

// Prune deletes the backups that are older by more than keep than one that has just been verified.
// So however long backups fail, the last good one stays.
func (a Archive) Prune(ctx context.Context, verified time.Time, keep time.Duration, spared string) error {
	expired, err := a.List(ctx, verified.Add(-keep))
	for _, name := range expired {
		if name != spared && err == nil {
			slog.Info("deleting an expired backup", "backup", name)
			if err = a.Blobs.Delete(ctx, a.URL+"/"+disk.ManifestBlob(name)); err == nil {
				err = a.Blobs.Delete(ctx, a.URL+"/"+name)
			}
		}
	}
	return err
}
