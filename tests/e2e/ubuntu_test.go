package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func (c cluster) outlastNftCrash(t *testing.T) {
	for _, node := range rig.Names(c.Nodes(t, "")) {
		list := c.Shell(node, "nft list table ip lazuli")
		before := list.Must(t)
		c.Shell(node, "nft add table ip mesh && nft add set ip mesh pods '{ type ipv4_addr; }'").Must(t)
		defer c.Shell(node, "nft delete table ip mesh").Must(t)
		require.Equal(t, "139", c.Shell(node, "nft --file /etc/lazuli/firewall.nft 2>/dev/null; printf $?").Must(t))

		c.Shell(node, "nft flush table ip lazuli").Must(t)
		rig.Eventually(t, 40*time.Second, func() error {
			if now := list.Must(t); now != before {
				return fmt.Errorf("the firewall of %s is:\n%s", node, now)
			}
			return nil
		})
		c.Shell(node, "systemctl restart kubelet").Must(t)
		assert.Equal(t, before, list.Must(t))
	}
}

// checkShutdownDelay reads logind's settings in its own order, since the sandbox does not run it.
func (c cluster) checkShutdownDelay(t *testing.T) {
	const last = "systemd-analyze cat-config systemd/logind.conf | grep ^InhibitDelayMaxSec | tail -n 1"
	assert.Equal(t, "InhibitDelayMaxSec=90\n", c.Shell(rig.Names(c.Nodes(t, general))[0], last).Must(t))
}
