package compiler

import (
	"fmt"
	"slices"

	"bclaw/compiler/flow"
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// unverifiedSuccess finds a run that delivers a change for which nothing vouches.
func (c *checker) unverifiedSuccess(s *subject, a *flow.Analysis) (found bool) {
	run, found := a.Unverified()
	if !found {
		return false
	}
	at, hint := s.mendUnverified(a, sinceLastChange(run))
	fault := c.fault(lang.UnverifiedSuccess, at, "protocol %q can complete with a change that no test, reviewer or person has vouched for", s.protocol.Name)
	c.trace(s, fault.Hintf("%s", hint), run)
	return true
}

// mendUnverified blames whatever let the run get away after its last change.
func (s *subject) mendUnverified(a *flow.Analysis, tail flow.Run) (at place, hint string) {
	command := "tests"
	for name := range s.judgedCommands() {
		command = name
	}
	// Only a proof that can hold at the end would mend anything.
	proof, usable := plan.Test{Is: plan.CommandGreen, Command: command}, false
	for _, named := range slices.Backward(s.protocol.Proofs()) {
		if a.CanEndWith(named) && (!usable || proof.Is != plan.CommandGreen) {
			proof, usable = named, true
		}
	}
	atEnd := fmt.Sprintf("give the protocol complete_when = %s", proof)
	if len(tail) == 0 {
		return s.protocolSite(s.protocol).header(), atEnd
	}
	for _, move := range tail[1:] {
		switch owner := s.siteFor(move.Step); {
		case !usable:
		case move.Event == flow.Exhausted && move.Step.Cycle != nil || move.Event == flow.Stalled:
			return s.placeOfMove(move), fmt.Sprintf(`remove on_exhausted = "continue" from %s, so that it blocks the loop; or %s`, owner, atEnd)
		case move.Event == flow.Exited && vouches(move.Step.Cycle.ExitWhen), move.Event == flow.Stopped:
			return s.placeOfMove(move), fmt.Sprintf("join every way out of %s with && %s; or %s", owner, proof, atEnd)
		case move.Event == flow.Skipped && gated(move.Step):
			return s.placeOfMove(move), fmt.Sprintf("do not let %s be skipped after a change; or %s", owner, atEnd)
		}
	}
	for _, move := range slices.Backward(tail[1:]) {
		if test := proofOf(move); test != nil && move.Step.Phase.Gate == nil && !s.expectsRed(*test) {
			owner := s.siteFor(move.Step)
			return owner.header(), fmt.Sprintf("the loop goes on whatever comes of %s: give it gate = %s", owner, test)
		}
	}
	writer := s.siteFor(tail[0].Step)
	return writer.header(), fmt.Sprintf(`after %s, add a phase with run = [%q] and gate = command_green(%[2]q), or a review. `+
		`If the change needs no evidence, say why: give the protocol unverified = "REASON"`, writer, command)
}

// expectsRed reports whether the protocol wants to see the test's command fail, and never to see it pass.
func (s *subject) expectsRed(t plan.Test) bool {
	names := func(is plan.Predicate) bool {
		return slices.ContainsFunc(s.allTests, func(other test) bool { return other.Is == is && other.Command == t.Command })
	}
	return names(plan.CommandRed) && !names(plan.CommandGreen)
}

func vouches(c *plan.Condition) bool {
	return slices.ContainsFunc(slices.Collect(c.Tests()), plan.Test.Vouches)
}

// gated reports whether some condition in a step asks for a proof.
func gated(raw *plan.Step) bool {
	inner := *raw
	inner.When = nil
	return len((&plan.Protocol{Steps: []*plan.Step{&inner}}).Proofs()) > 0
}

// proofOf returns the test that a phase which has run could have satisfied, or nil.
func proofOf(move flow.Move) *plan.Test {
	switch p := move.Step.Phase; {
	case move.Event != flow.Ran || p.Writes:
	case p.Run != nil:
		return &plan.Test{Is: plan.CommandGreen, Command: p.Run[0]}
	case p.Ask != "":
		return &plan.Test{Is: plan.Approved, Step: move.Step.Name}
	case p.Work != nil && p.Produces == plan.TypeVerdict:
		return &plan.Test{Is: plan.ReviewerGreen, Role: p.Work.Role}
	}
	return nil
}
