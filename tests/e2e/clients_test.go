package e2e_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// promise is what the clients may expect during a step, beyond keeping their writes and etcd's quorum: the longest that the
// API and the shop go without serving them. Zero means that no request fails twice.
type promise struct{ api, shop time.Duration }

var (
	noFailure = promise{}
	// Until the load balancer's probes notice a crash, a request and its retry may both go to the dead node.
	memberCrashes = promise{api: time.Minute}
	workerGoes    = promise{shop: time.Minute}
	// A lone member's API is away while it restarts.
	apiRestarts = promise{api: 2 * time.Minute}
	allReboot   = promise{api: 2 * time.Minute, shop: 2 * time.Minute}
)

// during runs a step of a scenario while the clients and the etcd watch look on. It returns the members that were seen
// down.
func (c cluster) during(t *testing.T, name string, promised promise, part func(t *testing.T)) (wereDown []string) {
	t.Helper()
	rig.Step(t, name, func(t *testing.T) {
		finishWatch, prefix := c.WatchEtcd(t), fmt.Sprintf("write-%d-", time.Now().UnixNano())
		clients := c.Exec(c.Build(t, "tests/internal/witness"), filepath.Join(c.Home, "kubeconfig"), prefix, c.shopURL).Prepare(t.Context())
		var printed bytes.Buffer
		clients.Stdin, clients.Stdout, clients.Stderr = nil, &printed, os.Stderr
		input, err := clients.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, clients.Start())

		part(t)

		time.Sleep(3 * time.Second) // Whatever the step ended with has had time to show.
		require.NoError(t, errors.Join(input.Close(), clients.Wait()))
		outages := finishWatch()
		assert.Empty(t, outages.Together, "two etcd members were down together")
		wereDown = outages.WereDown
		c.checkClients(t, printed.Bytes(), prefix, promised)
	})
	return wereDown
}

func (c cluster) checkClients(t *testing.T, printed []byte, prefix string, promised promise) {
	var report map[string]struct {
		Acknowledged []int
		Retried      int
		Failures     []string
		LongestGap   time.Duration
	}
	require.NoError(t, json.Unmarshal(printed, &report))
	for client, longestGap := range map[string]time.Duration{"Writer": promised.api, "Caller": promised.shop} {
		tally := report[client]
		t.Logf("%s: %d served, %d retried, %d failed, longest gap %s", client, len(tally.Acknowledged), tally.Retried,
			len(tally.Failures), tally.LongestGap.Round(time.Second))
		assert.NotEmpty(t, tally.Acknowledged, client)
		if longestGap == 0 {
			assert.Empty(t, tally.Failures, client)
		} else {
			assert.LessOrEqual(t, tally.LongestGap, longestGap, "%s: %v", client, tally.Failures)
		}
	}
	stored := c.Kubectl("get", "configmaps", "--output=name").Must(t)
	for _, number := range report["Writer"].Acknowledged {
		require.True(t, strings.Contains(stored, fmt.Sprintf("/%s%d\n", prefix, number)),
			"acknowledged write %d is lost", number)
	}
}
