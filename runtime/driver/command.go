package driver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/worker"
)

// checks is the driver's part that runs commands, at a site that no agent ever sees.
type checks struct{ commandSite string }

// runCommand runs every command behind a name, so that one brief can tell of all that is wrong.
func (d *driver) runCommand(effect engine.RunCommand) (engine.Input, error) {
	l := d.Loop
	d.commandSite = cmp.Or(d.commandSite, worker.CommandSite+authority.NewSite())
	ended := engine.CommandEnded{Workspace: plan.Sum([]byte(l.Turns.Instance + "/" + l.Loop + "/" + d.commandSite))}
	at := l.Tree
	var report strings.Builder
	for i, name := range l.Plan.Bindings[effect.Name] {
		checked, err := d.check(worker.Check{
			Place: d.place(), Site: d.commandSite, Name: name, Command: l.Plan.Commands[name], Owner: commandsOwner(l.Plan),
			Tree: at, Writes: effect.Writes, Message: d.message("the command " + name),
			Baseline: l.Baseline, Sources: l.Sources, Base: l.DiffBase,
			Log: l.RunName(i),
		})
		if setup, ok := errors.AsType[*worker.SetupError](err); ok {
			return engine.Halt{Status: engine.Paused, Reason: engine.SetupFailed, Detail: setup.Detail}, nil
		} else if err != nil {
			return nil, err
		}
		ended.Runs = append(ended.Runs, checked.Run)
		describe(&report, l.Plan.Commands[name], checked)
		if effect.Writes && checked.Run.Outcome != evidence.Green {
			break
		} else if effect.Writes {
			at = checked.Tree
		}
	}
	if at != l.Tree {
		ended.Tree = &at
	}
	var err error
	ended.Report, err = l.PutBody([]byte(report.String()))
	return ended, err
}

// check runs one command. What ran on a baseline is stored, so that it is learnt once and never changes.
func (d *driver) check(check worker.Check) (checked worker.Checked, err error) {
	baseline := d.Loop.BaselineCell(check.Name, check.Baseline.Tree)
	if check.Tests, err = baseline.Read(); err != nil {
		return checked, err
	}
	if checked, err = d.Launcher.Check(d.ctx, check); err == nil && checked.Tests != nil {
		_, err = baseline.Publish(checked.Tests)
	}
	return checked, err
}

func commandsOwner(p *plan.Plan) plan.Program {
	owner := plan.Program{Sandbox: true}
	for _, name := range slices.Sorted(maps.Keys(p.Commands)) {
		owner.Sandbox = owner.Sandbox && p.Commands[name].Sandbox
		owner.Writable = append(owner.Writable, p.Commands[name].Writable...)
	}
	return owner
}

func describe(report *strings.Builder, command plan.Command, checked worker.Checked) {
	fmt.Fprintf(report, "%s %s: %s\n", checked.Run.Command, plan.Canonical(command.Argv), checked.Run.Outcome)
	for _, cause := range checked.Run.Causes {
		fmt.Fprintf(report, "- %s\n", cause)
	}
	if checked.Output != "" {
		fmt.Fprintf(report, "\n%s\n\n", checked.Output)
	}
}
