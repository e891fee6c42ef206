package monitor

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

var (
	reportStart = regexp.MustCompile(`node \S+ failed at step \\*"`)
	// Of a worker's report within a member's, this finds the worker's.
	report = regexp.MustCompile(`(?s)^(?:.*: )?node (\S+) failed at step "([^"]*)": (.*)$`)
	// A task's own log ends its report. That of a service or a pod is part of the cause.
	taskLog = regexp.MustCompile(`\nend of (.*\.log|the journal of .*):`)
	// A worker's name is the prefix of a Linux or a Windows scale set, and then its number.
	workerName = regexp.MustCompile(`\b(?:node|worker) ((?:[a-z][a-z0-9-]*-[0-9a-f]{8}-|w[0-9a-v]{8})[0-9a-z]{6})\b`)
)

// Explain shows a gate's failure beside the cluster.
func (m *Monitor) Explain(failure string, isOwnTask bool) {
	if text := describeFailure(failure, isOwnTask); text != "" {
		_ = m.checks.Run.Log.Error(text, &pulumi.LogArgs{Resource: m.checks.Parent}) // The engine reports the failure too.
	}
}

// describeFailure finds the agent's report in the error of a gate, which Azure and the provider have each wrapped in
// JSON, and puts it in plain lines. It is empty if there is none. A task of the whole cluster is not its member's fault.
func describeFailure(failure string, isOwnTask bool) string {
	start := reportStart.FindStringIndex(failure)
	if start == nil {
		return ""
	}
	text := failure[start[0]:]
	for strings.Contains(reportStart.FindString(text), `\`) {
		if json.NewDecoder(strings.NewReader(`"`+text)).Decode(&text) != nil {
			return ""
		}
	}
	head := taskLog.Split(text, 2)[0]
	parts := report.FindStringSubmatch(head)
	if parts == nil {
		return ""
	}
	node, step, cause := parts[1], parts[2], strings.TrimSpace(parts[3])
	logs := "lazuli logs " + node
	if isOwnReport := strings.HasPrefix(head, "node "+node+" "); isOwnReport && !isOwnTask {
		node = "none in particular; the step ran on " + node
		if worker := workerName.FindStringSubmatch(cause); worker != nil {
			node = worker[1]
		}
	}
	return fmt.Sprintf("The update failed.\n  Node:   %s\n  Step:   %s\n  Cause:  %s\n  Remedy: %s, then run pulumi up again. "+
		"For the log, run %s.", node, step, strings.ReplaceAll(cause, "\n", "\n          "), remedyFor(step, cause), logs)
}

func remedyFor(step, cause string) string {
	switch {
	case strings.Contains(cause, "disruption budget"):
		return "Add replicas or relax the pod's PodDisruptionBudget, or raise the pool's rollout.drainTimeout"
	case strings.HasPrefix(step, "download"), strings.HasPrefix(step, "fetch"):
		return "Make sure that the node can reach that address through your firewall, proxy or mirror, and gets the right file"
	case strings.Contains(cause, "back on its previous config"):
		return "Correct the setting that you changed, or take the edit back"
	}
	return "Correct the cause"
}
