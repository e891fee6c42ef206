package engine_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// chance makes settings at the edges of what is accepted.
type chance struct{ *rand.Rand }

func (c chance) text(alphabet string, longest int) string {
	letters, length := []rune(alphabet), []int{1, 2, longest - 1, longest, longest, 1 + c.IntN(longest)}[c.IntN(6)]
	text := make([]rune, length)
	for i := range text {
		text[i] = letters[c.IntN(len(letters))]
	}
	return string(text)
}

// accepted draws until Lazuli takes the settings, so it is Lazuli's rules that are put to the test.
func accepted[T any](draw func() T, check func(T) error) T {
	for {
		if value := draw(); check(value) == nil {
			return value
		}
	}
}

const hostile = "aZ9 -_.:=+@'\"$(){}[]#*;`|!~,é日<>%&\\?/\n"

func (c chance) cluster(number int) map[string]any {
	label := func() string { return c.text("aZ9aZ9-_.", 64) }
	tags := spec.Tags{}
	for range 8 {
		name := accepted(func() string { return c.text(hostile[:len(hostile)-c.IntN(9)], 129) },
			func(name string) error { return spec.Tags{name: ""}.Validate() })
		tags[name] = "a" + c.text(hostile, 255) // Pulumi drops a newline that comes first.
	}
	name := func() string {
		return accepted(func() string { return c.text("aaab0-", 41) }, func(name string) error {
			_, err := spec.NodePool{}.Resolve(name)
			return err
		})
	}
	pools := map[string]any{}
	for i := range 6 {
		pool := accepted(func() spec.NodePool {
			key := c.text("aaaaaab0.-", 254) + "/" + label()
			return spec.NodePool{
				MinCount: new(0),
				MaxCount: new(1),
				Labels:   map[string]string{key: label()},
				Taints:   []string{key + "=" + label() + ":NoExecute"},
			}
		}, func(pool spec.NodePool) error { _, err := pool.Resolve("a"); return err })
		pools[name()] = map[string]any{"minCount": i % 2, "maxCount": 1, "labels": pool.Labels, "taints": pool.Taints}
	}
	cidr := accepted(func() string { return fmt.Sprintf("%d.%d.0.0/%d", c.IntN(256), c.IntN(256), 8+c.IntN(19)) },
		func(cidr string) error { _, err := spec.Network{CIDR: cidr}.Resolve(); return err })
	return map[string]any{
		"name":              string(rune('a'+number)) + name()[1:],
		"kubernetesVersion": "1.37.3",
		"tags":              tags,
		"nodePools":         pools,
		"controlPlane":      map[string]int{"count": 1},
		"api":               map[string]any{"allowedCIDRs": []string{"203.0.113.0/24"}},
		"network": map[string]any{
			"cidr":          cidr,
			"securityRules": map[string]any{name(): map[string]any{"priority": 499, "sources": []string{"*"}}},
		},
	}
}

// All go in one subscription, where the sandbox also refuses names that collide.
func TestWhatIsAcceptedPassesAzuresRules(t *testing.T) {
	const seed, clusters = 6, 4
	s, random := newSandbox(t), chance{rand.New(rand.NewPCG(seed, 0))}
	for i := range clusters {
		settings := random.cluster(i)
		file, err := json.Marshal(map[string]any{"config": map[string]any{
			"azure-native:location": "westeurope",
			"lazuli:cluster":        settings,
		}})
		require.NoError(t, err)
		stack := s.Project(t, "cmd/program", fmt.Sprint("s", i), string(file))
		stack.Edit(t, rig.NoAddons)
		others := s.Resources(t, "")
		stack.Up().Must(t)
		for name, value := range settings["tags"].(spec.Tags) {
			s.CheckTagged(t, name, value, others...)
		}
		assert.Len(t, s.Resources(t, "/virtualMachineScaleSets"),
			len(settings["nodePools"].(map[string]any))+countOf(others, "Microsoft.Compute/virtualMachineScaleSets"))
	}
}

func countOf(resources []rig.Resource, kind string) (count int) {
	for _, resource := range resources {
		if resource.Type == kind {
			count++
		}
	}
	return count
}
