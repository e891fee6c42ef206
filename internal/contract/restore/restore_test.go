package restore

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAHigherAttemptRestoresAgain(t *testing.T) {
	history := History{Name("a", 0), Name("b", 1), Name("a", 3)}
	assert.Equal(t, History{"a", "b", "a#3"}, history, "a first attempt is stored as earlier releases store it")
	for name, want := range map[string]bool{"a": true, "a#2": true, "a#3": true, "a#4": false, "b": true, "b#2": false, "c": false} {
		assert.Equal(t, want, history.Has(name), name)
	}
	assert.Equal(t, []int{4, 2, 1}, []int{history.NextAttempt("a"), history.NextAttempt("b"), history.NextAttempt("c")})
	assert.Empty(t, Name("", 2))
}
