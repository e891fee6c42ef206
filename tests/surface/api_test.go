package surface_test

import (
	"go/ast"
	"go/doc"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// importable lists the folders of the packages that another module can import.
func importable(t *testing.T) (dirs []string) {
	require.NoError(t, filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if slices.Contains([]string{".git", "cmd", "examples", "internal", "sandbox", "tests"}, entry.Name()) &&
			entry.IsDir() {
			return fs.SkipDir
		}
		if dir, _ := filepath.Rel(checkout, filepath.Dir(path)); strings.HasSuffix(path, ".go") &&
			!slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
		return err
	}))
	return dirs
}

var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

func withoutParameterNames(api string) string { return parameterName.ReplaceAllString(api, "$1") }

// A line that changes or goes breaks users' programs, and one that comes is promised for good.
func TestTheExportedAPIIsDocumentedAndAsReleased(t *testing.T) {
	var lines []string
	for _, dir := range importable(t) {
		exports := exportsOf(t, dir)
		list := func(declaration, comment string) {
			lines = append(lines, dir+": "+declaration+"\n")
			assert.NotEmpty(t, comment, "%s: %s has no comment", dir, declaration)
		}
		listFunctions := func(functions []*doc.Func) {
			for _, function := range functions {
				list(strings.TrimPrefix(function.Recv+"."+function.Name, ".")+" "+types.ExprString(function.Decl.Type),
					function.Doc)
			}
		}
		listValues := func(groups []*doc.Value) {
			for _, group := range groups {
				for _, declared := range group.Decl.Specs {
					value := declared.(*ast.ValueSpec)
					list(value.Names[0].Name+" "+types.ExprString(value.Type)+" = "+types.ExprString(value.Values[0]),
						group.Doc)
				}
			}
		}
		list("package", exports.Doc)
		listFunctions(exports.Funcs)
		listValues(append(exports.Consts, exports.Vars...))
		for _, declared := range exports.Types {
			underlying, _, _ := strings.Cut(types.ExprString(declared.Decl.Specs[0].(*ast.TypeSpec).Type), "{")
			list(declared.Name+" "+underlying, declared.Doc)
			listFunctions(append(declared.Funcs, declared.Methods...))
			listValues(append(declared.Consts, declared.Vars...))
			for _, field := range fieldsOf(declared) {
				for _, name := range field.Names {
					list(declared.Name+"."+name.Name+" "+types.ExprString(field.Type), field.Doc.Text())
				}
			}
		}
	}
	slices.Sort(lines)
	golden.Check(t, "api.txt", strings.Join(lines, ""))
	rig.EachRelease(t, func(t *testing.T, release rig.Release) {
		released, err := os.ReadFile(release.Glob(t, "tests/surface/testdata/api.txt")[0])
		require.NoError(t, err)
		today := withoutParameterNames("\n" + strings.Join(lines, ""))
		for line := range strings.Lines(withoutParameterNames(string(released))) {
			assert.True(t, strings.Contains(today, "\n"+line), "this was released, and is gone or changed: %s", line)
		}
	})
}
