// Package bench_test measures Lazuli against a baseline in the same run. It needs root on Linux.
package bench_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"
)

var runs = flag.Int("runs", 3, "how often to take each time, for its median")

// samples are one measure's values, one for each run.
type samples []float64

// time logs the sample too, so that a later run's failure does not lose it.
func (s *samples) time(b *testing.B, work func()) {
	b.Helper()
	start := time.Now()
	work()
	seconds := time.Since(start).Seconds()
	b.Logf("%.1f s", seconds)
	*s = append(*s, seconds)
}

func (s samples) median() float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

// compare reports the ratio of the medians.
func compare(b *testing.B, measure string, ours, baseline samples, target float64) {
	if len(ours) == 0 || len(baseline) == 0 {
		fmt.Printf("%s: only a part was run: %.1f against %.1f\n", measure, ours, baseline)
		return
	}
	ratio := ours.median() / baseline.median()
	fmt.Printf("%s: %.1f against %.1f is %.2fx; the target is %.2fx\n", measure, ours, baseline, ratio, target)
	b.ReportMetric(ratio, measure+"-ratio")
}

// isolated gives a run cleanups of its own, so that its sandbox is gone before the next starts.
func isolated(b *testing.B, name string, run func(b *testing.B)) {
	if !b.Run(name, run) {
		b.FailNow()
	}
}
