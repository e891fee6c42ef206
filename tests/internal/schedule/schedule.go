// Package schedule lets as many clusters run side by side as a machine can carry.
package schedule

import (
	"cmp"
	"slices"
	"sync"
)

// Room is shared by tests of different sizes.
type Room struct {
	mutex            sync.Mutex
	capacity         int
	waiting, running []*Place
}

// NewRoom returns an empty one. A test that is larger than it runs alone.
func NewRoom(capacity int) *Room { return &Room{capacity: capacity} }

// Place is one test's claim on a [Room].
type Place struct {
	room       *Room
	rank, size int
	admitted   chan struct{}
}

// Reserve puts a test in line. The lowest rank goes first, and none is below 0.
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
	p.room.admit(nil)
	<-p.admitted
}

// Leave gives the place up.
func (p *Place) Leave() { p.room.admit(p) }

func (r *Room) admit(leaving *Place) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.running = slices.DeleteFunc(r.running, func(place *Place) bool { return place == leaving })
	var first *Place
	r.waiting = slices.DeleteFunc(r.waiting, func(place *Place) bool {
		if r.usedAfter(-1)+place.size > r.capacity {
			first = cmp.Or(first, place)
			return false
		}
		// Those that overtake a test get only the room that tests of its size cannot use, or it might wait to the end.
		if first != nil && r.usedAfter(first.rank)+place.size > r.capacity%first.size {
			return false
		}
		r.running = append(r.running, place)
		close(place.admitted)
		return true
	})
}

// usedAfter adds up the running tests of a higher rank.
func (r *Room) usedAfter(rank int) (used int) {
	for _, place := range r.running {
		if place.rank > rank {
			used += place.size
		}
	}
	return used
}
