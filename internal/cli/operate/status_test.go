package operate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPoolInAnotherStackIsJudgedByItsVersion(t *testing.T) {
	guest := func(pool, version string) Node {
		return Node{Pool: pool, Machine: "running", InAnotherStack: true, UpToDate: true, Kubernetes: version}
	}
	status := Status{Nodes: []Node{
		{Machine: "running", UpToDate: true, Kubernetes: "1.37.3"},
		guest("current", "1.37.3"), guest("unasked", ""), guest("behind", "1.36.8"), guest("behind", "1.36.8"),
	}}
	status.judgeNodes()
	assert.Equal(t, []string{
		"pool behind runs another version of Kubernetes than the control plane; run pulumi up on its own stack",
	}, status.Problems)
	assert.False(t, status.Nodes[4].UpToDate)
}
