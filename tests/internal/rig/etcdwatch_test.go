package rig

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheEtcdWatchTellsOutagesFromRemovals(t *testing.T) {
	all, at := []string{"a", "b", "c"}, func(second int64) time.Time { return time.Unix(second, 0) }
	for alarms, votersAfter := range [][]string{all[:1], all} {
		w := newEtcdWatch()
		for _, member := range all {
			w.hear(at(1), member, all)
		}
		w.hear(at(2), "b", nil)
		w.hear(at(2), "c", nil)
		w.hear(at(4), "a", votersAfter)
		assert.Len(t, w.together, alarms)
	}
}
