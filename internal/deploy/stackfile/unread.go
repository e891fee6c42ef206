package stackfile

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/example"
	"github.com/lazuli-k8s/lazuli/internal/deploy/known"
)

// pulumisKeys are all that Pulumi reads at a stack file's margin. It passes over any other in silence.
var pulumisKeys = []string{"config", "encryptedkey", "encryptionsalt", "environment", "secretsprovider"}

// decodeWhole decodes the first YAML document, and lists what nothing would read.
func decodeWhole[T any](content []byte, document *T) (unread spec.Problems, err error) {
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := first.Decode(document); err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		unread = append(unread,
			spec.Problem{Path: "---", Remedy: "Pulumi reads nothing after this line; make the file one document"})
	}
	aliased := map[*yaml.Node]bool{}
	holds(&first, func(node *yaml.Node) bool {
		aliased[node.Alias] = true
		return false
	})
	for pair := range slices.Chunk(first.Content[0].Content, 2) {
		isAliased := holds(pair[1], func(node *yaml.Node) bool { return aliased[node] })
		if key := pair[0].Value; !isAliased && !slices.Contains(pulumisKeys, key) {
			unread = append(unread, spec.Problem{Path: key, Remedy: "nothing reads this key at the margin" + whereItBelongs(key)})
		}
	}
	return unread, nil
}

func holds(node *yaml.Node, matches func(*yaml.Node) bool) bool {
	return matches(node) || slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return holds(child, matches) })
}

func whereItBelongs(key string) string {
	switch {
	case example.Cluster().Key(key) != example.Value{}:
		return "; indent it under config: and " + ClusterKey + ":"
	case known.Nearest(key, pulumisKeys) != "":
		return known.Suggestion(key, pulumisKeys)
	}
	return "; indent it under config:, or remove it"
}
