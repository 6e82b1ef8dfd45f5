package compiler

import (
	"bclaw/compiler/flow"
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// selfApprovals finds each reviewer_green that only a role's verdict on its own change could satisfy.
func (c *checker) selfApprovals(s *subject, a *flow.Analysis) (found bool) {
	for _, check := range a.Checks() {
		for part := range check.Condition.Parts() {
			if part.Test == nil || part.Test.Is != plan.ReviewerGreen {
				continue
			}
			if run, own := a.SelfApproval(check, *part.Test); own {
				found = true
				at := test{written: s.conditions[part]}.at()
				fault := c.fault(lang.SelfApproval, at, "%s asks %q to accept a change that it has always made itself, and such a verdict does not count", part, part.Test.Role).
					Hintf("give the review to another role. The same agent may fill both")
				c.trace(s, fault, run)
			}
		}
	}
	return found
}
