// Package chaos has the parts of make chaos that need no cluster: it draws the steps, and judges what was observed.
package chaos

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Kill is the fault that ends a step's update.
const Kill = "kill"

// Step is a change, a fault, or both at once.
type Step struct {
	Change, Fault string
	// FaultFirst has the fault strike before the change begins, and not in its course.
	FaultFirst bool
	// Chance decides the rest, such as which node is hit and when.
	Chance *rand.Rand
}

// String joins the parts with a plus sign, in the order that they begin.
func (s Step) String() string {
	parts := []string{s.Change, s.Fault}
	if s.FaultFirst {
		slices.Reverse(parts)
	}
	return strings.Trim(strings.Join(parts, "+"), "+")
}

// Menu has the changes and the faults by name, each with how often it is drawn.
type Menu struct {
	Changes, Faults map[string]int
	// Updates are the changes that run Pulumi.
	Updates []string
}

// Steps takes a number of steps to draw, or their names with commas between them. A seed's first steps are the same
// however many follow.
func (m Menu) Steps(seed uint64, wanted string) (steps []Step, err error) {
	if count, err := strconv.Atoi(wanted); err == nil && count > 0 {
		for i := range count {
			steps = append(steps, m.draw(rand.New(rand.NewPCG(seed, uint64(2*i)))))
		}
	} else if steps, err = m.parse(wanted); err != nil {
		return nil, err
	}
	for i := range steps {
		steps[i].Chance = rand.New(rand.NewPCG(seed, uint64(2*i+1)))
	}
	return steps, nil
}

func (m Menu) draw(chance *rand.Rand) Step {
	change, fault := pick(chance, m.Changes), pick(chance, m.Faults)
	switch percent := chance.IntN(100); {
	case percent < 20:
		return Step{Fault: fault}
	case percent < 40:
		return Step{Change: change, Fault: fault, FaultFirst: true}
	case percent < 60:
		return Step{Change: change, Fault: fault}
	case percent < 75 && slices.Contains(m.Updates, change):
		return Step{Change: change, Fault: Kill}
	}
	return Step{Change: change}
}

func pick(chance *rand.Rand, weights map[string]int) string {
	var lots []string
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		lots = append(lots, slices.Repeat([]string{name}, weights[name])...)
	}
	return lots[chance.IntN(len(lots))]
}

func (m Menu) parse(names string) (steps []Step, err error) {
	for text := range strings.SplitSeq(names, ",") {
		var step Step
		for name := range strings.SplitSeq(text, "+") {
			switch {
			case m.Changes[name] > 0 && step.Change == "":
				step.Change, step.FaultFirst = name, step.Fault != ""
			case step.Fault == "" && (m.Faults[name] > 0 || (name == Kill && slices.Contains(m.Updates, step.Change))):
				step.Fault = name
			default:
				return nil, fmt.Errorf("STEPS: %q: give a number, or steps such as roll,roll+kill,stop-member+backup; the changes are %v, and the faults %v",
					text, slices.Sorted(maps.Keys(m.Changes)), slices.Sorted(maps.Keys(m.Faults)))
			}
		}
		steps = append(steps, step)
	}
	return steps, nil
}
