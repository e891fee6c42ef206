package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// IsClaimed reports whether a stack has the pool by itself that is this owner.
func (m *Monitor) IsClaimed(owner string) (bool, error) {
	for _, blob := range []ownership.Blob{ownership.Claim(owner), ownership.Outline(owner)} {
		if content, err := m.ReadBlob(blob.Container, blob.Name); content != nil || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// AwaitRemoval waits until the control plane has deleted a scale set whose pool is no longer claimed, and fails when a
// try of that fails. It works after the program's end, provided that the program has read a blob.
func (m *Monitor) AwaitRemoval(set string) error {
	const untilBegun = 5 * time.Minute
	record, start, failuresBefore := ownership.Record(set), time.Now(), -1
	return retry.Every(context.Background(), 3*time.Second, subscription.LongestCommand, func() error {
		content, err := m.ReadBlob(record.Container, record.Name)
		if content == nil && err == nil {
			return nil
		}
		var removal ownership.Removal
		if err == nil {
			err = json.Unmarshal(content, &removal)
		}
		if err == nil && failuresBefore < 0 {
			failuresBefore = removal.Failures
		}
		switch {
		case err == nil && removal.Failures > failuresBefore:
			return retry.Stop(errors.New(removal.Failure))
		case !removal.Removing && time.Since(start) > untilBegun && err == nil:
			return retry.Stop(errors.New("the control plane has not begun; see lazuli status on the cluster's stack"))
		case err != nil && failuresBefore < 0:
			return retry.Stop(err)
		}
		return errors.Join(fmt.Errorf("scale set %s is still there", set), err)
	})
}
