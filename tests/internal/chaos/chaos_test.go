package chaos_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/chaos"
)

var menu = chaos.Menu{
	Changes: map[string]int{"roll": 2, "backup": 1},
	Faults:  map[string]int{"cut": 1},
	Updates: []string{"roll"},
}

func TestStepsCanBeRepeatedByTheirSeedOrTheirNames(t *testing.T) {
	describe := func(seed uint64, wanted string) (names []string, chances []uint64) {
		steps, err := menu.Steps(seed, wanted)
		require.NoError(t, err)
		for _, step := range steps {
			names, chances = append(names, step.String()), append(chances, step.Chance.Uint64())
		}
		return names, chances
	}
	names, chances := describe(1, "200")
	assert.Subset(t, names, []string{"roll", "backup", "cut", "cut+roll", "roll+cut", "roll+kill", "backup+cut"})
	assert.NotContains(t, names, "backup+kill")
	for _, wanted := range []string{"50", strings.Join(names[:50], ",")} {
		sameNames, sameChances := describe(1, wanted)
		assert.Equal(t, names[:50], sameNames)
		assert.Equal(t, chances[:50], sameChances)
	}
	other, _ := describe(2, "200")
	assert.NotEqual(t, names, other)
}

func TestStepsThatMakeNoSenseAreRefused(t *testing.T) {
	for _, wanted := range []string{"", "0", "-1", "rol", "roll,", "roll+backup", "cut+cut", "kill", "kill+roll", "backup+kill"} {
		_, err := menu.Steps(1, wanted)
		assert.ErrorContains(t, err, "the changes are [backup roll]", wanted)
	}
}

func at(second int) time.Time { return time.Unix(int64(1000+second), 0) }

func TestHistories(t *testing.T) {
	// Each call is a verb, a value, and the seconds at which it began and ended. A restore ends at 10.
	for history, want := range map[string]string{
		"wrote a 11 12, read a 13 14":                              "",
		"wrote a 11 12, wrote b 13 16, read a 14 15, read b 14 15": "",
		"wrote a 11 12, tried b 13 14, read a 15 16, read b 17 18": "",
		"wrote a 11 12, tried b 13 14, read a 15 16":               "",
		"wrote a 1 2, wrote b 3 4, read a 11 12":                   "",
		"wrote a 1 2, wrote b 9 14, read a 11 12, read b 15 16":    "",
		"wrote a 11 12, wrote b 13 14, read a 15 16":               "Value:a IsWrite:false",
		"wrote a 11 12, tried b 13 14, read b 15 16, read a 17 18": "not linearizable",
		"wrote a 1 2, wrote b 11 12, read a 13 14":                 "not linearizable",
		"wrote a 1 2, wrote b 3 4, read a 11 12, read b 13 14":     "not linearizable",
		"wrote a 11 12, read z 13 14":                              "not linearizable",
		"wrote a 1 2, tried b 11 12":                               "served no call",
	} {
		var calls []chaos.Call
		for text := range strings.SplitSeq(history, ", ") {
			var verb, value string
			var began, ended int
			_, err := fmt.Sscan(text, &verb, &value, &began, &ended)
			require.NoError(t, err)
			calls = append(calls, chaos.Call{
				Key: "k", Value: value, IsWrite: verb != "read", Failed: verb == "tried", Began: at(began), Ended: at(ended),
			})
		}
		expect(t, want, chaos.CheckHistory(calls, at(10)), history)
	}
}

func expect(t *testing.T, want string, err error, name string) {
	t.Helper()
	if want == "" {
		assert.NoError(t, err, name)
	} else {
		assert.ErrorContains(t, err, want, name)
	}
}

func TestVolumes(t *testing.T) {
	reports := []chaos.Report{{Owner: "a", Line: "a 1"}, {Owner: "ab", Line: "ab 1"}, {Owner: "a", Line: "a 2"}, {Owner: "a", IsLast: true}}
	for content, want := range map[string]string{
		"a 1\na 2\n":       "",
		"a 1\na 2\na 3\na": "",
		"a 1\nab 1\na 2\n": `another's write: "ab 1"`,
		"a 2\n":            `lacks its write`,
		"":                 `lacks its write`,
	} {
		expect(t, want, chaos.CheckVolume("a", content, reports), content)
	}
	assert.ErrorContains(t, chaos.CheckVolume("c", "", reports), "no write")
}

func TestBudgets(t *testing.T) {
	// Each process has the seconds of its first and last reports, and how it ended. Two must run from 10 to 20.
	for lives, want := range map[string]string{
		"0 30 runs, 0 30 runs":                           "",
		"0 30 runs, 0 12 stops, 11 15 stops, 14 30 runs": "",
		"0 5 dies, 0 25 dies, 6 30 runs":                 "",
		"0 30 runs, 0 12 stops, 13 30 runs":              "only 1 pods",
		"0 30 runs, 0 30 runs, 0 12 dies":                "went with no drain",
		"0 30 runs, 11 30 runs":                          "only 1 pods",
	} {
		reports := []chaos.Report{{Owner: "other", Process: "x", Heard: at(0)}, {Owner: "other", Process: "x", Heard: at(15)}}
		for text := range strings.SplitSeq(lives, ", ") {
			var first, last int
			var end string
			_, err := fmt.Sscan(text, &first, &last, &end)
			require.NoError(t, err)
			process := fmt.Sprint(len(reports))
			reports = append(reports, chaos.Report{Owner: "shop", Process: process, Heard: at(first)},
				chaos.Report{Owner: "shop", Process: process, Heard: at(last), IsLast: end == "stops"})
		}
		expect(t, want, chaos.CheckBudget("shop", 2, at(10), at(20), reports), lives)
	}
}
