package disk

import (
	"encoding/json"
	"fmt"
)

const manifestVersion = 1

// Manifest lists the disks and snapshots that one of etcd's backups names.
type Manifest []Entry

type storedManifest struct {
	Version int      `json:"version"`
	Volumes Manifest `json:"volumes"`
}

// ManifestBlob names a backup's manifest, which is beside it.
func ManifestBlob(backup string) string { return backup + ".volumes.json" }

// Encode returns the content of its blob.
func (m Manifest) Encode() ([]byte, error) { return json.Marshal(storedManifest{manifestVersion, m}) }

// DecodeManifest reads a manifest's blob.
func DecodeManifest(content []byte) (Manifest, error) {
	var stored storedManifest
	if err := json.Unmarshal(content, &stored); err != nil || stored.Version != manifestVersion {
		return nil, fmt.Errorf("%.100q is not a list of volumes of format %d", content, manifestVersion)
	}
	return stored.Volumes, nil
}
