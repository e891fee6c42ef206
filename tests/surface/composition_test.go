package surface_test

import (
	"go/ast"
	"go/parser"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// What a Cluster does, a user's program must be able to do with the same parts.
func TestAClusterOnlyComposes(t *testing.T) {
	paths, err := filepath.Glob(checkout + "/components/cluster*.go")
	require.NoError(t, err)
	// These read arguments and guard the Cluster's own settings.
	allowed := []string{"tags", "guardAttempt", "forGroup"}
	var used []*ast.Ident
	for _, path := range paths {
		file, err := parser.ParseFile(positions, path, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				allowed = append(allowed, node.Name.Name)
			case *ast.Field:
				for _, name := range node.Names {
					allowed = append(allowed, name.Name)
				}
			case *ast.SelectorExpr:
				used = append(used, node.Sel)
			case *ast.KeyValueExpr:
				if key, isName := node.Key.(*ast.Ident); isName {
					used = append(used, key)
				}
			case *ast.CallExpr:
				if function, isName := node.Fun.(*ast.Ident); isName && strings.HasPrefix(function.Name, "new") {
					used = append(used, function)
				}
			}
		}
	}
	require.NotEmpty(t, used)
	for _, name := range used {
		assert.True(t, name.IsExported() || slices.Contains(allowed, name.Name), "%s: %s is private",
			positions.Position(name.Pos()), name)
	}
}
