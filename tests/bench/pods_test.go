package bench_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// kubectl calls either side's cluster.
type kubectl func(args ...string) rig.Command

// greeters tolerate nothing, so each starts only once its worker is open to pods.
const greeters = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: greeter}
spec:
  selector: {matchLabels: {app: greeter}}
  template:
    metadata: {labels: {app: greeter}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: greeter, image: busybox, command: [sh, -c, "echo hello >/tmp/index.html && exec httpd -f -p 8080 -h /tmp"]}]
`

func (k kubectl) startGreeters(b *testing.B) {
	apply := k("apply", "--filename=-")
	apply.Stdin = greeters
	apply.Must(b)
}

// awaitGreeting returns once each of so many workers has a pod, and the newest has had an answer from the oldest.
func (k kubectl) awaitGreeting(b *testing.B, workers int) {
	const running = `jsonpath={range .items[*]}{.metadata.name} {.status.podIP} {end}`
	check := func() error {
		list, err := k("get", "pods", "--selector=app=greeter", "--field-selector=status.phase=Running",
			"--sort-by=.metadata.creationTimestamp", "--output="+running).Try()
		namesAndAddresses := strings.Fields(list)
		if len(namesAndAddresses) != 2*workers {
			return errors.Join(err, fmt.Errorf("only these run: %s", list))
		}
		answer, err := k("exec", namesAndAddresses[2*workers-2], "--",
			"timeout", "1", "wget", "-qO-", "http://"+namesAndAddresses[1]+":8080").Try()
		if err == nil && answer != "hello\n" {
			err = fmt.Errorf("the answer is %q", answer)
		}
		return err
	}
	require.NoError(b, retry.Every(b.Context(), time.Second/2, 5*time.Minute, check))
}
