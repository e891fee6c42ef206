// Package schedule lets as many clusters run side by side as a machine can carry.
package schedule

import (
	"cmp"
	"slices"
	"sync"
)

// Room is shared by tests of different sizes.
type Room struct {
	mutex          sync.Mutex
	capacity, used int
	waiting        []*Place
}

// NewRoom returns an empty one. A test that is larger than it runs alone.
func NewRoom(capacity int) *Room { return &Room{capacity: capacity} }

// Place is one test's claim on a [Room].
type Place struct {
	room       *Room
	rank, size int
	admitted   chan struct{}
}

// Reserve puts a test in line. Of those that fit, the one with the lowest rank goes first.
func (r *Room) Reserve(rank, size int) *Place {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	place := &Place{room: r, rank: rank, size: min(size, r.capacity), admitted: make(chan struct{})}
	r.waiting = append(r.waiting, place)
	slices.SortStableFunc(r.waiting, func(a, b *Place) int { return cmp.Compare(a.rank, b.rank) })
	return place
}

// Enter waits for the test's turn. Nobody is admitted before the first call, so that all can get in line first.
func (p *Place) Enter() {
	p.room.admit(0)
	<-p.admitted
}

// Leave gives the place up.
func (p *Place) Leave() { p.room.admit(p.size) }

func (r *Room) admit(freed int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.used -= freed
	r.waiting = slices.DeleteFunc(r.waiting, func(place *Place) bool {
		if r.used+place.size > r.capacity {
			return false
		}
		r.used += place.size
		close(place.admitted)
		return true
	})
}
