package operate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAGuestStartsWithNoRights(t *testing.T) {
	assert.NoError(t, Guest{"ada", []string{"developers"}, 8 * time.Hour}.Check())
	for want, guest := range map[string]Guest{
		`""`:                       {"", []string{"developers"}, time.Hour},
		`"lazuli-admin"`:           {"lazuli-admin", nil, time.Hour},
		`"system:masters"`:         {"ada", []string{"developers", "system:masters"}, time.Hour},
		`"kubeadm:cluster-admins"`: {"ada", []string{"kubeadm:cluster-admins"}, time.Hour},
		"--for 1m:":                {"ada", nil, time.Minute},
		"--for 8760h":              {"ada", nil, 365 * 24 * time.Hour},
	} {
		assert.ErrorContains(t, guest.Check(), want)
	}
}
