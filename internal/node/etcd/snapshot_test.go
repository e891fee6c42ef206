package etcd

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestSilenceIsNotTakenForStopped(t *testing.T) {
	for name, c := range map[string]struct {
		dialErr, azureErr error
		exists, stopped   bool
	}{
		"it listens":          {exists: true},
		"its machine refuses": {dialErr: syscall.ECONNREFUSED, exists: true, stopped: true},
		"it is cut off":       {dialErr: os.ErrDeadlineExceeded, exists: true},
		"there is no route":   {dialErr: syscall.EHOSTUNREACH, exists: true},
		"its VM is gone":      {dialErr: os.ErrDeadlineExceeded, stopped: true},
		"Azure does not say":  {dialErr: os.ErrDeadlineExceeded, azureErr: assert.AnError},
	} {
		err := judgeStopped(nodeconfig.Member{}, c.dialErr, func(nodeconfig.Member) (bool, error) { return c.exists, c.azureErr })
		assert.Equal(t, c.stopped, err == nil, name)
	}
}
