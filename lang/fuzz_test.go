package lang

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"cuelang.org/go/cue/literal"
)

const hclSample = `variable "v" { type = list(string) }
variable "n" { default = 3 }
locals { a = [for x in var.v : upper(x)] }
protocol "p" {
  stop_when = "tree_changed() || command_red(\"t\")"
  cycle "c" {
    max_iterations = 1 + var.n
    exit_when      = !(approved("a") && reviewer_green("r", 2))
    phase "a" { run = local.a }
  }
}
agent "a" { env = { A = "é${var.v[0]}%{if true}x%{endif}" } }
`

const cueSample = `import "strings"
#Agent: {harness: *"claude" | "codex", model?: string, args: [...string], env: _}
_goal: string @tag(goal)
_n: *3 | int @tag(n,type=int)
let green = #"command_green("t")"#
agent: {for i, name in ["a", "é"] {(name): #Agent & {model: strings.ToUpper("m\(i)"), env: A: 1.5}}}
command: [Name=string]: argv: ["make", Name]
command: t: {protect: null, if _n > 2 {timeout: "1h"}}
protocol: p: steps: [{cycle: "c", max_iterations: _n, exit_when: """
	\(green) && tree_changed()
	""", steps: [{phase: "v", run: ["t"]}]}]
loop: l: {protocol: "p", goal: _goal, slot: r: [{agent: "a"}], budget: turns: 9}
`

// loadAnything holds what must be true of any input. Unless a variable is unset, whatever
// is unknown or dropped needs an error to go with it, or a stand-in would be compiled.
func loadAnything(t *testing.T, e *Evaluator, name, text string) {
	t.Helper()
	if strings.Contains(text, "file") || strings.Contains(text, "imports") || !utf8.ValidString(text) {
		t.Skip("it would read files, or be refused before it is parsed")
	}
	program, faults := e.Load(NewSource(name, []byte(text)), map[string]string{"n": "4"})
	for _, fault := range faults.Sorted() {
		before, marked, after := fault.Range.Excerpt()
		if line := before + marked + after; strings.Contains(line, "\n") || fault.Range.Position().Line < 1 {
			t.Errorf("%s: bad excerpt %q", fault.Message, line)
		}
		if strings.Contains(fault.Message, "broke down") {
			t.Error(fault.Message)
		}
	}
	unset := slices.ContainsFunc(program.Symbols, func(s *Symbol) bool { return s.Unset })
	if !faults.HasErrors() && !unset && inDoubt(program.Top) {
		t.Error("a part is in doubt, and no fault says why")
	}
}

func inDoubt(b *Block) bool {
	return b.Partial || b.Faulty || b.HasUnknown() || slices.ContainsFunc(b.Blocks, inDoubt)
}

func fuzz(f *testing.F, check func(t *testing.T, e *Evaluator, text string), seeds ...string) {
	var e Evaluator
	f.Cleanup(e.Close)
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { check(t, &e, text) })
}

func FuzzHCL(f *testing.F) {
	fuzz(f, func(t *testing.T, e *Evaluator, text string) { loadAnything(t, e, "plan.hcl", text) },
		hclSample, `agent "a" { harness = "claude" }`, `locals { a = true ? "${local.b}" : 1e3 }`)
}

func FuzzCUE(f *testing.F) {
	fuzz(f, func(t *testing.T, e *Evaluator, text string) { loadAnything(t, e, "plan.cue", text) },
		cueSample, strings.Replace(cueSample, "string @tag(goal)", `"g"`, 1), `agent: a: harness: "claude"`,
		`_a: {b: _a}, agent: a: _a | *{x: 1}`, `protocol: p: steps: [{phase: "a", run: [1, _|_]}, ...]`)
}

func FuzzCondition(f *testing.F) {
	fuzz(f, func(t *testing.T, e *Evaluator, text string) {
		loadAnything(t, e, "plan.hcl", `protocol "p" { stop_when = `+text+"\n}")
		loadAnything(t, e, "plan.cue", "protocol: p: stop_when: "+literal.String.WithOptionalTabIndent(1).Quote(text))
	}, `command_green("é") && (reviewer_green("r", 2) || !tree_changed())`, "approved(\"a\") ||\n critic_signal()",
		`min_artifacts_by_type("t", "3", "loop")`, `"tree_changed()"`)
}
