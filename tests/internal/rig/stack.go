package rig

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/lazuli-k8s/lazuli/internal/cli/plan"
	"github.com/lazuli-k8s/lazuli/internal/deploy/stackfile"
)

// Stack is a copy of one of the repository's stacks, which a test may edit.
type Stack struct {
	Sandbox
	Name, Dir string
}

// Stack copies the named stack file into a project of the same name as the repository's, and selects it.
func (s Sandbox) Stack(t testing.TB, name string) Stack {
	t.Helper()
	return s.Project(t, "cmd/program", name, settingsOf(t, name))
}

// Draft is a copy of a stack file in no sandbox, which can only be edited.
func Draft(t testing.TB, name string) Stack {
	t.Helper()
	stack := Stack{Name: name, Dir: t.TempDir()}
	require.NoError(t, os.WriteFile(stack.File(), []byte(settingsOf(t, name)), 0o600))
	return stack
}

func settingsOf(t testing.TB, stack string) string {
	settings, err := os.ReadFile(filepath.Join(Checkout(), "stacks", "Pulumi."+stack+".yaml"))
	require.NoError(t, err)
	return string(settings)
}

// Project makes a stack with these settings for the program in one of the repository's folders.
func (s Sandbox) Project(t testing.TB, program, name, settings string) Stack {
	t.Helper()
	stack := Stack{Sandbox: s, Name: name, Dir: t.TempDir()}
	stack.UseProgram(t, program)
	stack.create(t, []byte(settings))
	return stack
}

// UseProgram has the stack run the program in one of the repository's folders from now on.
func (s Stack) UseProgram(t testing.TB, program string) {
	t.Helper()
	s.writeProject(t, filepath.Join(Checkout(), program), s.Build(t, program))
}

func (s Stack) writeProject(t testing.TB, source, binary string) {
	project := fmt.Appendf(nil, "{name: lazuli, main: %q, runtime: {name: go, options: {binary: %q}}}", source, binary)
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "Pulumi.yaml"), project, 0o600))
}

func (s Stack) create(t testing.TB, settings []byte) {
	require.NoError(t, os.WriteFile(s.File(), settings, 0o600))
	s.checkPlans(t)
	s.Pulumi("stack", "select", "--create", s.Name).Must(t)
}

// File is the path of the stack's settings.
func (s Stack) File() string { return filepath.Join(s.Dir, "Pulumi."+s.Name+".yaml") }

// Pulumi runs the CLI on the stack.
func (s Stack) Pulumi(args ...string) Command {
	command := s.Exec(append([]string{"pulumi", "--non-interactive"}, args...)...)
	command.Dir = s.Dir
	return command
}

// Lazuli runs the lazuli command on the stack. [Sandbox.BuildCLI] must have run.
func (s Stack) Lazuli(args ...string) Command {
	command := s.Exec(append([]string{filepath.Join(Checkout(), "bin", "lazuli")}, args...)...)
	command.Dir = s.Dir
	return command
}

// BuildCLI builds the lazuli command.
func (s Sandbox) BuildCLI(t testing.TB) {
	t.Helper()
	s.Make("build").Once(t)
}

// Up updates the stack.
func (s Stack) Up(flags ...string) Command {
	return s.Pulumi(append([]string{"up", "--yes", "--skip-preview"}, flags...)...)
}

// UpByPlan saves a preview's plan, and holds an update to it.
func (s Stack) UpByPlan(t testing.TB) {
	t.Helper()
	plan := filepath.Join(t.TempDir(), "plan.json")
	for _, args := range [][]string{{"preview", "--save-plan", plan}, {"up", "--yes", "--skip-preview", "--plan", plan}} {
		command := s.Exec(append([]string{"env", "PULUMI_EXPERIMENTAL=true", "pulumi", "--non-interactive"}, args...)...)
		command.Dir = s.Dir
		command.Must(t)
	}
}

// Edit lays YAML over the value of lazuli:cluster, as a JSON merge patch does: null removes a key.
func (s Stack) Edit(t testing.TB, patch string) {
	t.Helper()
	content, err := os.ReadFile(s.File())
	require.NoError(t, err)
	var file, changes map[string]any
	require.NoError(t, yaml.Unmarshal(content, &file))
	require.NoError(t, yaml.Unmarshal([]byte(patch), &changes))
	content, err = yaml.Marshal(merge(file, map[string]any{"config": map[string]any{"lazuli:cluster": changes}}))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.File(), content, 0o600))
	s.checkPlans(t)
}

// checkPlans has every valid stack that a test deploys planned offline too.
func (s Stack) checkPlans(t testing.TB) {
	t.Helper()
	file, err := stackfile.Read(s.File())
	if problems, _ := file.Check(); s.Home != "" && err == nil && len(problems) == 0 {
		_, err = plan.Of(context.Background(), file.WithoutSecrets(), io.Discard)
		require.NoError(t, err)
	}
}

func merge(base, patch any) any {
	changes, isObject := patch.(map[string]any)
	if !isObject {
		return patch
	}
	merged, _ := base.(map[string]any)
	if merged == nil {
		merged = map[string]any{}
	}
	for key, value := range changes {
		if merged[key] = merge(merged[key], value); value == nil {
			delete(merged, key)
		}
	}
	return merged
}

// Try runs part with the edits made, and then takes them back.
func (s Stack) Try(t testing.TB, part func(), patches ...string) {
	t.Helper()
	original, err := os.ReadFile(s.File())
	require.NoError(t, err)
	for _, patch := range patches {
		s.Edit(t, patch)
	}
	part()
	require.NoError(t, os.WriteFile(s.File(), original, 0o600))
}

// SaveKubeconfig points the sandbox's kubectl at the stack's cluster, by its exported kubeconfig.
func (s Stack) SaveKubeconfig(t testing.TB) {
	t.Helper()
	kubeconfig := s.Pulumi("stack", "output", "kubeconfig", "--show-secrets").Must(t)
	require.NoError(t, os.WriteFile(filepath.Join(s.Home, "kubeconfig"), []byte(kubeconfig), 0o600))
}

// Resource is the part of an Azure resource that tests look at.
type Resource struct {
	ID, Name, Type, ManagedBy string
	Zones                     []string
	Tags                      map[string]string
	SKU                       struct{ Capacity int }
	Properties                struct {
		VMID, UniqueID         string
		AllowBlobPublicAccess  bool
		Subnets, SecurityRules []struct{ Name string }
		BackendAddressPools    []struct {
			Properties struct{ LoadBalancerBackendAddresses []struct{ Name string } }
		}
		Routes []struct {
			Properties struct{ AddressPrefix, NextHopIPAddress string }
		}
	}
}

// Resources lists what is in the subscription with a type that ends so.
func (s Sandbox) Resources(t testing.TB, typeSuffix string) []Resource {
	t.Helper()
	var found []Resource
	for _, resource := range Decode[struct{ Value []Resource }](t, s.ARM("GET", "/resources")).Value {
		if strings.HasSuffix(resource.Type, typeSuffix) {
			found = append(found, resource)
		}
	}
	return found
}

// CheckTagged asserts that every resource that takes tags has this one, but for those that others made.
func (s Sandbox) CheckTagged(t testing.TB, name, value string, madeByOthers ...Resource) {
	t.Helper()
	var checked int
	for _, resource := range s.Resources(t, "") {
		foreign := slices.ContainsFunc(madeByOthers, func(other Resource) bool { return other.ID == resource.ID })
		if strings.Count(resource.Type, "/") == 1 && !strings.HasPrefix(resource.Type, "Microsoft.Authorization/") &&
			!foreign {
			assert.Equal(t, value, resource.Tags[name], resource.ID)
			checked++
		}
	}
	assert.Positive(t, checked)
}
