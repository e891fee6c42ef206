package chaos

import (
	"fmt"
	"strings"
	"time"
)

// CheckVolume wants a volume's file to have only its owner's lines, and each that the owner has reported.
func CheckVolume(owner, content string, reports []Report) error {
	present := map[string]bool{}
	for line := range strings.Lines(content) {
		// The last may be on its way.
		if line, isWhole := strings.CutSuffix(line, "\n"); isWhole {
			if present[line] = true; !strings.HasPrefix(line, owner+" ") {
				return fmt.Errorf("the volume of %s has another's write: %q", owner, line)
			}
		}
	}
	var written int
	for _, report := range reports {
		if report.Owner == owner && report.Line != "" {
			if written++; !present[report.Line] {
				return fmt.Errorf("the volume of %s lacks its write of %s: %q", owner, report.Heard.Format(time.TimeOnly), report.Line)
			}
		}
	}
	if written == 0 {
		return fmt.Errorf("%s has reported no write", owner)
	}
	return nil
}

// life is the first and the last report of a process.
type life struct{ first, last Report }

// CheckBudget wants a workload to have had at least so many processes all through a time, and each that ended in it to
// have been asked to stop. reports must reach past that time.
func CheckBudget(owner string, fewest int, from, to time.Time, reports []Report) error {
	lives := map[string]*life{}
	for _, report := range reports {
		if report.Owner == owner {
			if lives[report.Process] == nil {
				lives[report.Process] = &life{first: report}
			}
			lives[report.Process].last = report
		}
	}
	checkAt := func(moment time.Time) error {
		var running int
		for _, each := range lives {
			if !each.first.Heard.After(moment) && each.last.Heard.After(moment) {
				running++
			}
		}
		if running < fewest {
			return fmt.Errorf("at %s only %d pods of %s ran, and its budget keeps %d", moment.Format(time.TimeOnly), running, owner, fewest)
		}
		return nil
	}
	for process, each := range lives {
		if ended := each.last.Heard; ended.After(from) && ended.Before(to) {
			if !each.last.IsLast {
				return fmt.Errorf("at %s a pod of %s, %s, went with no drain", ended.Format(time.TimeOnly), owner, process)
			}
			if err := checkAt(ended); err != nil {
				return err
			}
		}
	}
	return checkAt(from)
}
