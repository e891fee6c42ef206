// Package marketplacetest is a marketplace for unit tests.
package marketplacetest

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
)

// Versions are those of every SKU.
type Versions map[string]marketplace.Status

// Catalog lists them as Azure does: in the order of their text, with those that are gone.
func (v Versions) Catalog() marketplace.Catalog {
	return marketplace.Catalog{Location: "northeurope", Get: v.get}
}

func (v Versions) get(_ context.Context, address string, answer any) (bool, error) {
	address, _, _ = strings.Cut(address, "?")
	if path.Base(address) == "versions" {
		var listed []string
		for _, name := range slices.Sorted(maps.Keys(v)) {
			listed = append(listed, `{"name": "`+name+`"}`)
		}
		return true, json.Unmarshal([]byte("["+strings.Join(listed, ",")+"]"), answer)
	}
	status, exists := v[path.Base(address)]
	state := `"imageState": "Active"`
	switch {
	case !exists:
		return false, nil
	case status.IsGone:
		state = `"imageState": "Deprecated"`
	case !status.GoesAt.IsZero():
		state = `"imageState": "ScheduledForDeprecation", "scheduledDeprecationTime": "` +
			status.GoesAt.Format(time.RFC3339) + `"`
	}
	return true, json.Unmarshal([]byte(`{"properties": {"imageDeprecationStatus": {`+state+`}}}`), answer)
}
