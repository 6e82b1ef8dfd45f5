package brief

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bclaw/compiler/plan"
)

func (c *composer) task() string {
	var where strings.Builder
	fmt.Fprintf(&where, "You are %s, in the phase %q", c.slot.ID, c.Current().Name)
	for _, round := range c.Rounds() {
		if cycle := round.Step.Cycle; cycle != nil {
			fmt.Fprintf(&where, ", iteration %d of at most %d in %q", round.Iteration, cycle.MaxIterations, round.Step.Name)
		}
	}
	if lanes := len(c.Visit.Seats); lanes > 1 {
		fmt.Fprintf(&where, ". %d agents take this turn at once, each in a worktree of its own", lanes)
	}
	parts := []string{where.String() + ".", strings.TrimSpace(c.phase.Work.Prompt), strings.TrimSpace(c.slot.Prompt)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func (c *composer) rules() string {
	var out strings.Builder
	rule := func(format string, names ...string) {
		quoted := make([]string, len(names))
		for i, name := range names {
			quoted[i] = "`" + name + "`"
		}
		out.WriteString("- " + strings.Replace(format, "%s", strings.Join(quoted, ", "), 1) + "\n")
	}
	if c.phase.Writes {
		rule("Edit the files in your worktree. All that git does not ignore is committed for you when you finish, so leave no scratch files; $TMPDIR is for those.")
	} else {
		rule("This turn only reads. Any change that you make to the files is dropped.")
	}
	if !c.phase.Writes && c.phase.Produces == plan.TypeVerdict {
		rule("Your verdict is void if you change a tracked file.")
	}
	if c.phase.Writes && len(c.slot.Scope) > 0 {
		rule("Change only paths that match %s. A change anywhere else voids the whole turn.", c.slot.Scope...)
	}
	// These get no shell for a turn that only reads.
	shellless := slices.Contains([]plan.Harness{plan.HarnessClaude, plan.HarnessGemini, plan.HarnessOpenCode}, c.Plan.Agents[c.slot.Agent].Harness)
	if c.Tree.Commit != c.DiffBase && (c.phase.Writes || !shellless) {
		rule("%s shows the whole change so far.", "git diff "+string(c.DiffBase))
	}
	if gate := c.phase.Gate; gate != nil {
		rule("The loop goes past this phase only when %s.", gate.String())
	}
	for _, round := range c.Rounds() {
		if cycle := round.Step.Cycle; cycle != nil {
			rule("The cycle `"+round.Step.Name+"` ends when %s.", cycle.ExitWhen.String())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Plan.Commands)) {
		command := c.Plan.Commands[name]
		rule("bclaw runs the command `"+name+"` itself, on a clean copy of the tree: %s.", string(plan.Canonical(command.Argv)))
		if !c.phase.Writes || c.phase.Work.EditsProtected {
			continue
		}
		if len(command.Protect) > 0 && command.Report == "" {
			rule("It is refused while a path that matches %s is changed, added or deleted.", command.Protect...)
		} else if len(command.Protect) > 0 {
			rule("It is refused while an existing path that matches %s is changed or deleted. You may add new ones.", command.Protect...)
		}
		if command.Report != "" {
			rule("It is refused if a test that ran before is gone or skipped.")
		}
	}
	if c.phase.Writes && !c.phase.Work.EditsProtected && len(c.Plan.Commands) > 0 {
		rule("Do not change the script or the runner's file (Makefile, package.json scripts) behind a command.")
	}
	if c.phase.Writes && len(c.Plan.Commands) > 0 && len(c.Opening.Sources) > 0 {
		rule("Do not change the loop's plan: %s.", c.Opening.Sources...)
	}
	return out.String()
}

func (c *composer) answerFormat() string {
	var out strings.Builder
	if c.Plan.Agents[c.slot.Agent].Harness == plan.HarnessExternal {
		out.WriteString("Hand in one JSON object, with the fence that came with this turn.\n\n")
	} else {
		out.WriteString("End your final message with one JSON object, and nothing after it. (A program may write it to the file $BCLAW_RESULT instead.)\n\n")
	}
	switch produces := c.phase.Produces; produces {
	case "":
		out.WriteString(`    {"summary": "what you did, and what is left"}` + "\n\n")
	case plan.TypeVerdict:
		out.WriteString(`    {"verdict": "accepted" or "changes_requested", "summary": "your findings in full"}` + "\n\n")
	default:
		cites := ""
		if addresses := c.phase.Work.Addresses; addresses != "" {
			cites = fmt.Sprintf(`, "addresses": ["the id of each %s that it answers"]`, addresses)
		}
		fmt.Fprintf(&out, `    {"artifacts": [{"body": "one %s, in full"%s}], "summary": "one line"}`+"\n\n", produces, cites)
		out.WriteString("Only what is in an artifact counts. An empty list means that you have none.\n")
	}
	if c.listensForSignal() {
		out.WriteString(`To set the signal, add "signal": true.` + "\n")
	}
	out.WriteString(`If you cannot go on without a person, answer {"status": "blocked", "question": "…"}.` + "\n")
	out.WriteString(`If you tried and could not do it, answer {"status": "failed", "summary": "why"}.`)
	return out.String()
}

func (c *composer) listensForSignal() bool {
	return c.Names(plan.Test{Is: plan.CriticSignal}) || c.Names(plan.Test{Is: plan.CriticSignal, Step: c.Current().Name})
}
