package review

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/patch"
)

func (p *page) gate(outlook func() string) {
	means := ""
	switch p.Awaited.Gate {
	case control.GateForm:
		p.head("%s", outlook())
		p.form()
		means = "lets the generator run under this form. It lets nothing be evaluated or applied"
	case control.GateEvaluation:
		for _, e := range p.Schedule() {
			p.head("%s, %s", e.ID, e.Candidate)
			p.candidate(e.Candidate)
			p.experiment(e)
		}
		means = "runs the adapter on these candidates and on the baseline, as scheduled"
	case control.GateApply:
		p.proposal()
		means = "writes this diff to your checkout, with backups. The held-out test comes after it"
	case control.GateConfirmation:
		for _, e := range p.Schedule() {
			p.head("The held-out test of candidate %d, %s", p.Nominee, e.Candidate)
			p.candidate(e.Candidate)
			p.experiment(e)
		}
		rule := p.Form.Selection
		p.say("  It spends %g of these tasks' alpha budget of %g, whatever comes of it.", rule.Alpha, rule.AlphaBudget)
		means = "runs the one test that can accept the change, whose files are applied"
	case control.GateRollback:
		p.head("A rollback is due: %s. It takes out:", p.Because)
		p.candidate(p.Trials[p.Nominee-1].Digest)
		means = "restores these files from their backups, unless one has been edited since"
	}
	p.head("Campaign %s waits at the %s gate. Your approval %s.", p.ID, p.Awaited.Gate, means)
}

// form lists every member of the frozen form, so that a new one cannot be left out. The tasks' digests follow from their file's.
func (p *page) form() {
	p.head("The whole form:")
	form := *p.Form
	form.Exploration.Tasks, form.HeldOut.Tasks = nil, nil
	p.members("", plan.Canonical(form))
}

func (p *page) members(path string, value jsontext.Value) {
	var members map[string]jsontext.Value
	if tasks, isSet := map[string][]plan.Task{".exploration.tasks": p.Form.Exploration.Tasks, ".held_out.tasks": p.Form.HeldOut.Tasks}[path]; isSet {
		ids := make([]string, len(tasks))
		for i, task := range tasks {
			ids[i] = task.ID
		}
		value = plan.Canonical(ids)
	}
	if value.Kind() != '{' || json.Unmarshal(value, &members) != nil {
		p.indent(path[1:] + " = " + string(value))
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		p.members(path+"."+name, members[name])
	}
}

func (p *page) candidate(digest plan.Digest) {
	candidate, err := p.Candidate(digest)
	if err != nil {
		p.err = err
		return
	}
	p.changes(candidate.Changes, candidate.Capabilities)
}

func (p *page) changes(changes []patch.Change, capabilities campaign.CapabilityChange) {
	for _, change := range changes {
		p.indent(withLineEnds(change.Diff))
	}
	for _, one := range capabilities.Switched() {
		p.say("  capability %s: %v -> %v", one.ID, !one.Enabled, one.Enabled)
	}
}

// withLineEnds spells out the blanks that end an added or a removed line, which a terminal would not show.
func withLineEnds(diff string) string {
	var b strings.Builder
	spell := strings.NewReplacer(" ", `\x20`, "\t", `\t`, "\r", `\r`)
	for line := range strings.Lines(diff) {
		if line[0] == '+' || line[0] == '-' {
			shown := strings.TrimRight(line, " \t\r\n")
			line = shown + spell.Replace(line[len(shown):])
		}
		b.WriteString(line)
	}
	return b.String()
}

func (p *page) experiment(e control.Experiment) {
	most := control.Allowance(p.Form, e.Runs)
	p.say("  Schedule: %s, interleaved by the seed %q: each task of %s, %s, in each arm", terminal.Count(e.Runs, "run"), e.Seed, e.Tasks.Path, terminal.Count(e.Repetitions, "time"))
	p.say("  Adapter: %s, with an allowance of %d tokens and %.6g %s in all", p.Form.Evaluation.Adapter.Path, most.Tokens, most.Cost, p.Form.Ceilings.Currency)
}

func (p *page) proposal() {
	proposal, err := p.Bundle()
	if err != nil {
		p.err = err
		return
	}
	p.head("Proposal %s", proposal.ID)
	p.say("  form %s\n  revision %s\n  baseline %s\n  candidate %s", proposal.Form, proposal.Revision, proposal.Baseline, proposal.Candidate)

	why := proposal.Rationale
	p.head("Evidence (%s): %s", why.Finding.Scope, why.Finding.Reason)
	p.say("  rule: %s %s by at least %g, at p ≤ %g, on at least %s", why.Rule.Direction, why.Rule.Metric, why.Rule.MinGain, why.Finding.Level, terminal.Count(why.Rule.MinPairs, "pair"))
	for _, guard := range why.Rule.Guards {
		p.say("  guard: %s no worse by %g", guard.Metric, guard.Margin)
	}
	p.finding(why.Finding)
	for _, warning := range why.Warnings {
		p.indent("warning: " + warning)
	}

	p.head("Change:")
	p.changes(proposal.Changes, proposal.Capabilities)
	if len(proposal.Capabilities.Switched()) > 0 {
		p.say("  bclaw sets no capability: the held-out test runs with the switch, and you set it if that passes")
	}
	var kept []string
	for _, one := range proposal.Capabilities.After {
		if slices.Contains(proposal.Capabilities.Before, one) {
			kept = append(kept, one.ID+map[bool]string{true: " on", false: " off"}[one.Enabled])
		}
	}
	p.say("  capabilities that stay: %s", strings.Join(kept, ", "))

	p.head("Safety:")
	for _, found := range proposal.Safety {
		p.indent(found.Gate + ": " + found.Finding)
	}

	p.head("It is applied only in this checkout, with HEAD at %s, and:", proposal.Preconditions.Head)
	for _, change := range proposal.Changes {
		if change.Before == "" {
			p.say("  no %s yet; a rollback removes it", change.Path)
		} else {
			p.say("  %s at mode %s and %s; a rollback restores that", change.Path, change.Mode, change.Before)
		}
	}
	p.say("A rollback is left to you if %s.", proposal.Rollback.ManualIf)
}
