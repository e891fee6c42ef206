package nodeconfig

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/lazuli-k8s/lazuli/internal/digest"
)

// formatVersion is written into every document.
const formatVersion = 1

// Document is any of the stored documents.
type Document interface{ Config | PKI | Rollout }

// kindOf is stored in each document, so it must not follow a type's name.
func kindOf[D Document]() string {
	switch any(new(D)).(type) {
	case *PKI:
		return "PKI"
	case *Rollout:
		return "Rollout"
	default:
		return "Config"
	}
}

type envelope[T any] struct {
	Version int    `json:"version"`
	Kind    string `json:"kind"`
	Spec    T      `json:"spec"`
}

// Encode returns a document's bytes.
func Encode[D Document](document D) ([]byte, error) {
	return json.MarshalIndent(envelope[D]{formatVersion, kindOf[D](), document}, "", "  ")
}

// FileName names an encoded document by its hash.
func FileName(content []byte) string { return digest.Of(content) + ".json" }

// Decode reads a document. It refuses unknown fields: an agent must not skip what it was told to do.
func Decode[D Document](content []byte) (D, error) {
	var document D
	var outer envelope[json.RawMessage]
	kind := kindOf[D]()
	if err := json.Unmarshal(content, &outer); err != nil {
		return document, fmt.Errorf("read %s document: %w", kind, err)
	}
	if outer.Version != formatVersion || outer.Kind != kind {
		return document, fmt.Errorf(
			"found a %q document of version %d, but this agent reads a %q of version %d; "+
				"use the agent of the Lazuli release that wrote it",
			outer.Kind, outer.Version, kind, formatVersion)
	}
	decoder := json.NewDecoder(bytes.NewReader(outer.Spec))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&document); err != nil {
		return document, fmt.Errorf("read %s document: %w; use the agent of the Lazuli release that wrote it", kind, err)
	}
	return document, nil
}
