package retry

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAWakingEndsOnePause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, runs := time.Now(), make(chan time.Duration, 10)
		wake := ForeverOrWoken(t.Context(), "note the time", time.Minute, func(context.Context) error {
			runs <- time.Since(start)
			return nil
		})
		time.Sleep(time.Second)
		wake()
		assert.Equal(t, []time.Duration{0, time.Second, time.Minute + time.Second}, []time.Duration{<-runs, <-runs, <-runs})
	})
}
