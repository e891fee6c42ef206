package e2e_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// promise is what the clients may expect during a step, beyond keeping their writes and etcd's quorum.
type promise bool

const noFailure, outagesAllowed promise = true, false

// during runs a step of a scenario while the clients and the etcd watch look on. It returns the members that were seen
// down.
func (c cluster) during(t *testing.T, name string, promised promise, part func(t *testing.T)) (wereDown []string) {
	t.Helper()
	rig.Step(t, name, func(t *testing.T) {
		watching, stopWatching := context.WithCancel(t.Context())
		watch := newEtcdWatch()
		var followers sync.WaitGroup
		for _, member := range members(naming.MaxMembers) {
			followers.Go(func() { watch.follow(watching, c.Sandbox, member) })
		}
		prefix := fmt.Sprintf("write-%d-", time.Now().UnixNano())
		clients := c.Exec(c.witness, filepath.Join(c.Home, "kubeconfig"), prefix, c.shopURL).Prepare(t.Context())
		var printed bytes.Buffer
		clients.Stdin, clients.Stdout, clients.Stderr = nil, &printed, os.Stderr
		input, err := clients.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, clients.Start())
		defer stopWatching()

		part(t)

		time.Sleep(3 * time.Second) // Whatever the step ended with has had time to show.
		require.NoError(t, errors.Join(input.Close(), clients.Wait()))
		stopWatching()
		followers.Wait()
		require.NotEmpty(t, watch.downSince, "the watch must have reached etcd")
		assert.Empty(t, watch.together, "two etcd members were down together")
		wereDown = slices.Sorted(maps.Keys(watch.everDown))
		c.checkClients(t, printed.Bytes(), prefix, promised)
	})
	return wereDown
}

func (c cluster) checkClients(t *testing.T, printed []byte, prefix string, promised promise) {
	var report map[string]struct {
		Acknowledged []int
		Retried      int
		Failures     []string
	}
	require.NoError(t, json.Unmarshal(printed, &report))
	for _, client := range []string{"Writer", "Caller"} {
		tally := report[client]
		t.Logf("%s: %d served, %d retried, %d failed", client, len(tally.Acknowledged), tally.Retried,
			len(tally.Failures))
		assert.NotEmpty(t, tally.Acknowledged, client)
		if promised == noFailure {
			assert.Empty(t, tally.Failures, client)
		}
	}
	stored := c.Kubectl("get", "configmaps", "--output=name").Must(t)
	for _, number := range report["Writer"].Acknowledged {
		require.True(t, strings.Contains(stored, fmt.Sprintf("/%s%d\n", prefix, number)),
			"acknowledged write %d is lost", number)
	}
}
