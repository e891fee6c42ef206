package spec

import (
	"fmt"
	"strconv"
)

// The limits lie far above real use. They keep a mistake, such as a file of another kind, from taking long to refuse.
const (
	mostDepth   = 64
	mostEntries = 1000
	mostPools   = 200
	mostLabels  = 100
)

// exceeds refuses a list or a map that is too long to look into.
func (at place) exceeds(count, most int) bool {
	if count > most {
		at.refuse(strconv.Itoa(count)+" entries", fmt.Sprintf("use at most %d", most))
	}
	return count > most
}
