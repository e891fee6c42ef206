package noderelease

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
)

const formatVersion = 1

// Record is a release that a cluster has, or has had, on one platform.
type Record struct {
	Version int `json:"version"`
	Release
	// Uploaded names the source of its agent in the state store. It is empty where that was prebuilt.
	Uploaded string `json:"uploaded,omitempty"`

	// stored is how it was read. Another version of Go may compress it differently, which would show as a change.
	stored string
}

// History has the running release, and then the one before, if any.
//
// It is in the metadata of a container, which unlike a blob the provider can read. Each platform has its own, since a
// program may add a pool of another after the control plane is registered.
type History []Record

var keys = []string{"running", "previous"}

// Container names a platform's.
func Container(platform pins.Platform) string { return "releases-" + platform.String() }

// Reader returns a container's metadata, which is empty if it does not exist.
type Reader func(container string) (map[string]string, error)

// Find reads the cluster's history: that of the members' platform, or of another if they are just moving to this one.
func Find(members pins.Platform, read Reader) (History, error) {
	for _, platform := range slices.Compact(slices.Concat([]pins.Platform{members}, pins.Platforms)) {
		if history, err := Read(platform, read); len(history) > 0 || err != nil {
			return history, err
		}
	}
	return nil, nil
}

// Read is empty for a platform that the cluster has no nodes of.
func Read(platform pins.Platform, read Reader) (history History, err error) {
	metadata, err := read(Container(platform))
	for _, key := range keys {
		if metadata[key] == "" {
			break
		}
		record := Record{stored: metadata[key]}
		content, damage := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(record.stored)))
		if damage != nil || json.NewDecoder(content).Decode(&record) != nil || record.Version != formatVersion {
			return nil, fmt.Errorf("the metadata of container %s in the state store is not a node release of format %d; use the "+
				"version of Lazuli that wrote it, or delete the container to take this one's", Container(platform), formatVersion)
		}
		history = append(history, record)
	}
	return history, err
}

// Metadata is what [Read] reads.
func (h History) Metadata() (map[string]string, error) {
	metadata := map[string]string{}
	for i, record := range h {
		if record.Version = formatVersion; record.stored == "" {
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			if err := errors.Join(json.NewEncoder(packer).Encode(record), packer.Close()); err != nil {
				return nil, err
			}
			record.stored = base64.StdEncoding.EncodeToString(packed.Bytes())
		}
		metadata[keys[i]] = record.stored
	}
	return metadata, nil
}

// Named is the zero Record if there is none.
func (h History) Named(name string) Record {
	if i := slices.IndexFunc(h, func(record Record) bool { return record.Name == name }); i >= 0 {
		return h[i]
	}
	return Record{}
}

// With is the history once a release runs. uploaded is empty for a prebuilt agent.
func (h History) With(running Release, uploaded string) History {
	record := h.Named(running.Name)
	if record.Name == "" || (uploaded != "" && uploaded != record.Uploaded) {
		record = Record{Release: running, Uploaded: uploaded}
	}
	others := slices.DeleteFunc(slices.Clone(h), func(other Record) bool { return other.Name == running.Name })
	return append(History{record}, others[:min(len(others), len(keys)-1)]...)
}

// Choose returns the release that the setting nodeRelease asks for.
func (h History) Choose(setting string, newest Release) (Release, error) {
	chosen := h.Named(setting).Release
	switch {
	case setting == "latest" || setting == newest.Name || (setting == "" && len(h) == 0):
		return newest, nil
	case setting == "":
		chosen = h[0].Release
	}
	remedy := fmt.Sprintf("the cluster's %s is of a later version of Lazuli; use that version, or set this to %s",
		chosen.Name, newest.Name)
	if chosen.Name == "" {
		known := []string{newest.Name}
		for _, record := range h.With(newest, "")[1:] {
			known = append(known, record.Name)
		}
		remedy = "neither this version of Lazuli nor the cluster has it; use the version that has, or " +
			strings.Join(known, " or ")
	} else if chosen.Level <= newest.Level {
		return chosen, nil
	}
	return Release{}, spec.Problems{{Path: "nodeRelease", Value: setting, Remedy: remedy}}
}
