package golden

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/lang"
)

// checkIn runs bclaw check in a folder, and returns its stdout and exit status.
func checkIn(t *testing.T, dir string, args ...string) (string, int) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(filepath.Join(binDir, "bclaw"), append([]string{"check"}, args...)...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.Output()
	if cmd.ProcessState == nil || stderr.Len() > 0 {
		t.Fatalf("bclaw check: %v\n%s", err, &stderr)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// folderWith returns a new folder that holds one file.
func folderWith(t *testing.T, name, text string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

// declaredCodes reads lang's source, so that a new constant is seen without being listed anywhere.
func declaredCodes(t *testing.T) (codes []lang.Code) {
	names, _ := filepath.Glob("../lang/*.go")
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && fmt.Sprint(spec.Type) == "Code" && len(spec.Values) == 1 {
				if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
					code, _ := strconv.Unquote(literal.Value)
					codes = append(codes, lang.Code(code))
				}
			}
		}
	}
	return codes
}

func TestEveryCodeIsExplained(t *testing.T) {
	var explained []lang.Code
	for _, e := range diagnostics.Explanations() {
		explained = append(explained, e.Code)
		if e.Meaning == "" || e.Why == "" {
			t.Errorf("%s does not say what it means and why that matters", e.Code)
		}
	}
	declared := declaredCodes(t)
	slices.Sort(declared)
	if slices.Sort(explained); !slices.Equal(explained, declared) {
		t.Errorf("cmd/bclaw/diagnostics/codes explains\n%s\nbut lang declares\n%s", explained, declared)
	}
}

var faultHeading = regexp.MustCompile(`(?m)^\S+ (?:error|warning)\[([a-z-]+)\]: `)

func TestExplanations(t *testing.T) {
	dependOnSources(t)
	var page strings.Builder
	var section lang.Severity
	for _, e := range diagnostics.Explanations() {
		out, status := checkIn(t, exampleFolder(t, e, e.Faulty()), "--strict", "plan.hcl")
		if found := faultHeading.FindAllStringSubmatch(out, -1); status != 1 || len(found) != 1 || found[0][1] != string(e.Code) {
			t.Errorf("the example for %s should have that one fault, but check exits %d:\n%s", e.Code, status, out)
			continue
		}
		if out, status := checkIn(t, exampleFolder(t, e, e.Mended()), "--strict", "plan.hcl"); status != 0 {
			t.Errorf("the mended example for %s is not clean:\n%s", e.Code, out)
		}
		out, _, _ = strings.Cut(out, "\nChecked 1 file")
		keepFresh(t, "../cmd/bclaw/diagnostics/codes/"+string(e.Code)+".txtar", "-- output --\n", out)

		if e.Code.Severity() != section {
			section = e.Code.Severity()
			fmt.Fprintf(&page, "\n## %s\n", map[lang.Severity]string{lang.Error: "Errors", lang.Warning: "Warnings"}[section])
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s %s\n\n<details><summary>Example</summary>\n\n```diff\n%s```\n```text\n%s```\n</details>\n",
			e.Code, e.Meaning, e.Why, e.Diff, out)
	}
	if !t.Failed() {
		keepFresh(t, "../docs/checks.md", "<!-- The rest is written by: go test ./golden -run TestExplanations -update -->\n", page.String())
	}
}

// keepFresh requires that a file holds want after the marker. With -update it makes that so.
func keepFresh(t *testing.T, name, marker, want string) {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	head, got, found := strings.Cut(string(data), marker)
	switch {
	case !found:
		t.Errorf("%s lacks the line %q", name, marker)
	case got == want:
	case !*update:
		t.Errorf("%s is stale: run go test ./golden -run TestExplanations -update", name)
	default:
		if err := os.WriteFile(name, []byte(head+marker+want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
