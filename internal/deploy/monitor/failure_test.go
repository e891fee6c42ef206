package monitor

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

func TestAFailureNamesTheRightNode(t *testing.T) {
	const ofMember = "node dev-cp-1 failed at step \"roll\": "
	const log = "\nend of /var/log/lazuli/apply.log:\nmsg=\"step: download\""
	for report, want := range map[string]string{
		ofMember + "a worker cannot boot: node dev-a-0f3a9c21-000002 failed at step \"download kubelet\": wrong checksum" + log + log: `Node:   dev-a-0f3a9c21-000002
  Step:   download kubelet
  Cause:  wrong checksum
  Remedy: Make sure that the node can reach`,
		ofMember + "drain node dev-a-0f3a9c21-00000b: pod shop/api: it would violate the pod's disruption budget" + log: `Node:   dev-a-0f3a9c21-00000b
  Step:   roll
  Cause:  drain node dev-a-0f3a9c21-00000b: pod shop/api: it would violate the pod's disruption budget
  Remedy: Add replicas`,
		ofMember + "it crashes\nend of the log of kubelet:\nbad flag\nthe node is back on its previous config" + log: `it crashes
          end of the log of kubelet:
          bad flag
          the node is back on its previous config
  Remedy: Correct the setting`,
		ofMember + "no \"quota\"" + log: "Node:   none in particular; the step ran on dev-cp-1\n  Step:   roll\n  Cause:  no \"quota\"\n",
	} {
		for range 4 {
			assert.Contains(t, describeFailure(report, false), want)
			wrapped, _ := json.Marshal(map[string]string{"message": "Error message: '" + report + "'", "status": "Failed"})
			report = string(wrapped)
		}
	}
	assert.Contains(t, describeFailure(ofMember+"no disk"+log, true), "Node:   dev-cp-1\n")
	assert.Contains(t, describeFailure(ofMember+"killed\nend of the journal of a:\nb", true), "Cause:  killed\n  Remedy")
	assert.Empty(t, describeFailure("AuthorizationFailed", true))
}

func TestEveryWorkersNameIsFoundInACause(t *testing.T) {
	for _, pool := range []string{"a", strings.Repeat("long-", 12) + "1"} {
		for _, windows := range []bool{false, true} {
			worker := naming.ComputerNamePrefix(naming.ScaleSet("dev", pool, "1"), windows) + "00000z"
			report := `node dev-cp-1 failed at step "roll": pool ` + pool + ": node " + worker + " is not Ready"
			assert.Contains(t, describeFailure(report, false), "Node:   "+worker+"\n")
		}
	}
}
