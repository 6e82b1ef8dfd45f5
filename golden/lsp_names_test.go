package golden

import (
	"slices"
	"strings"
	"testing"
)

const (
	namedHCL = `imports = ["lib.hcl"]
variable "suite" { description = "What to test." }
locals { cap = 3 }
protocol "mine" {
  description = "My own."
  cycle "build" {
    max_iterations = 3
    exit_when = command_green("tests")
    phase "edit" { role = "coder" }
    phase "verify" { run = ["tests"] }
  }
  phase "sign" { ask = "Ship?" }
  use "study" { protocol = "research" }
  STEP
}
`
	namedCUE = `imports: ["lib.hcl"]
protocol: mine: steps: [
	{phase: "edit", role: "coder"},
	{phase: "verify", run: ["tests"]},
	STEP
]
`
	namedLibrary = "agent \"helper\" { harness = \"codex\" }\ncommand \"tests\" { argv = [\"make\", \"test\"] }\n"
)

// named puts a line among the steps of a protocol if it starts with a space, and else after it.
func named(line string) (name, text string) {
	name, text = "plan.hcl", namedHCL
	if rest, isCUE := strings.CutPrefix(line, "CUE"); isCUE {
		name, text, line = "plan.cue", namedCUE, rest
	}
	if strings.HasPrefix(line, " ") {
		return name, strings.Replace(text, "STEP", line, 1)
	}
	return name, strings.Replace(text, "STEP", "", 1) + line
}

func TestLSPCompletion(t *testing.T) {
	dependOnSources(t)
	e := startEditor(t, map[string]string{"lib.hcl": namedLibrary})
	// Choosing the item gives the text, and none of the absent ones is offered.
	for _, c := range []struct{ typed, item, gives, absent string }{
		{"lo‸", "loop", "loop \"$1\" {\n\t$0\n}", "phase"},
		{"agent \"x\" {\n  model = \"m\"\n  har‸\n", "harness", "  harness = \n", "model"},
		{"agent \"x\" { har‸nes = \"claude\" }", "harness", `{ harness = "claude" }`, "loop"},
		{"agent \"x\" { harness = ‸ }", "codex", `harness = "codex" }`, "abs"},
		{"agent \"x\" { harness = \"co‸ }", "codex", `harness = "codex" }`, "abs"},
		{"agent \"😀\" { harness = \"c‸l\" }", "codex", `harness = "codex" }`, "abs"},
		{"agent \"x\" { sandbox = ‸", "false", `sandbox = false`, "claude"},
		{"policy \"x\" { grant \"‸", "gate:approved", `grant "gate:approved"`, "coder"},
		{"loop \"x\" {\n  protocol = \"‸", "mine", `protocol = "mine"`, "helper"},
		{"loop \"x\" {\n  protocol = \"‸\"\n}", "debug", `protocol = "debug"`, "helper"},
		{"loop \"x\" {\n  protocol = \"debug\"\n  slot \"‸\n}", "fixer", `slot "fixer"`, "coder"},
		{"loop \"x\" {\n  slot ‸\n  protocol = \"mine\"\n}", "researcher", `slot "researcher"`, "fixer"},
		{"loop \"x\" {\n  protocol = \"mine\"\n  override \"‸\" {}\n}", "study.inquiry", `override "study.inquiry" {}`, "study"},
		{"loop \"x\" {\n  slot \"s\" { agent = \"‸ }\n}", "helper", `agent = "helper" }`, "tests"},
		{"loop \"x\" {\n  protocol = \"debug\"\n  commands = { ‸ }\n}", "tests", `{ "tests" }`, "helper"},
		{"loop \"x\" {\n  commands = { a = [\"b\", ‸\n}", "tests", `["b", "tests"`, "helper"},
		{"loop \"x\" {\n  goal = <<-EOT\n  a \" } {\n  EOT\n  # {\n  bud‸", "budget", "budget {", "goal"},
		{"loop \"x\" {\n  goal = \"a ${var.‸}\"\n}", "var.suite", `"a ${var.suite}"`, "abs"},
		{"locals {\n  n = lo‸\n}", "local.cap", "n = local.cap", "loop"},
		{"locals {\n  n = up‸\n}", "upper", "n = upper($1)", "loop"},
		{" phase \"p\" { run = ‸ }", "tests", `run = ["tests"] }`, "helper"},
		{" phase \"p\" {\n gate = tree_changed() && (comm‸\n }", "command_red", "(command_red($1)", "abs"},
		{" phase \"p\" {\n gate = approved(\"‸\n }", "sign", `approved("sign"`, "edit"},
		{" phase \"p\" { gate = min_iterations(‸) }", "build", `min_iterations("build")`, "edit"},
		{" phase \"p\" { gate = artifact_produced(\"finding\", \"‸\") }", "edit", `"finding", "edit")`, "build"},
		{" phase \"p\" { gate = no_new_artifacts(‸) }", "finding", `("finding")`, "edit"},
		{" phase \"p\" { gate = \"reviewer_green(\\\"‸\\\")\" }", "coder", `"reviewer_green(\"coder\")"`, "edit"},
		{"# agent \"x\" { ‸", "", "", "harness"},
		{"unknown \"x\" { ‸", "", "", "agent"},
		{"CUElo‸", "loop", "loop: $1: {", "locals"},
		{"CUEagent: x: har‸", "harness", "agent: x: harness: ", "loop"},
		{"CUEagent: x: {model: \"m\", harness: \"‸", "codex", `harness: "codex"`, "abs"},
		{"CUEloop: x: {\n\tprotocol: \"debug\"\n\tslot: ‸\n}", "fixer", `slot: "fixer"`, "coder"},
		{"CUEloop: x: slot: s: [{agent: \"‸\"}]", "helper", `agent: "helper"}`, "tests"},
		{"CUE {‸},", "cycle", `{cycle: "$1", $0},`, "role"},
		{"CUE {phase: \"p\", ro‸},", "role", `"p", role: }`, "cycle"},
		{"CUE {cycle: \"c\", steps: [{phase: \"p\", emit: ‸}]},", "diff", `emit: "diff"}`, "block"},
		{"CUE {phase: \"p\", gate: #\"comm‸\"#},", "command_red", `#"command_red($1)"#`, "tests"},
		{"CUE {phase: \"p\", gate: #\"command_green(\"‸\")\"#},", "tests", `#"command_green("tests")"#`, "edit"},
		{"CUE {phase: \"p\", gate: \"command_green(‸)\"},", "tests", `"command_green(\"tests\")"`, "edit"},
	} {
		name, marked := named(c.typed)
		text, at := e.open(name, marked)
		var list struct {
			Items []struct {
				Label    string
				TextEdit lspEdit
			}
		}
		e.call("textDocument/completion", at, &list)
		var labels []string
		got := ""
		for _, item := range list.Items {
			if labels = append(labels, item.Label); item.Label == c.item {
				got = edited(text, item.TextEdit)
			}
		}
		if !strings.Contains(got, c.gives) || slices.Contains(labels, c.absent) || c.item == "" && labels != nil {
			t.Errorf("%s\noffers %q, and %s gives\n%s", c.typed, labels, c.item, got)
		}
		e.notify("textDocument/didClose", e.about(name))
	}
}

func TestLSPKeepsNamesWhileAnotherLineIsBroken(t *testing.T) {
	dependOnSources(t)
	e := startEditor(t, nil)
	e.open("plan.hcl", soundAgent+soundLoop)
	e.diagnostics("plan.hcl")
	_, at := e.open("plan.hcl", soundAgent+strings.Replace(soundLoop, `"a"`, `"‸"`, 1)+"command = = \n")
	var list struct{ Items []struct{ Label string } }
	if e.call("textDocument/completion", at, &list); len(list.Items) != 1 || list.Items[0].Label != "a" {
		t.Errorf("got %v", list.Items)
	}
}

func TestLSPHoverAndDefinition(t *testing.T) {
	dependOnSources(t)
	e := startEditor(t, map[string]string{"lib.hcl": namedLibrary})
	for _, c := range []struct{ typed, says, file, declared string }{
		{`ag‸ent "x" {}`, "A program that takes turns.", "", ""},
		{`command "x" { time‸out = "1s" }`, "The time allowed for one run.\n\nDefault: 10m", "", ""},
		{`loop "x" { protocol = "mi‸ne" }`, "My own.", "plan.hcl", `protocol "mine"`},
		{`loop "x" { protocol = "de‸bug" }`, `built-in protocol "debug"`, "", ""},
		{"loop \"x\" {\n slot \"s\" { agent = \"hel‸per\" }\n}", "codex", "lib.hcl", `agent "helper"`},
		{"loop \"x\" {\n protocol = \"mine\"\n override \"bu‸ild\" {}\n}", `cycle "build"`, "plan.hcl", `cycle "build"`},
		{"loop \"x\" {\n protocol = \"mine\"\n slot \"co‸der\" {}\n}", `role of phase "edit"`, "plan.hcl", `"coder"`},
		{`loop "x" { goal = "${var.su‸ite}" }`, "What to test.", "plan.hcl", `"suite"`},
		{`loop "x" { goal = upper(local.c‸ap) }`, "local cap", "plan.hcl", "cap"},
		{`loop "x" { goal = file("li‸b.hcl") }`, "", "lib.hcl", ""},
		{` phase "p" { gate = reviewer_gr‸een("coder") }`, "reviewer_green(role[, n])", "", ""},
		{` phase "p" { gate = command_green("te‸sts") }`, "make test", "lib.hcl", `command "tests"`},
		{`CUE {phase: "p", gate: #"phase_reached("ed‸it")"#},`, `phase "edit"`, "plan.cue", `phase: "edit"`},
		{`CUE {phase: "p", wri‸tes: true},`, "Keep the changes", "", ""},
	} {
		name, marked := named(c.typed)
		text, at := e.open(name, marked)
		var hover struct{ Contents struct{ Value string } }
		if e.call("textDocument/hover", at, &hover); !strings.Contains(hover.Contents.Value, c.says) {
			t.Errorf("%s: the hover says %q, want %q", c.typed, hover.Contents.Value, c.says)
		}
		var found []lspLocation
		e.call("textDocument/definition", at, &found)
		if c.file == "lib.hcl" {
			text = namedLibrary
		}
		if c.file == "" && len(found) > 0 || c.file != "" && (len(found) != 1 || found[0].URI != e.uri(c.file) || found[0].Range.in(text) != c.declared) {
			t.Errorf("%s: got %+v, want %s in %s", c.typed, found, c.declared, c.file)
		}
		e.notify("textDocument/didClose", e.about(name))
	}
}

// Any panic is an error reply, and a range outside the text fails in edited.
func TestLSPSurvivesEveryKeystroke(t *testing.T) {
	dependOnSources(t)
	e := startEditor(t, nil)
	for name, whole := range map[string]string{
		"a.hcl": "protocol \"é\" {\r\n phase \"😀\" { gate = \"approved(\\\"a\\\")\" /* c */ }\r\n}\r\nloop \"l\" {\n goal = <<-E\n ${var.a}\n E\n commands = { a = [\"b\"] }\n}",
		"a.cue": "#A: 1\nprotocol: p: steps: [{phase: \"😀\", gate: #\"approved(\"a\")\"#, prompt: \"\"\"\n\t\\(#A)\n\t\"\"\"}]",
	} {
		for i := range whole {
			for _, marked := range []string{whole[:i] + caret, whole[:i] + caret + whole[i:]} {
				text, at := e.open(name, marked)
				var list struct{ Items []struct{ TextEdit lspEdit } }
				e.call("textDocument/completion", at, &list)
				for _, item := range list.Items[:min(1, len(list.Items))] {
					edited(text, item.TextEdit)
				}
				e.call("textDocument/hover", at, nil)
				e.diagnostics(name)
			}
		}
	}
}
