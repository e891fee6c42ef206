package chaos

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// register begins with a value that only its first read tells, since a restore may have put any there.
var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		call := input.(Call)
		return call.IsWrite || state == "" || state == call.Value, call.Value
	},
}

// CheckHistory wants the calls that began after a time to be linearizable. calls has the earlier ones too.
func CheckHistory(calls []Call, since time.Time) error {
	seen := map[string]bool{}
	for _, call := range calls {
		if !call.IsWrite && call.Began.After(since) {
			seen[call.Value] = true
		}
	}
	byKey := map[string][]porcupine.Operation{}
	for _, call := range calls {
		operation := porcupine.Operation{Input: call, Call: call.Began.UnixNano(), Return: call.Ended.UnixNano()}
		switch isEarlier := !call.Began.After(since); {
		case !isEarlier && !call.Failed:
		// Such a write may land at any later time. One that nobody has read fits at the end, and would only slow the search.
		case call.IsWrite && seen[call.Value] && (call.Failed || call.Ended.After(since)):
			operation.Return = math.MaxInt64
		default:
			continue
		}
		byKey[call.Key] = append(byKey[call.Key], operation)
	}
	if len(byKey) == 0 {
		return fmt.Errorf("the API has served no call since %s", since.Format(time.TimeOnly))
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		switch result, info := porcupine.CheckOperationsVerbose(register, byKey[key], time.Minute); result {
		case porcupine.Unknown:
			return fmt.Errorf("a minute was too short to judge the %d calls on %s", len(byKey[key]), key)
		case porcupine.Illegal:
			return fmt.Errorf("the calls on %s are not linearizable; no order has a place for %+v", key, firstMisfit(byKey[key], info))
		case porcupine.Ok:
		}
	}
	return nil
}

func firstMisfit(operations []porcupine.Operation, info porcupine.LinearizationInfo) Call {
	var placed []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(placed) {
			placed = order
		}
	}
	slices.Sort(placed)
	var first Call
	for i, operation := range operations {
		call := operation.Input.(Call)
		if _, fits := slices.BinarySearch(placed, i); !fits && (first.Key == "" || call.Ended.Before(first.Ended)) {
			first = call
		}
	}
	return first
}
