package compiler

import (
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// unenforceableBudget refuses a limit on cost that some agent's turns would never count toward.
func (c *checker) unenforceableBudget(s *subject) {
	if s.plan.Budget.CostUSD <= 0 {
		return
	}
	for name, agent := range s.plan.Agents {
		if agent.Harness == plan.HarnessCodex || agent.Harness == plan.HarnessGemini {
			c.fault(lang.UnenforceableBudget, s.innerSite(lang.Budget).at("cost_usd"), "cost_usd cannot be enforced: agent %q runs %s, which reports no cost", name, agent.Harness).
				Hintf("limit tokens, turns or wall instead")
		}
	}
}
