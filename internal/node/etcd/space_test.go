package etcd

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

func TestDefragmentingPaysAndComesLastToTheLeader(t *testing.T) {
	member := func(name string, sizeMiB, inUseMiB int64) database {
		return database{Usage{sizeMiB << 20, inUseMiB << 20}, name, 2000 << 20, name == "leader"}
	}
	for name, c := range map[string]struct {
		databases []database
		want      string
	}{
		"small":                     {[]database{member("a", 90, 1)}, ""},
		"mostly in use":             {[]database{member("a", 1000, 600)}, ""},
		"mostly free":               {[]database{member("a", 1000, 400)}, "a"},
		"near the quota":            {[]database{member("a", 1700, 1400)}, "a"},
		"full of what must be kept": {[]database{member("a", 2000, 1900)}, ""},
		"a follower first":          {[]database{member("leader", 900, 9), member("a", 9, 9), member("b", 900, 9)}, "b"},
		"then the leader":           {[]database{member("a", 9, 9), member("leader", 900, 9)}, "leader"},
	} {
		assert.Equal(t, c.want, pointer.OrEmpty(nextToDefragment(c.databases)).endpoint, name)
	}
}
