package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/node/host"
)

// podLogs has a file for each of the pod's latest starts.
func (s system) podLogs(p staticPod) []string {
	pattern := fmt.Sprintf("/var/log/pods/kube-system_%[1]s-*/%[1]s/*.log", p.name)
	paths, _ := filepath.Glob(s.Path(pattern)) // The pattern is well formed.
	return paths
}

func (s system) newestLog(p staticPod) (newest string) {
	var written time.Time
	for _, path := range s.podLogs(p) {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 && info.ModTime().After(written) {
			newest, written = path, info.ModTime()
		}
	}
	return newest
}

// runtimePrefix is the time, stream and tag that containerd puts before each line.
var runtimePrefix = regexp.MustCompile(`(?m)^\S+ std(?:out|err) [FP] ?`)

// logExcerpt has the first line as well as the last ones, because etcd names a bad flag before its long usage text.
func (s system) logExcerpt(p staticPod) string {
	const lastLines = 5
	content, err := os.ReadFile(s.newestLog(p))
	if err != nil {
		return "(it never started; see journalctl -u kubelet)"
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(runtimePrefix.ReplaceAllString(string(content), "")), "\n")
	end := host.Tail(rest, lastLines, 1000)
	if end != rest {
		end = "...\n" + end
	}
	return strings.TrimSpace(fmt.Sprintf("%.300s\n%s", first, end))
}
