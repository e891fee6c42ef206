package schedule_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/tests/internal/schedule"
)

func TestTestsStartByRankAsTheyFit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tests := []struct{ rank, size, minutes, startsAt int }{
			{rank: 4, size: 3, minutes: 9, startsAt: 2},
			{rank: 2, size: 7, minutes: 5, startsAt: 4},
			{rank: 0, size: 7, minutes: 10, startsAt: 0},
			{rank: 1, size: 7, minutes: 4, startsAt: 0},
			{rank: 3, size: 3, minutes: 2, startsAt: 0},
			{rank: 5, size: 3, minutes: 1, startsAt: 9},
			{rank: 6, size: 99, minutes: 1, startsAt: 11},
		}
		room, began := schedule.NewRoom(17), time.Now()
		var places []*schedule.Place
		for _, test := range tests {
			places = append(places, room.Reserve(test.rank, test.size))
		}
		var running sync.WaitGroup
		for i, test := range tests {
			running.Go(func() {
				places[i].Enter()
				defer places[i].Leave()
				assert.Equal(t, time.Duration(test.startsAt)*time.Minute, time.Since(began), test)
				time.Sleep(time.Duration(test.minutes) * time.Minute)
			})
		}
		running.Wait()
	})
}
