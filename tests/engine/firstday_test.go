package engine_test

import (
	"fmt"
	"testing"
)

// Only the program itself lists scale sets and deletes Run Commands.
func TestDirectCallsOutlastFaults(t *testing.T) {
	stack := newStack(t, "dev")
	stack.Up().Must(t)
	for i, fault := range [][]string{
		{"--calls", "^GET .*/virtualMachineScaleSets$", "--hang-up", "--times", "3"},
		{"--calls", "^DELETE .*/runCommands/", "--status", "409", "--times", "2"},
		// The update outlasts its OIDC token, and then deletes Run Commands.
		{"--calls", "^PUT .*/routeTables/", "--delay", "65s", "--times", "1", "--oidc-lifetime", "60s"},
	} {
		t.Run(fault[2], func(t *testing.T) {
			stack.Command(append([]string{"fault"}, fault...)...).Must(t)
			stack.Edit(t, fmt.Sprintf("{tags: {round: r%d}, nodePools: {general: {labels: {round: r%[1]d}}}}", i))
			stack.Up().Must(t)
		})
	}
}
