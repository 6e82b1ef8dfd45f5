package control

import (
	"fmt"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/stats"
)

// HeldOutUse is one line of a repository's ledger: a campaign spent Alpha on each of these tasks.
type HeldOutUse struct {
	Campaign string        `json:"campaign_id"`
	Tasks    []plan.Digest `json:"tasks"`
	Alpha    float64       `json:"alpha"`
	Budget   float64       `json:"alpha_budget"`
}

// Use returns what this campaign's held-out test would spend.
func (s *State) Use() HeldOutUse {
	use := HeldOutUse{Campaign: s.ID, Alpha: s.Form.Selection.Alpha, Budget: s.Form.Selection.AlphaBudget}
	for _, task := range s.Form.HeldOut.Tasks {
		use.Tasks = append(use.Tasks, task.Digest)
	}
	return use
}

// Overdraft says why the ledger has no room for a use, or nothing if it has. A
// task's budget is the least that any of its uses declared, so that a later
// form cannot raise it. The use's own line, from before a crash, does not count twice.
func Overdraft(ledger []HeldOutUse, use HeldOutUse) string {
	type account struct{ spent, budget float64 }
	accounts := make(map[plan.Digest]account, len(use.Tasks))
	for _, task := range use.Tasks {
		accounts[task] = account{budget: use.Budget}
	}
	for _, earlier := range ledger {
		if earlier.Campaign == use.Campaign {
			return ""
		}
		for _, task := range earlier.Tasks {
			if a, shared := accounts[task]; shared {
				accounts[task] = account{a.spent + earlier.Alpha, min(a.budget, earlier.Budget)}
			}
		}
	}
	for _, task := range use.Tasks {
		if a := accounts[task]; a.spent+use.Alpha > a.budget+stats.Tolerance {
			return fmt.Sprintf("earlier campaigns spent %.4g of a held-out task's alpha budget of %.4g, which leaves less than %.4g: use fresh held-out tasks",
				a.spent, a.budget, use.Alpha)
		}
	}
	return ""
}
