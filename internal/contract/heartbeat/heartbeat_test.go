package heartbeat_test

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

func entry(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// Later releases must still read these.
func TestFormat1OpensWhole(t *testing.T) {
	beats, err := heartbeat.Decode(map[string]string{
		"Heartbeat0": entry(
			`{"version":1,"member":"a","time":"2026-01-02T03:04:05Z","kubernetes":"1.34.3","machine":"m","settings":"s",
			"problem":"p","voters":{"a":true,"b":false},"retiredFor":"r","waiting":"w"}`),
		"heartbeat1": "damaged",
		"owner":      entry(`{"version":7}`),
	})
	require.NoError(t, err)
	assert.Equal(t, map[string]heartbeat.Beat{"a": {
		Version:    1,
		Member:     "a",
		Time:       time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Kubernetes: "1.34.3",
		Machine:    "m",
		Settings:   "s",
		Health:     heartbeat.Health{Problem: "p", Voters: map[string]bool{"a": true, "b": false}},
		RetiredFor: "r",
		Waiting:    "w",
	}}, beats)

	target, err := heartbeat.DecodeTarget([]byte(`{"version":1,"machine":"none"}`))
	require.NoError(t, err)
	assert.Equal(t, heartbeat.NoMachine, target)
}

func TestLaterFormatsAreRefused(t *testing.T) {
	_, err := heartbeat.Decode(map[string]string{"heartbeat0": entry(`{"version":2,"member":[]}`)})
	assert.ErrorContains(t, err, "format 2")
	assert.Equal(t, "wish-prod-cp-0.json", heartbeat.TargetBlob("prod-cp-0"))
	_, err = heartbeat.DecodeTarget([]byte(`{"version":2,"machine":"m"}`))
	assert.ErrorContains(t, err, "not a target of format 1")
}

func TestTheLargestControlPlaneFitsInAContainersMetadata(t *testing.T) {
	long := strings.Repeat("é", 5000)
	beat := heartbeat.Beat{
		Time:       time.Now(),
		Kubernetes: "1.34.100",
		Machine:    "12345678",
		Settings:   "12345678",
		RetiredFor: "12345678",
		Waiting:    long,
	}
	beat.RestoreFrom = naming.Backup(beat.Time)
	beat.Backup = naming.Backup(beat.Time)
	beat.BackupProblem, beat.ServiceProblem, beat.Shortfall, beat.Repairs = long, long, long, long
	beat.RepairsDue, beat.Removals, beat.VolumeProblem = long, long, long
	beat.Fault, beat.ObjectFault, beat.WorkerFault = long, long, long
	beat.BackupSeconds, beat.QuotaPercent, beat.DiskPercent = 86400, 100, 100
	beat.Cordoned = heartbeat.ShortList([]string{strings.Repeat("n", 63), "other"})
	beat.Expires = beat.Time
	beat.Health = heartbeat.Health{Problem: long, Voters: map[string]bool{}}
	for i := range naming.MaxMembers {
		beat.Member = naming.Member(strings.Repeat("n", 40), i)
		beat.Voters[beat.Member] = false
	}
	value, err := beat.Encode()
	require.NoError(t, err)
	assert.Less(t, naming.MaxMembers*len(heartbeat.Key(beat.Member)+value), 8000)
	beats, err := heartbeat.Decode(map[string]string{heartbeat.Key(beat.Member): value})
	require.NoError(t, err)
	assert.NotEmpty(t, beats[beat.Member].Fault, "a fault that has no room is still one")
}

func TestPost(t *testing.T) {
	start, metadata := time.Unix(1e9, 0), map[string]string{}
	post := func(beat *heartbeat.Beat, after time.Duration) bool {
		changed, err := beat.Post(metadata, start.Add(after), func(member string) bool { return member == "declared" })
		require.NoError(t, err)
		return changed
	}
	members := func() []string {
		beats, err := heartbeat.Decode(metadata)
		require.NoError(t, err)
		return slices.Sorted(maps.Keys(beats))
	}
	for _, other := range []string{"declared", "former", "voter"} {
		post(&heartbeat.Beat{Member: other}, 0)
	}
	own := &heartbeat.Beat{
		Member: "own",
		Health: heartbeat.Health{Voters: map[string]bool{"own": true, "voter": false}},
	}
	assert.True(t, post(own, 0))
	assert.False(t, post(own, time.Second), "there is no news")
	own.Waiting = "news"
	assert.True(t, post(own, 2*time.Second))
	delete(metadata, heartbeat.Key("own"))
	assert.True(t, post(own, 3*time.Second), "it was lost")
	assert.True(t, post(own, 3*time.Second+heartbeat.Interval), "it is due")
	assert.Equal(t, []string{"declared", "former", "own", "voter"}, members())

	post(&heartbeat.Beat{Member: "own"}, time.Hour)
	assert.Contains(t, members(), "former", "without a quorum nobody knows who is gone")
	post(own, 2*time.Hour)
	assert.Equal(t, []string{"declared", "own", "voter"}, members())
}

func TestProgressIsWrittenOnlyAsNewsAndLapses(t *testing.T) {
	metadata, now := map[string]string{"other": "!"}, time.Now()
	progress := heartbeat.Progress{Member: "a-cp-0", Task: "roll", Doing: "drain:\n a budget"}
	assert.True(t, progress.Post(metadata, now))
	assert.False(t, progress.Post(metadata, now.Add(time.Second)))
	assert.Equal(t, []string{"a-cp-0 roll: drain: a budget"}, heartbeat.InProgress(metadata, now))
	assert.Empty(t, heartbeat.InProgress(metadata, now.Add(heartbeat.Lifetime)))
	progress.Doing = ""
	assert.True(t, progress.Post(metadata, now))
	assert.Equal(t, map[string]string{"other": "!"}, metadata)
}
