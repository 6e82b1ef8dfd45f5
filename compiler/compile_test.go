package compiler

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// everything uses each attribute of the language that a plan holds, and every predicate.
const everything = `
agent "a" {
  harness  = "command"
  argv     = ["agent"]
  model    = "m"
  args     = ["-v"]
  env      = { A = "1" }
  writable = ["/cache"]
  sandbox  = false
}
command "unit" {
  argv        = ["make"]
  timeout     = "1m"
  report      = "junit"
  report_file = "out.xml"
  min_tests   = 2
  protect     = ["tests/**"]
}
memory "adr" { paths = ["adr/*.md"] }
policy "own" {
  extends = "gate-policy-v1"
  max_age = "1h"
  grant "gate:approved" {
    channel     = "operator_input"
    producer    = "operator"
    attestation = "approval"
    issuer      = "bclaw:operator"
    subject     = ["tree"]
  }
}
protocol "inner" {
  stop_when = phase_reached("show")
  phase "show" { emit = "diff" }
}
protocol "p" {
  description = "d"
  unverified  = "why"
  complete_when = command_green("tests")
  each "todo" {
    items = ["one"]
    cycle "build" {
      max_iterations = 3
      exit_when      = command_green("tests") && reviewer_green("judge", 1) || no_new_artifacts("note")
      on_exhausted   = "continue"
      stall_after    = 1
      phase "edit" {
        role            = "coder"
        prompt          = "Edit."
        writes          = true
        edits_protected = true
        context         = ["adr"]
        produces        = "note"
        addresses       = "verdict"
        advance_when    = "any"
        attempts        = 2
        timeout         = "5m"
        effects         = "fenced"
        gate            = min_artifacts_by_type("note", 2, "loop") || critic_signal("edit")
      }
      phase "test" { run = ["tests"] }
      phase "review" {
        when     = !command_red("tests") && tree_changed()
        role     = "judge"
        produces = "verdict"
      }
    }
  }
  use "end" { protocol = "inner" }
  phase "sign" { ask = "Ship?" }
}
loop "main" {
  protocol      = "p"
  goal          = "g"
  policy        = "own"
  shadow_policy = "gate-policy-v1"
  commands      = { tests = ["unit"] }
  complete_when = approved("sign") && command_green("tests") && artifact_produced("diff", "end.show") && min_iterations("todo", 1)
  slot "coder" {
    agent  = "a"
    prompt = "You."
    scope  = ["src/**"]
  }
  slot "judge" { agent = "a" }
  override "build" { max_iterations = 4 }
  budget {
    turns    = 9
    wall     = "1h"
    tokens   = 100
    cost_usd = 1.5
  }
  workspace {
    from         = "main"
    diff_base    = "v1"
    dir          = "src"
    copy         = [".env"]
    setup        = [["make", "deps"]]
    setup_inputs = ["go.mod"]
  }
}
`

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func planFile(t testing.TB, text string) string {
	return write(t, filepath.Join(t.TempDir(), "plan.hcl"), text)
}

func summary(faults lang.Diagnostics) string {
	var lines []string
	for _, d := range faults {
		lines = append(lines, fmt.Sprintf("%d: %s: %s", d.Range.Position().Line, d.Code, d.Message))
	}
	return strings.Join(lines, "\n")
}

func mustCompile(t *testing.T, path string) *Compiled {
	t.Helper()
	compiled, faults := Compile(path, Options{})
	if len(faults) > 0 {
		t.Fatal(summary(faults))
	}
	return compiled
}

// replacements yields everything with each of its values, and each part of one, replaced in turn.
func replacements(with string, yield func(old, text string)) {
	for _, pattern := range []string{`(?m)^ +\w+ += (.*)$`, `[\[(] ?("[^"]*")`, `, ("[^"]*"|\d)`, `\{ \w+ = (.*) \}`} {
		for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatchIndex(everything, -1) {
			yield(everything[m[0]:m[1]], everything[:m[2]]+with+everything[m[3]:])
		}
	}
}

func TestUnsetVariableIsFineAnywhere(t *testing.T) {
	replacements("var.v", func(old, text string) {
		path := planFile(t, text+`variable "v" {}`)
		if faults := Check([]string{path}, nil, nil); slices.ContainsFunc(faults, func(d *lang.Diagnostic) bool { return d.Code != lang.UnprovedProtocol }) {
			t.Errorf("in %s:\n%s", old, summary(faults))
		}
		if compiled, _ := Compile(path, Options{}); compiled != nil {
			t.Errorf("in %s: it compiled", old)
		}
	})
}

func TestOneFaultGivesOneDiagnostic(t *testing.T) {
	for _, faulty := range []string{"var.absent", "[[[1]]]"} {
		replacements(faulty, func(old, text string) {
			if faults := Check([]string{planFile(t, text)}, nil, nil); len(faults.Errors()) != 1 {
				t.Errorf("%s in %s:\n%s", faulty, old, summary(faults))
			}
		})
	}
	for _, m := range regexp.MustCompile(`(?m)^ *(\w{4,}) `).FindAllStringSubmatchIndex(everything, -1) {
		text := everything[:m[3]] + "x" + everything[m[3]:]
		if faults := Check([]string{planFile(t, text)}, nil, nil); len(faults) != 1 || faults[0].Code != lang.UnknownField {
			t.Errorf("misspelt %s:\n%s", everything[m[2]:m[3]], summary(faults))
		}
	}
}

func TestBuiltinsAreClean(t *testing.T) {
	for kind, lib := range builtins() {
		for name, load := range lib {
			if b := load(); b.Spec.Kind != kind || b.Name() != name {
				t.Errorf("%s.hcl declares %s", name, b.Title())
			}
		}
	}
	paths, err := filepath.Glob("../p*s/*.hcl")
	if err != nil || len(paths) < 2 {
		t.Fatalf("found %v: %v", paths, err)
	}
	if faults := Check(paths, nil, nil); len(faults) > 0 {
		t.Error(summary(faults))
	}
}

// The schema cannot import package plan, so this holds the two together.
func TestSchemaAllowsAllIssuedEvidence(t *testing.T) {
	var c checker
	c.file = (&lang.Source{}).Whole()
	if !c.checkPolicy(plan.Policy{Name: "all", Grants: plan.Issued()}, nil) {
		t.Error(summary(c.faults))
	}
}

func TestSources(t *testing.T) {
	dir := lang.RealPath(t.TempDir())
	want := []string{
		write(t, filepath.Join(dir, "goal.md"), "g"),
		write(t, filepath.Join(dir, "lib", "agent.hcl"), `agent "a" { harness = trimspace(templatefile("harness", {})) }`),
		write(t, filepath.Join(dir, "lib", "harness"), "claude\n"),
		write(t, filepath.Join(dir, "plan.hcl"), `imports = ["lib"]
loop "l" {
  protocol = "review-only"
  goal     = file("goal.md")
  slot "reviewer" { agent = "a" }
}`),
	}
	t.Chdir(filepath.Join(dir, "lib"))
	if got := mustCompile(t, "../plan.hcl").Sources; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLimits(t *testing.T) {
	chain := func(levels int, uses ...string) string {
		var b strings.Builder
		b.WriteString("protocol \"p0\" {\n phase \"a\" { emit = \"goal\" }\n}\n")
		for i := 1; i <= levels; i++ {
			fmt.Fprintf(&b, "protocol \"p%d\" {\n", i)
			for _, name := range uses {
				fmt.Fprintf(&b, " use %q { protocol = \"p%d\" }\n", name, i-1)
			}
			b.WriteString("}\n")
		}
		return b.String()
	}
	flat := func(steps int) string {
		var b strings.Builder
		for i := range steps {
			fmt.Fprintf(&b, " phase \"s%d\" { emit = \"goal\" }\n", i)
		}
		return "protocol \"p\" {\n" + b.String() + "}\n"
	}
	each := func(items int) string {
		return fmt.Sprintf("protocol \"p\" {\n each \"e\" {\n items = range(%d)\n phase \"a\" { emit = \"goal\" }\n }\n}\n", items)
	}
	padded := func(size int) string { return flat(1) + strings.Repeat(" ", size-len(flat(1))) }
	wordy := func(text string) string {
		return strings.Replace(text, `emit = "goal"`, `ask = "`+strings.Repeat("a", 1<<16)+`"`, 1)
	}
	for name, texts := range map[string][2]string{
		"steps":     {flat(maxSteps), flat(maxSteps + 1)},
		"doubling":  {chain(11, "x", "y"), chain(100, "x", "y")},
		"use depth": {chain(lang.MaxNesting-1, "x"), chain(1000, "x")},
		"text":      {wordy(chain(7, "x", "y")), wordy(chain(9, "x", "y"))},
		"items":     {each(1000), each(1001)},
		"file":      {padded(lang.MaxFileSize), padded(lang.MaxFileSize + 1)},
	} {
		if faults := Check([]string{planFile(t, texts[0])}, nil, nil); len(faults) > 0 {
			t.Errorf("%s, within the limit:\n%s", name, summary(faults))
		}
		if faults := Check([]string{planFile(t, texts[1])}, nil, nil); len(faults) != 1 || faults[0].Code != lang.LimitExceeded {
			t.Errorf("%s, past the limit:\n%s", name, summary(faults))
		}
	}
}
