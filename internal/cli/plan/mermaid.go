package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Mermaid is a flowchart with a box for each component, which counts its resources by kind. An
// arrow says what must come first, unless other arrows already do.
func (p Plan) Mermaid() string {
	root := p.root()
	boxes, boxOf := p.children(root.key()), map[string]int{}
	var chart strings.Builder
	fmt.Fprintf(&chart, "flowchart TB\n")
	for i, box := range boxes {
		boxOf[box.key()] = i
		if !box.isComponent {
			fmt.Fprintf(&chart, "  box%d([\"<b>%s</b><br>%s\"])\n", i, label(box), box.Name)
			continue
		}
		counts := map[string]int{}
		for _, child := range p.children(box.key()) {
			boxOf[child.key()] = i
			counts[label(child)]++
		}
		var lines []string
		for _, kind := range slices.Sorted(maps.Keys(counts)) {
			lines = append(lines, fmt.Sprintf("%d %s", counts[kind], kind))
		}
		if lines == nil {
			lines = []string{"nothing of its own"}
		}
		fmt.Fprintf(&chart, "  subgraph box%d [\"%s\"]\n    parts%[1]d[\"<b>%[3]s</b><br>%s\"]\n  end\n", i, label(box),
			box.Name, strings.Join(lines, "<br>"))
	}

	needs := make(graph, len(boxes))
	for _, resource := range p.Resources {
		for _, other := range resource.DependsOn {
			if later, earlier := boxOf[resource.key()],
				boxOf[other]; later != earlier && !slices.Contains(needs[later], earlier) {
				needs[later] = append(needs[later], earlier)
			}
		}
	}
	for later := range needs {
		for _, earlier := range slices.Sorted(slices.Values(needs[later])) {
			if !slices.ContainsFunc(needs[later], func(other int) bool { return needs.leads(other, earlier) }) {
				fmt.Fprintf(&chart, "  box%d --> box%d\n", earlier, later)
			}
		}
	}
	return chart.String()
}

// label has no character that Mermaid reads, and nor has a resource's name, which the settings have checked.
func label(resource Resource) string {
	kind := strings.NewReplacer("VirtualMachineRunCommandByVirtualMachine", "Gate", "kubernetes",
		"Kubernetes provider").Replace(kindOf(resource.Type))
	if resource.Protect {
		return kind + " (protected)"
	}
	return kind
}

// graph lists what each box needs. It has no cycle, since each component is registered after those that it needs.
type graph [][]int

func (g graph) leads(from, to int) bool {
	return slices.ContainsFunc(g[from], func(next int) bool { return next == to || g.leads(next, to) })
}
