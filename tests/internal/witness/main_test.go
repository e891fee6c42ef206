package main

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheLongestGapCountsFromTheStartAndToTheEnd(t *testing.T) {
	for name, outage := range map[string][2]time.Duration{
		"at the start":  {0, 30 * time.Second},
		"in the middle": {10 * time.Second, 40 * time.Second},
		"at the end":    {30 * time.Second, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			ended, end := context.WithTimeout(t.Context(), time.Minute)
			defer end()
			began := time.Now()
			result := repeat(ended, func(int) error {
				if since := time.Since(began); since >= outage[0] && since < outage[1] {
					return errors.New("away")
				}
				return nil
			})
			assert.NotEmpty(t, result.Acknowledged, name)
			assert.InDelta(t, 30, result.LongestGap.Seconds(), 1.5, name)
		})
	}
}
