package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

var logLine = regexp.MustCompile(`(?m)^(\w+)\.log:time=(\S+) level=\w+ msg=(.*)$`)

// profile is [samples.time], and then writes what the nodes' agents have logged meanwhile to bin/profiles.
func (s *samples) profile(b *testing.B, stack rig.Stack, name string, work func()) {
	b.Helper()
	start := time.Now()
	s.time(b, work)
	lines := []string{fmt.Sprintf("%7.1f the end", (*s)[len(*s)-1])}
	stack.SaveKubeconfig(b)
	for _, node := range rig.Names(stack.Nodes(b, "")) {
		for _, line := range logLine.FindAllStringSubmatch(stack.Shell(node, "cd /var/log/lazuli && grep -H . *.log").Must(b), -1) {
			at, err := time.Parse(time.RFC3339, line[2])
			require.NoError(b, err)
			if at.After(start) {
				lines = append(lines, fmt.Sprintf("%7.1f %s %s %s", at.Sub(start).Seconds(), node, line[1], line[3]))
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(a[:7], b[:7]) })
	path := filepath.Join(rig.Checkout(), "bin", "profiles", name+".log")
	require.NoError(b, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(b, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}
