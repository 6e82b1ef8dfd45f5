package compiler

import (
	"fmt"

	"bclaw/compiler/flow"
	"bclaw/lang"
)

// unreachablePhases reports once each stretch of phases that one condition keeps every run from.
func (c *checker) unreachablePhases(s *subject, a *flow.Analysis) {
	for _, stretch := range a.Unreached() {
		first, cause := s.siteFor(stretch.Phases[0]), stretch.Cause
		what := first.String()
		if more := len(stretch.Phases) - 1; more > 0 {
			what += fmt.Sprintf(" or the %d after it", more)
		}
		how, mend := "always holds before it", "move the phase up, make that condition ask for what the phase does, or remove the phase"
		if cause.Attribute == flow.When {
			how, mend = "never holds there, given that a writing phase changes the tree", "correct that condition, or remove the step"
		}
		fault := c.fault(lang.UnreachablePhase, first.header(), "no run gets to %s: the %s of %s %s", what, cause.Attribute, s.ownerOf(cause.Step, cause.Attribute), how).
			Hintf("%s", mend)
		if at := s.placeOf(cause.Step, cause.Attribute); at.Source != nil {
			fault.Note(at.Range, "this turns every run away")
		}
		c.trace(s, fault, a.BestRun(cause))
	}
}
