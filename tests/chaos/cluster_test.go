package chaos_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

var members = []string{naming.Member("sandbox", 0), naming.Member("sandbox", 1), naming.Member("sandbox", 2)}

// contents is what a backup brings back.
type contents struct {
	ledgers []ledger
	// marker is the number of the last step that had begun.
	marker int
}

// cluster is the sandbox's stack, and what the test expects of it.
type cluster struct {
	rig.Stack
	*observer
	contents
	cli, dir string
	// workers is the pool's size, and system names the workloads that the new cluster had in kube-system.
	workers int
	system  []string
	// raised counts how often each setting has been edited.
	raised map[string]int
	// backups and states can be gone back to. restoreFrom and attempt are as in the settings.
	backups     map[string]contents
	states      []string
	restoreFrom string
	attempt     int
	// historyBegan is the end of the last restore.
	historyBegan time.Time
}

func start(t *testing.T) *cluster {
	c := &cluster{dir: t.TempDir(), workers: 2, raised: map[string]int{}, backups: map[string]contents{}}
	if s := rig.Start(t); *release == "" {
		s.BuildCLI(t)
		c.Stack, c.cli = s.Stack(t, "sandbox"), filepath.Join(rig.Checkout(), "bin", "lazuli")
	} else {
		i := slices.IndexFunc(rig.Releases, func(each rig.Release) bool { return strings.HasPrefix(string(each), *release) })
		require.GreaterOrEqual(t, i, 0, "RELEASE must be one of %v", rig.Releases)
		c.Stack, c.cli = rig.Releases[i].Stack(t, s, "sandbox"), rig.Releases[i].Build(t, s, "cmd/lazuli")
	}
	c.LoadProgram(t, "tests/chaos/scribe", scribeImage)
	c.Edit(t, "{etcd: {backup: {every: 24h}}, nodePools: {general: {repair: {after: 2m}}}}")
	c.Up().Must(t)
	c.SaveKubeconfig(t)

	first := &turn{cluster: c, t: t}
	c.system = strings.Fields(first.mustKubectl("get", "--namespace=kube-system", "deployments,daemonsets", "--output=name"))
	first.startWorkloads()
	first.settle()
	first.backUp()
	first.remember()
	c.keep(t)
	return c
}

func (c *cluster) lazuli(args ...string) rig.Command {
	command := c.Exec(append([]string{c.cli}, args...)...)
	command.Dir = c.Dir
	return command
}

// fault replaces the sandbox's faults.
func (c *cluster) fault(t *testing.T, flags ...string) {
	c.Command(append([]string{"fault", fmt.Sprint("--lucky=", *release != "")}, flags...)...).Must(t)
}

// kubectl goes through any member that answers, and so needs neither a load balancer nor the newest kubeconfig.
func (c *cluster) kubectl(input string, args ...string) (string, error) {
	var failures error
	for _, member := range members {
		if _, err := c.Shell(member, "curl -sSfk --max-time 3 https://127.0.0.1:6443/readyz").Try(); err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		command := c.Command(append([]string{
			"shell", member, "--", "timeout", "40", "kubectl", "--kubeconfig=/etc/kubernetes/super-admin.conf",
		}, args...)...)
		command.Stdin = input
		return command.Try()
	}
	return "", failures
}

// mustKubectl outlasts the API's outages, so its call must be safe to repeat.
func (s *turn) mustKubectl(args ...string) string {
	s.t.Helper()
	return s.mustKubectlWith("", args...)
}

func (s *turn) mustKubectlWith(input string, args ...string) (printed string) {
	s.t.Helper()
	rig.Eventually(s.t, 5*time.Minute, func() (err error) {
		printed, err = s.kubectl(input, args...)
		return err
	})
	return printed
}

func (s *turn) apply(manifest string) {
	s.t.Helper()
	s.mustKubectlWith(manifest, "apply", "--server-side", "--force-conflicts", "--filename=-")
}

func (c *cluster) readFile(t *testing.T) []byte {
	content, err := os.ReadFile(c.File())
	require.NoError(t, err)
	return content
}

func (c *cluster) writeFile(t *testing.T, content []byte) {
	require.NoError(t, os.WriteFile(c.File(), content, 0o600))
}

// keep exports the stack's state, for a later step to import.
func (c *cluster) keep(t *testing.T) {
	path := filepath.Join(c.dir, fmt.Sprint("state-", len(c.states), ".json"))
	c.Pulumi("stack", "export", "--file", path).Must(t)
	c.states = append(c.states, path)
	if content, err := os.ReadFile(path); bytes.Contains(content, []byte(`"pending_operations"`)) {
		require.NoError(t, err)
		c.Pulumi("refresh", "--yes", "--clear-pending-creates").Must(t)
	}
}

// remember notes the backups that the step has made, also those that the cluster wrote by itself after a restore.
func (s *turn) remember() {
	for _, backup := range rig.Decode[struct{ Backups []struct{ Name string } }](s.t, s.lazuli("backups", "--format=json")).Backups {
		if _, isKnown := s.backups[backup.Name]; !isKnown && s.restoring != "" && backup.Name > naming.Backup(s.began) {
			s.backups[backup.Name] = s.contents
		}
	}
}
