package compiler

import (
	"bclaw/compiler/flow"
	"bclaw/lang"
)

// insufficientBudget warns of a budget that is spent before any run can complete.
func (c *checker) insufficientBudget(s *subject, a *flow.Analysis) {
	if s.plan == nil || s.plan.Budget.Turns <= 0 {
		return
	}
	if need := a.FewestTurns(); need > s.plan.Budget.Turns {
		c.fault(lang.InsufficientBudget, s.innerSite(lang.Budget).at("turns"), "%s can never complete: that takes at least %d turns, and its budget is %d", s.loopSite(), need, s.plan.Budget.Turns).
			Hintf("raise turns, and leave room for failed attempts and further iterations")
	}
}
