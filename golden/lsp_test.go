package golden

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

const (
	soundAgent = "agent \"a\" { harness = \"claude\" }\n"
	soundLoop  = "loop \"l\" {\n  protocol = \"research\"\n  slot \"researcher\" { agent = \"a\" }\n}\n"
)

func TestLSPLifeCycle(t *testing.T) {
	dependOnSources(t)
	e := startServer(t, nil)
	refused := func(method string, params object, code int64) {
		t.Helper()
		if err, ok := errors.AsType[*jsonrpc2.Error](e.try(method, params, nil)); !ok || err.Code != code {
			t.Errorf("%s: got %v, want the code %d", method, err, code)
		}
	}
	refused("textDocument/hover", object{}, -32002)
	e.call("initialize", object{}, nil)
	refused("textDocument/rename", object{}, jsonrpc2.CodeMethodNotFound)
	refused("textDocument/hover", object{"position": "here"}, jsonrpc2.CodeInvalidParams)
	e.notify("$/cancelRequest", object{"id": 1})
	e.call("shutdown", nil, nil)
	refused("textDocument/hover", object{}, jsonrpc2.CodeInvalidRequest)
	e.notify("exit", nil)
	<-e.conn.DisconnectNotify()
	must(t, e.server.Wait())

	e = startEditor(t, nil)
	e.notify("exit", nil)
	<-e.conn.DisconnectNotify()
	if _ = e.server.Wait(); e.server.ProcessState.ExitCode() != 1 {
		t.Errorf("an exit with no shutdown gave %v", e.server.ProcessState)
	}
}

func TestLSPAnswersAClientThatDoesNotWait(t *testing.T) {
	dependOnSources(t)
	var in strings.Builder
	for _, body := range []string{
		`{"id": 1, "method": "initialize"}`,
		`{"cut": ` + strings.Repeat(" ", 10000),
		`{"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "untitled:1", "languageId": "hcl", "version": 1, "text": "agent {"}}}`,
		`{"method": "textDocument/didChange", "params": {"textDocument": {"uri": "untitled:1", "version": 2}, "contentChanges": [{"text": "agnet \"a\" {}"}]}}`,
		`{"method": "exit"}`,
	} {
		fmt.Fprintf(&in, "content-length: %d\r\n\r\n%s", len(body), body)
	}
	server := exec.Command(filepath.Join(binDir, "bclaw"), "lsp")
	server.Dir, server.Stdin = t.TempDir(), strings.NewReader(in.String())
	out, _ := server.CombinedOutput()
	for _, want := range []string{`"code":-32700`, `"code":"syntax"`, `"code":"unknown-field"`} {
		if !strings.Contains(string(out), want) {
			t.Errorf("there is no %s in %s", want, out)
		}
	}
}

func TestLSPSeesAnUnrelatedPlanComeToImportAnOpenFile(t *testing.T) {
	dependOnSources(t)
	const other = "imports = [\"lib\"]\n" + soundAgent
	for way, act := range map[string]func(*editor){
		"it is edited":           func(e *editor) { e.save("plan.hcl", strings.Replace(other, `"lib"`, `"loop.hcl"`, 1)) },
		"its import is":          func(e *editor) { e.save("lib/a.hcl", "imports = [\"../loop.hcl\"]\n") },
		"its folder gets a file": func(e *editor) { e.save("lib/b.hcl", "imports = [\"../loop.hcl\"]\n") },
		"or an unsaved one":      func(e *editor) { e.open("lib/b.hcl", "imports = [\"../loop.hcl\"]\n") },
	} {
		t.Run(way, func(t *testing.T) {
			e := startEditor(t, map[string]string{"plan.hcl": other, "lib/a.hcl": "", "loop.hcl": soundLoop})
			e.open("loop.hcl", soundLoop)
			e.shows("loop.hcl", soundLoop, `unknown-reference "a"`)
			act(e)
			e.notify("workspace/didChangeWatchedFiles", object{})
			e.shows("loop.hcl", soundLoop)
		})
	}
}

func TestLSPPositions(t *testing.T) {
	dependOnSources(t)
	e := startEditor(t, nil)
	for name, text := range map[string]string{
		"a b#?%41é.hcl":       `agent "😀é" { harness = "claud" }`,
		"marked.hcl":          "\ufeffagent \"😀\" { harness = \"claud\" }\r\n",
		"crlf.hcl":            "\ufeff# 😀\r\n\r\nagent \"😀\" { harness = \"claud\" }\r\n",
		"cr.hcl":              "# a\r\ragent \"😀\" { harness = \"claud\" }\r",
		"plan.cue":            "// 😀\r\nagent: \"😀\": harness: \"claud\"\r\n",
		"untitled:Untitled-1": `agent "a" { harness = "claud" }`,
		"file://localhost" + strings.TrimPrefix(e.uri("%.hcl"), "file://"): `agent "a" { harness = "claud" }`,
	} {
		e.open(name, text)
		found := e.diagnostics(name)
		if e.shows(name, text, `invalid-value "claud"`); len(found) == 1 {
			e.change(name, object{"range": found[0].Range, "text": `"codex"`})
			e.shows(name, text)
		}
	}
}

func TestLSPJudgesAFragmentAsPartOfItsPlan(t *testing.T) {
	dependOnSources(t)
	// The arithmetic moves the load to the evaluator's process, which must get the unsaved text too.
	for _, costly := range []string{"", "locals { n = 1 + 1 }\n"} {
		for _, repository := range []bool{false, true} {
			plan := "imports = [\"lib\"]\n" + soundAgent + costly
			e := startEditor(t, map[string]string{"plan.hcl": plan, "lib/loop.hcl": soundLoop, "lib/p.md": "Fine."})
			if repository {
				must(t, exec.Command("git", "init", "--quiet", e.dir).Run())
			}
			faults := func(name string) (codes string) {
				for _, d := range e.diagnostics(name) {
					if d.Severity == 1 {
						codes += d.Code
					}
				}
				return codes
			}
			expect := func(name, want string) {
				t.Helper()
				if got := faults(name); got != want {
					t.Errorf("%s with %q, repository %v: got %q, want %q", name, costly, repository, got, want)
				}
			}
			e.open("lib/loop.hcl", soundLoop)
			expect("lib/loop.hcl", "")
			e.open("plan.hcl", plan+"agent {")
			expect("plan.hcl", "syntax")
			expect("lib/loop.hcl", "")
			e.open("plan.hcl", strings.Replace(plan, `"a"`, `"b"`, 1))
			expect("lib/loop.hcl", "unknown-reference")
			e.open("lib/new.hcl", soundAgent)
			expect("lib/loop.hcl", "")

			e.change("lib/loop.hcl", object{"text": strings.Replace(soundLoop, "\n", "\ngoal = templatefile(\"p.md\", {})\n", 1)})
			e.open("lib/p.md", "${nothing}")
			expect("lib/p.md", "unknown-reference")
			e.notify("textDocument/didClose", e.about("lib/p.md"))
			expect("lib/p.md", "")
			e.save("lib/p.md", "${nothing}")
			e.notify("workspace/didChangeWatchedFiles", object{})
			expect("lib/p.md", "unknown-reference")

			for _, name := range []string{"plan.hcl", "lib/new.hcl", "lib/loop.hcl"} {
				e.notify("textDocument/didClose", e.about(name))
			}
			expect("lib/p.md", "")
		}
	}
}

func TestLSPAnswersUnderTheNameOfALink(t *testing.T) {
	dependOnSources(t)
	e := startEditor(t, map[string]string{"real/plan.hcl": soundAgent})
	if err := os.Symlink("real", filepath.Join(e.dir, "link")); err != nil {
		t.Skip(err)
	}
	text, _ := e.open("link/plan.hcl", soundLoop)
	e.shows("link/plan.hcl", text, `unknown-reference "a"`)
	e.shows("real/plan.hcl", text)
}

func TestLSPShowsTheRun(t *testing.T) {
	dependOnSources(t)
	e := startEditor(t, nil)
	text, _ := e.open("plan.hcl", "protocol \"p\" {\n phase \"look\" { role = \"r\" }\n phase \"edit\" {\n  role = \"r\"\n  writes = true\n }\n}\n")
	found := e.diagnostics("plan.hcl")
	if len(found) != 1 || found[0].Code != "unverified-success" {
		t.Fatalf("got %+v", found)
	}
	var run []string
	for _, step := range found[0].RelatedInformation {
		if number, _, ok := strings.Cut(step.Message, ":"); ok && step.Location.URI == e.uri("plan.hcl") {
			run = append(run, number+" at "+step.Location.Range.in(text))
		}
	}
	if want := []string{`1. look at phase "look"`, `2. edit at phase "edit"`}; !slices.Equal(run, want) {
		t.Errorf("got %q, want %q", run, want)
	}
}

func TestLSPQuickFixes(t *testing.T) {
	dependOnSources(t)
	for _, c := range []struct{ name, text, wrong, right string }{
		{"a.hcl", `agent "a" { har‸nes = "claude" }`, "harnes", "harness"},
		{"a.hcl", `agent "a" { harness = "clau‸d" }`, "claud", "claude"},
		{"a.hcl", `ag‸net "a" { harness = "claude" }`, "agnet", "agent"},
		{"a.hcl", soundAgent + strings.Replace(soundLoop, `"research"`, `"reser‸ch"`, 1), "reserch", "research"},
		{"a.hcl", "locals { name = \"claude\" }\nagent \"a\" { harness = local.na‸em }", "naem", "name"},
		{"a.hcl", `protocol "p" { stop_when = tree_chan‸gd() }`, "changd", "changed"},
		{"a.cue", `protocol: p: {stop_when: "phase_reached(\"lo‸ko\")", steps: [{phase: "look", role: "r"}]}`, "loko", "look"},
		{"a.cue", `agent: a: har‸nes: "claude"`, "harnes", "harness"},
		// The slip is in the local, so no edit here would mend it.
		{"a.hcl", "locals { name = \"claud\" }\nagent \"a\" { harness = local.na‸me }", "", ""},
	} {
		e := startEditor(t, nil)
		text, at := e.open(c.name, c.text)
		var actions []struct {
			Edit struct{ Changes map[string][]lspEdit }
		}
		e.call("textDocument/codeAction", at, &actions)
		got := text
		for _, action := range actions {
			got = edited(text, action.Edit.Changes[e.uri(c.name)]...)
		}
		if want := strings.Replace(text, c.wrong, c.right, 1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLSPFormats(t *testing.T) {
	dependOnSources(t)
	e := startEditor(t, nil)
	for name, c := range map[string][2]string{
		"a.hcl": {"\ufeffagent   \"😀\" {\r\nharness=\"😀\" # why\r\n}\r\n", "\ufeffagent \"😀\" {\r\n  harness = \"😀\" # why\r\n}\r\n"},
		"a.cue": {"agent: a: {\n\n\nharness:\"😀\"}", "agent: a: {\n\n\tharness: \"😀\"\n}\n"},
		"b.hcl": {"agent   {", "agent   {"},
	} {
		text, at := e.open(name, c[0])
		var edits []lspEdit
		if e.call("textDocument/formatting", at, &edits); edited(text, edits...) != c[1] {
			t.Errorf("%s: got %q, want %q", name, edited(text, edits...), c[1])
		}
	}
}

// longPlan has protocols with nested cycles, and a loop for each.
func longPlan(cue bool) string {
	var text strings.Builder
	for i := 0; strings.Count(text.String(), "\n") < 500; i++ {
		part := "agent \"a#\" { harness = \"claude\" }\ncommand \"t#\" {\n argv = [\"make\", \"test\"]\n protect = [\"tests/**\"]\n}\n" +
			"protocol \"p#\" {\n cycle \"rework\" {\n  max_iterations = 3\n  exit_when = command_green(\"t#\") && reviewer_green(\"reviewer\")\n" +
			"  cycle \"build\" {\n   max_iterations = 5\n   exit_when = command_green(\"t#\") && tree_changed()\n" +
			"   phase \"execute\" {\n    role = \"coder\"\n    writes = true\n    prompt = \"Make the change.\"\n   }\n   phase \"verify\" { run = [\"t#\"] }\n  }\n" +
			"  phase \"review\" {\n   role = \"reviewer\"\n   produces = \"verdict\"\n  }\n }\n}\n" +
			"loop \"l#\" {\n protocol = \"p#\"\n slot \"coder\" { agent = \"a#\" }\n slot \"reviewer\" { agent = \"a#\" }\n}\n"
		if cue {
			part = "agent: a#: harness: \"claude\"\ncommand: t#: {\n argv: [\"make\", \"test\"]\n protect: [\"tests/**\"]\n}\n" +
				"protocol: p#: steps: [\n {cycle: \"rework\"\n  max_iterations: 3\n  exit_when: \"command_green(\\\"t#\\\") && reviewer_green(\\\"reviewer\\\")\"\n" +
				"  steps: [{cycle: \"build\"\n   max_iterations: 5\n   exit_when: \"command_green(\\\"t#\\\") && tree_changed()\"\n" +
				"   steps: [{phase: \"execute\"\n    role: \"coder\"\n    writes: true\n    prompt: \"Make the change.\"\n   },\n   {phase: \"verify\", run: [\"t#\"]},\n  ]},\n" +
				"  {phase: \"review\"\n   role: \"reviewer\"\n   produces: \"verdict\"\n  },\n ]},\n]\n" +
				"loop: l#: {\n protocol: \"p#\"\n slot: coder: agent: \"a#\"\n slot: reviewer: agent: \"a#\"\n}\n"
		}
		text.WriteString(strings.ReplaceAll(part, "#", fmt.Sprint(i)))
	}
	return text.String()
}

// BenchmarkLSPChange times a change to its diagnostics, through the binary. Every other change brings a fault that takes a run to show.
func BenchmarkLSPChange(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"plain.hcl", longPlan(false)},
		{"computed.hcl", strings.Replace(longPlan(false), "= 3", "= 1 + 2", 1)},
		{"plain.cue", longPlan(true)},
		{"computed.cue", strings.Replace(longPlan(true), ": 3", ": 1 + 2", 1)},
	} {
		b.Run(c.name, func(b *testing.B) {
			e := startEditor(b, nil)
			e.open(c.name, c.text)
			e.shows(c.name, c.text)
			texts := []string{strings.Replace(c.text, "&& reviewer_green", "&& command_red(\"t0\") && reviewer_green", 1), c.text}
			if strings.HasSuffix(c.name, ".cue") {
				texts[0] = strings.Replace(texts[0], `red("t0")`, `red(\"t0\")`, 1)
			}
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				start := time.Now()
				e.change(c.name, object{"text": texts[i%2]})
				if p := <-e.published; p.Version != e.version || len(p.Diagnostics) != 1-i%2 {
					b.Fatalf("after change %d: %+v", e.version, p)
				}
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
		})
	}
}
