package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const issuersFormat = 1

// issuersRecord lists the names under which service accounts' tokens have been issued. Pods keep a token long after
// the name has changed, so it is in the state store, where members that are made later find it.
type issuersRecord struct {
	Version int      `json:"version"`
	Issuers []string `json:"issuers"`
}

// recordIssuer adds that of a config that has run, if one is given, and returns them all.
func (n node) recordIssuer(ctx context.Context, hasRun nodeconfig.Config) (issuers []string, err error) {
	url := n.config.ControlPlane.RecordsURL + "/issuers.json"
	err = retry.Patiently(ctx, time.Minute, func() error {
		record := issuersRecord{Version: issuersFormat}
		content, etag, err := n.store.Read(ctx, url)
		if err != nil && !errors.Is(err, azure.ErrNoBlob) {
			return err
		}
		if err == nil && (json.Unmarshal(content, &record) != nil || record.Version != issuersFormat) {
			return retry.Stop(fmt.Errorf("%s is not of format %d; restore its previous version", url, issuersFormat))
		}
		if issuers = record.Issuers; hasRun.ControlPlane == nil || slices.Contains(issuers, render.TokenIssuer(hasRun)) {
			return nil
		}
		issuers = append(issuers, render.TokenIssuer(hasRun))
		if content, err = json.Marshal(issuersRecord{issuersFormat, issuers}); err != nil {
			return err
		}
		return n.store.Write(ctx, url, content, etag)
	})
	return issuers, err
}
