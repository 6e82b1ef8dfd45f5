package compiler

import (
	"cmp"
	"fmt"
	"slices"

	"bclaw/compiler/flow"
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// unsatisfiableConditions finds each condition that the loop must pass, and cannot.
func (c *checker) unsatisfiableConditions(s *subject, a *flow.Analysis) (found bool) {
	for _, check := range a.Checks() {
		if !mustHold(check.Attribute) || !a.Decisive(check) || a.CanHold(check, check.Condition) {
			continue
		}
		found = true
		run, owner, at := a.BestRun(check), s.ownerOf(check.Step, check.Attribute), s.placeOf(check.Step, check.Attribute)
		if check.Attribute == flow.Produces {
			c.trace(s, c.fault(lang.UnsatisfiableCondition, at, "%s can never produce anything: there is no latest artifact for it to emit", owner).
				Hintf("put it after a phase with produces or emit"), run)
			continue
		}
		why, hint := s.whyNever(a, check, run)
		c.trace(s, c.fault(lang.UnsatisfiableCondition, at, "the %s of %s can never hold: %s", check.Attribute, owner, why).Hintf("%s", hint), run)
	}
	return found
}

// mustHold reports whether a condition holds the loop up, as against steering it.
func mustHold(attr flow.Attribute) bool { return attr != flow.When && attr != flow.StopWhen }

// whyNever narrows a condition down to one test that cannot hold, and explains that.
func (s *subject) whyNever(a *flow.Analysis, check *flow.Check, run flow.Run) (why, hint string) {
	part := check.Condition
	if stop := a.Preemption(check, part); stop != nil {
		return fmt.Sprintf("by the time that it would, the stop_when of %s has ended the run", s.ownerOf(stop.Step, stop.Attribute)),
			"stop_when is tested first, and skips every later step: remove it, or have it ask for something else"
	}
	for part.Test == nil {
		operands := slices.Concat(part.All, part.Any)
		i := slices.IndexFunc(operands, func(operand *plan.Condition) bool { return !a.CanHold(check, operand) })
		if i < 0 {
			return fmt.Sprintf("the parts of %.200s never hold at the same time", part),
				"evidence does not outlast a change to the files: put the phases that make evidence after the last that writes"
		}
		part = operands[i]
	}
	t, window := *part.Test, check.Window()
	scope, where := s.protocol, "before it"
	if window != nil && !t.WholeLoop && t.Is != plan.MinIterations && t.Is != plan.TreeChanged {
		scope, where = &plan.Protocol{Steps: window.Children()}, "in "+s.siteFor(window).String()
	}
	var sources []*plan.Step
	for raw := range scope.Walk() {
		if raw.Phase != nil && feeds(raw, t) {
			sources = append(sources, raw)
		}
	}
	isSource := func(move flow.Move) bool { return slices.Contains(sources, move.Step) }

	switch tail := sinceLastChange(run); {
	case t.Is == plan.MinIterations:
		return fmt.Sprintf("%s has never begun %d iterations by then", s.stepNamed[t.Step].site, t.N), "ask for fewer, or allow it more"
	case sources == nil && scope != s.protocol:
		return fmt.Sprintf("%s sees only the current iteration, and nothing %s can make it true", t, where), fmt.Sprintf("add %s %s", sourceOf(t), where)
	case !slices.ContainsFunc(run, isSource):
		return fmt.Sprintf("nothing %s makes %s true", where, t), fmt.Sprintf("put %s before it", sourceOf(t))
	case t.Is == plan.ReviewerGreen && s.plan != nil && t.N > len(s.plan.Roles[t.Role]):
		return fmt.Sprintf("%s needs %d slots, and the role has %d", t, t.N, len(s.plan.Roles[t.Role])), fmt.Sprintf("add slot %q blocks to the loop, or ask for fewer", t.Role)
	case t.Is == plan.MinArtifacts:
		return fmt.Sprintf("too few slots or phases produce %q for %s", t.Type, t), "add some, or ask for fewer"
	case t.Is == plan.NoNewArtifacts:
		return fmt.Sprintf("%s holds only from a cycle's second iteration, once every slot has settled", t), "raise max_iterations, or test it after the cycle"
	case t.Is == plan.ReviewerGreen && sources[0].Phase.Work.AdvanceWhen == plan.AdvanceAny:
		return fmt.Sprintf("%s ends at the first verdict, and %s needs more", s.siteFor(sources[0]), t), `remove advance_when = "any", or ask for one verdict`
	case tail != nil && !slices.ContainsFunc(tail[1:], isSource):
		writer := s.siteFor(tail[0].Step)
		return fmt.Sprintf("%s always changes the tree afterwards, which voids %s", writer, t), fmt.Sprintf("put %s after %s", sourceOf(t), writer)
	}
	return fmt.Sprintf("no run that gets there has %s", t), "a gate or an exit before it asks for the opposite: see the run above"
}

// feeds reports whether a phase can make a test true.
func feeds(raw *plan.Step, t plan.Test) bool {
	p, named := raw.Phase, cmp.Or(t.Step, raw.Name) == raw.Name
	switch t.Is {
	case plan.CommandGreen, plan.CommandRed:
		return !p.Writes && slices.Contains(p.Run, t.Command)
	case plan.ReviewerGreen:
		return p.Work != nil && p.Work.Role == t.Role && p.Produces == plan.TypeVerdict
	case plan.TreeChanged:
		return p.Writes
	case plan.ArtifactProduced, plan.MinArtifacts:
		return named && p.Yields() == t.Type
	case plan.NoNewArtifacts:
		return p.Work != nil && p.Produces == t.Type
	case plan.CriticSignal:
		return named && p.Work != nil
	default:
		return named
	}
}

// sourceOf describes a phase that feeds a test.
func sourceOf(t plan.Test) string {
	switch {
	case t.Step != "":
		return fmt.Sprintf("phase %q", t.Step)
	case t.Command != "":
		return fmt.Sprintf("a phase with run = [%q]", t.Command)
	case t.Role != "":
		return fmt.Sprintf(`a phase with role = %q and produces = "verdict"`, t.Role)
	case t.Type != "":
		return fmt.Sprintf("a phase with produces = %q", t.Type)
	case t.Is == plan.TreeChanged:
		return "a phase with writes = true"
	}
	return "a phase with a role"
}
