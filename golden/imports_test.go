package golden

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	syntaxLibraries = []string{"github.com/hashicorp/hcl", "github.com/zclconf/go-cty", "cuelang.org"}
	// purePackages may import only each other from this module, so none can borrow an effect.
	purePackages = []string{
		"bclaw/compiler/plan", "bclaw/runtime/attempt", "bclaw/runtime/engine",
		"bclaw/runtime/evidence", "bclaw/runtime/seal", "bclaw/runtime/tree",
		"bclaw/runtime/campaign/control", "bclaw/runtime/campaign/stats",
	}
	effectful = []string{"os", "net", "syscall", "log", "io/ioutil", "math/rand", "crypto/rand", "golang.org/x/sys"}
	clock     = []string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTicker", "NewTimer"}
)

// within reports whether a package is one of roots, or below one.
func within(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(pkg+"/", root+"/") })
}

// whyNot says why one package may not import another, or nothing if it may.
func whyNot(from, to string) string {
	switch {
	case within(to, syntaxLibraries...) && !within(from, "bclaw/lang"):
		return "only lang knows a syntax"
	case within(to, "bclaw/cmd") && !within(from, "bclaw/cmd"):
		return "nothing imports cmd"
	case within(from, "bclaw/runtime") && within(to, "bclaw") && !within(to, "bclaw/runtime", "bclaw/compiler/plan"):
		return "the runtime reads only the compiled plan"
	case within(from, "bclaw/compiler") && within(to, "bclaw/runtime"):
		return "data flows from the compiler, not to it"
	case within(from, "bclaw/lang") && within(to, "bclaw/compiler", "bclaw/runtime") && !within(to, "bclaw/compiler/plan"):
		return "data flows from lang, not to it"
	case within(from, purePackages...) && (within(to, effectful...) || within(to, "bclaw") && !within(to, purePackages...)):
		return "a pure package has no I/O or randomness"
	}
	return ""
}

// breaches reads a file whatever its build constraints, so the rules hold on every system.
func breaches(t *testing.T, name string, source []byte, protocols []string) (found []string) {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	from, timePackage := path.Join("bclaw", path.Dir(name)), "time"
	ast.Inspect(file, func(node ast.Node) bool {
		report := func(what, why string) {
			found = append(found, fmt.Sprintf("%s: %s: %s", files.Position(node.Pos()), what, why))
		}
		switch node := node.(type) {
		case *ast.ImportSpec:
			to, _ := strconv.Unquote(node.Path.Value)
			if why := whyNot(from, to); why != "" {
				report(to, why)
			}
			if to == "time" && node.Name != nil {
				timePackage = node.Name.Name
			}
			return false
		case *ast.SelectorExpr:
			if x, ok := node.X.(*ast.Ident); ok && x.Name == timePackage && slices.Contains(clock, node.Sel.Name) && within(from, purePackages...) {
				report("time."+node.Sel.Name, "a pure package has no clock")
			}
		case *ast.BasicLit:
			if text, _ := strconv.Unquote(node.Value); slices.Contains(protocols, strings.TrimSuffix(text, ".hcl")) {
				report(node.Value, "no Go code knows a protocol's name")
			}
		}
		return true
	})
	return found
}

func TestImportDirection(t *testing.T) {
	module, protocols, seen := os.DirFS(".."), builtInProtocols(t), map[string]bool{}
	err := doublestar.GlobWalk(module, "[a-z]*/**/*.go", func(name string, _ fs.DirEntry) error {
		if strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			return nil
		}
		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		seen[path.Join("bclaw", path.Dir(name))] = true
		for _, breach := range breaches(t, name, source, protocols) {
			t.Error(breach)
		}
		return nil
	}, doublestar.WithFailOnIOErrors())
	if err != nil {
		t.Fatal(err)
	}
	for _, pkg := range purePackages {
		if !seen[pkg] {
			t.Errorf("there is no package %s: if it has moved, move its rule too", pkg)
		}
	}
}

func TestImportRulesCanFail(t *testing.T) {
	for _, c := range []struct{ dir, code, want string }{
		{"compiler", `import "github.com/hashicorp/hcl/v2"`, "only lang"},
		{"cmd/bclaw", `import "cuelang.org/go/cue"`, "only lang"},
		{"compiler", `import "bclaw/cmd/bclaw/terminal"`, "nothing imports cmd"},
		{"runtime/driver", `import "bclaw/compiler"`, "only the compiled plan"},
		{"runtime/driver", `import "bclaw/lang"`, "only the compiled plan"},
		{"lang", `import "bclaw/compiler"`, "data flows"},
		{"compiler", `import "bclaw/runtime/store"`, "data flows"},
		{"runtime/engine", `import "os/exec"`, "no I/O"},
		{"runtime/evidence", `import "bclaw/runtime/store"`, "no I/O"},
		{"compiler/plan", `import "math/rand/v2"`, "no I/O"},
		{"runtime/attempt", `import t "time"; var now = t.Now`, "no clock"},
		{"runtime/driver", `const special = "tdd"`, "protocol's name"},
	} {
		found := breaches(t, c.dir+"/x.go", []byte("package x; "+c.code), builtInProtocols(t))
		if len(found) != 1 || !strings.Contains(found[0], c.want) {
			t.Errorf("%s in %s: got %q, want one breach with %q", c.code, c.dir, found, c.want)
		}
	}
}
