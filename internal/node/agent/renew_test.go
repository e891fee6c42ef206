package agent

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestUrgency(t *testing.T) {
	for daysLeft, want := range map[[2]time.Duration]urgency{
		{365, 365}: notDue, {250, 365}: notDue, {240, 365}: due, {37, 37}: due, {36, 365}: overdue, {-35, -35}: overdue,
		{365, 730}: due,
	} {
		const day = 24 * time.Hour
		assert.Equal(t, want, urgencyOf(daysLeft[0]*day, daysLeft[1]*day, 365*day), "%d", daysLeft)
	}
}
