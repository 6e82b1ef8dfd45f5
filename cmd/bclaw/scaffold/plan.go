package scaffold

import (
	"strings"

	"bclaw/compiler/plan"
)

// Plan is what a first plan says.
type Plan struct {
	Project  Project
	Protocol *Protocol
	Harness  plan.Harness
	// Import is the protocol's file, if it was ejected.
	Import string
	CUE    bool
}

// These stand where nothing was found. No such program exists, so run refuses to start, and names them.
const (
	NoTests = "YOUR-TEST-COMMAND"
	NoAgent = "YOUR-AGENT-COMMAND"
)

// Name is that of the plan's file.
func (p Plan) Name() string {
	if p.CUE {
		return "plan.cue"
	}
	return "plan.hcl"
}

// File returns the plan as text.
func (p Plan) File() File {
	w := &writer{cue: p.CUE}
	w.comment("Start it with: bclaw run " + p.Name() + ` --goal "what to achieve"`)
	w.blank()
	if p.Import != "" {
		w.set("imports", w.list(p.Import))
		w.blank()
	}
	agent := string(p.Harness)
	w.block("agent", agent, func() {
		if w.text("harness", agent); p.Harness == plan.HarnessCommand {
			w.comment("TODO: a program that reads its brief on stdin, and works in its folder.")
			w.comment("Or drop argv, and name an agent CLI as the harness: 'bclaw doctor' lists them.")
			w.set("argv", w.list(NoAgent))
		}
	})
	for _, name := range p.Protocol.Commands {
		w.blank()
		w.comment("bclaw runs this itself, on exactly the tree that an agent left.")
		w.block("command", name, func() { p.command(w) })
	}
	w.blank()
	w.block("loop", "main", func() {
		w.comment(p.Protocol.Description)
		w.text("protocol", p.Protocol.Name)
		for _, role := range p.Protocol.Roles {
			w.line("slot", role, "agent", agent)
		}
		p.workspace(w)
	})
	return File{p.Name(), w.String()}
}

func (p Plan) command(w *writer) {
	tests := p.Project.Tests
	if tests.Argv == nil {
		w.comment("TODO: the program that runs the tests, and each of its arguments.")
		tests.Argv = []string{NoTests}
	}
	w.set("argv", w.list(tests.Argv...))
	if tests.Env != nil {
		w.set("env", w.dictionary(tests.Env))
	}
	w.blank()
	if tests.Report != "" {
		w.comment("No test may vanish or be skipped. Files in protect may be added, but not changed.")
		w.text("report", string(tests.Report))
		w.text("report_file", tests.ReportFile)
	} else {
		w.comment("With no report, files in protect may be neither changed nor added.")
	}
	w.comment(p.Project.Remark)
	w.set("protect", w.list(tests.Protect...))
}

func (p Plan) workspace(w *writer) {
	space := p.Project.Workspace
	if space.Dir == "." {
		space.Dir = ""
	}
	if space.Dir == "" && space.Copy == nil && space.Setup == nil {
		return
	}
	w.blank()
	w.comment("Agents and tests work in fresh worktrees, which start with the committed files alone.")
	w.block("workspace", "", func() {
		w.text("dir", space.Dir)
		if space.Copy != nil {
			w.set("copy", w.list(space.Copy...))
		}
		if space.Setup != nil {
			var commands []string
			for _, argv := range space.Setup {
				commands = append(commands, w.list(argv...))
			}
			w.set("setup", "["+strings.Join(commands, ", ")+"]")
		}
		if space.SetupInputs != nil {
			w.set("setup_inputs", w.list(space.SetupInputs...))
		}
	})
}
