package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const exampleConfig = "config: {azure-native:location: westeurope, allowedCIDR: 203.0.113.0/24}"

func readyNodes(t *testing.T, s rig.Sandbox, kubeconfig string) int {
	t.Helper()
	get := s.Kubectl("--kubeconfig=/dev/stdin", "get", "nodes")
	get.Stdin = kubeconfig
	return strings.Count(get.Must(t), " Ready ")
}

// upAndDown brings a program's cluster up, looks at it, and destroys it.
func upAndDown(t *testing.T, stack rig.Stack, nodes int, check func()) {
	stack.Pulumi("up", "--yes").Must(t)
	assert.Equal(t, nodes,
		readyNodes(t, stack.Sandbox, stack.Pulumi("stack", "output", "kubeconfig", "--show-secrets").Must(t)))
	check()
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
}

func TestExamples(t *testing.T) {
	s := newSandbox(t)
	t.Run("clusters", func(t *testing.T) {
		for example, nodes := range map[string]int{"smallest": 2, "byhand": 2, "extrapool": 3, "workload": 2} {
			t.Run(example, func(t *testing.T) {
				stack := s.Project(t, "examples/"+example, example, exampleConfig)
				upAndDown(t, stack, nodes, func() {
					if example == "workload" {
						checkHello(t, stack)
					}
				})
			})
		}
		t.Run("pullrequest", func(t *testing.T) {
			checkPullRequest(t, s)
		})
	})
	assert.Empty(t, s.Resources(t, ""))
	t.Run("backend", func(t *testing.T) { checkBackend(t, s) })
	checkNoLinkLocalPacket(t, s)
}

func TestTheExampleForThoseFromAKS(t *testing.T) {
	s := newSandboxForWorkloads(t)
	stack := s.Project(t, "examples/fromaks", "fromaks", exampleConfig)
	for key, value := range map[string]string{
		"registryId": rig.Registry, "identityId": rig.Identity, "storageScope": rig.EstateGroup,
	} {
		stack.Pulumi("config", "set", key, value).Must(t)
	}
	upAndDown(t, stack, 2, func() {
		stack.SaveKubeconfig(t)
		own := rig.Decode[struct{ Properties struct{ ClientID string } }](t, s.ARM("GET", rig.Identity))
		addAccount(t, s, "billing", own.Properties.ClientID)
		// It has signed in, and has no role there.
		store := cluster{Stack: stack}.storeURL(t)
		assert.Contains(t, read(t, s, azureReader, "billing", store+"/a/b"), "AuthorizationPermissionMismatch")
	})
}

func checkHello(t *testing.T, stack rig.Stack) {
	url, reply := strings.TrimSpace(stack.Pulumi("stack", "output", "url").Must(t)), ""
	rig.Eventually(t, time.Minute, func() (err error) {
		reply, err = stack.Exec("curl", "-sSf", "--max-time", "3", url).Try()
		return err
	})
	assert.Equal(t, "hello\n", reply)
}

func checkPullRequest(t *testing.T, s rig.Sandbox) {
	program := s.Build(t, "examples/pullrequest")
	run := func(args ...string) {
		command := s.Exec(append([]string{program, "-number=42", "-settings=cluster.yaml"}, args...)...)
		command.Dir = filepath.Join(rig.Checkout(), "examples", "pullrequest")
		command.Must(t)
	}
	written := filepath.Join(rig.Checkout(), "examples", "pullrequest", "kubeconfig")
	defer os.Remove(written)

	run("-allow=203.0.113.10/32", "up")
	kubeconfig, err := os.ReadFile(written)
	require.NoError(t, err)
	assert.Equal(t, 2, readyNodes(t, s, string(kubeconfig)))
	run("destroy")
}

func checkBackend(t *testing.T, s rig.Sandbox) {
	backend := s.Project(t, "examples/backend", "backend", "config: {azure-native:location: westeurope}")
	backend.Pulumi("up", "--yes").Must(t)
	outputs := rig.Decode[struct{ URL, Account, Key string }](t,
		backend.Pulumi("stack", "output", "--json", "--show-secrets"))
	inBackend := func(args ...string) string {
		command := s.Exec(append([]string{
			"env", "PULUMI_BACKEND_URL=" + outputs.URL,
			"AZURE_STORAGE_ACCOUNT=" + outputs.Account,
			"AZURE_STORAGE_KEY=" + outputs.Key, "pulumi", "--non-interactive",
		}, args...)...)
		command.Dir = backend.Dir
		return command.Must(t)
	}
	inBackend("stack", "init", "elsewhere")
	inBackend("up", "--yes", "--skip-preview", "--config=azure-native:location=westeurope")
	assert.Contains(t, inBackend("stack", "export"), "lazuli:index:StateStore")
	assert.NotContains(t, s.Exec("pulumi", "stack", "ls", "--all").Must(t), "elsewhere")
}
