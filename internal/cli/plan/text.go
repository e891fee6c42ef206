package plan

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// children lists what is directly under a component, the components last.
func (p Plan) children(parent string) []Resource {
	var plain, components []Resource
	for _, resource := range p.Resources {
		if resource.parent == parent && resource.isComponent {
			components = append(components, resource)
		} else if resource.parent == parent {
			plain = append(plain, resource)
		}
	}
	return append(plain, components...)
}

// root is the cluster, whose parent is the stack.
func (p Plan) root() Resource {
	return p.Resources[slices.IndexFunc(p.Resources, func(resource Resource) bool { return resource.parent == "" })]
}

// Text is a tree of the resources.
func (p Plan) Text() string {
	var text strings.Builder
	table, protected := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), 0
	var list func(resource Resource, indent string)
	list = func(resource Resource, indent string) {
		note := ""
		if resource.Protect {
			note, protected = " (protected)", protected+1
		}
		fmt.Fprintf(table, "%s%s\t%s%s\n", indent, resource.Type, resource.Name, note)
		for _, child := range p.children(resource.key()) {
			list(child, indent+"  ")
		}
	}
	list(p.root(), "")
	fmt.Fprintf(table, "\n%d to create, %d of them protected\n", len(p.Resources), protected)
	_ = table.Flush() // A builder takes all.
	return text.String()
}
