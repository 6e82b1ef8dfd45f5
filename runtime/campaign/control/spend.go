package control

import (
	"fmt"
	"math"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/stats"
)

// Spend is an amount of what the ceilings bound. Tokens and Cost include the allowance of each run that reported none.
type Spend struct {
	Runs   int           `json:"runs"`
	Tokens int64         `json:"tokens"`
	Cost   float64       `json:"cost"`
	Wall   plan.Duration `json:"wall"`
	// These count the runs that were charged their allowance.
	UnreportedTokens int `json:"unreported_tokens,omitzero"`
	UnreportedCost   int `json:"unreported_cost,omitzero"`
}

// Sums stop at these, so that no report can overflow them or leave what JSON holds exactly.
const (
	mostTokens = 1 << 53
	mostCost   = 1e15
)

func (s Spend) plus(t Spend) Spend {
	return Spend{
		s.Runs + t.Runs, min(mostTokens, s.Tokens+t.Tokens), min(mostCost, s.Cost+t.Cost), s.Wall + t.Wall,
		s.UnreportedTokens + t.UnreportedTokens, s.UnreportedCost + t.UnreportedCost,
	}
}

func (u Usage) tokens() (int64, bool) {
	if u.Tokens == nil || *u.Tokens < 0 {
		return 0, false
	}
	return min(mostTokens, *u.Tokens), true
}

func (u Usage) cost(currency string) (float64, bool) {
	if u.Cost == nil || *u.Cost < 0 || math.IsNaN(*u.Cost) || u.Currency != currency {
		return 0, false
	}
	return min(mostCost, *u.Cost), true
}

// Charge returns s with one more run.
func (s Spend) Charge(form *plan.Campaign, usage Usage) Spend {
	run := Spend{Runs: 1}
	var reported bool
	if run.Tokens, reported = usage.tokens(); !reported {
		run.Tokens, run.UnreportedTokens = form.PerRun.Tokens, 1
	}
	if run.Cost, reported = usage.cost(form.Ceilings.Currency); !reported {
		run.Cost, run.UnreportedCost = form.PerRun.Cost, 1
	}
	return s.plus(run)
}

// chargeLost adds what some runs that never reported may have spent. They are not counted as runs of the schedule.
func (s Spend) chargeLost(form *plan.Campaign, runs int) Spend {
	lost := Allowance(form, runs)
	lost.Runs, lost.UnreportedTokens, lost.UnreportedCost = 0, runs, runs
	return s.plus(lost)
}

// Allowance returns what is set aside for a number of runs.
func Allowance(form *plan.Campaign, runs int) Spend {
	n := float64(runs)
	return Spend{Runs: runs, Tokens: int64(min(mostTokens, n*float64(form.PerRun.Tokens))), Cost: n * form.PerRun.Cost}
}

// left returns what remains under the ceilings once some runs are set aside.
func (s *State) left(aside int) Spend {
	used, most := s.Spent.plus(Allowance(s.Form, aside)), s.Form.Ceilings
	return Spend{Tokens: most.Tokens - used.Tokens, Cost: most.Cost - used.Cost, Wall: most.Wall - used.Wall}
}

// shortfall names the ceiling that has no room for some more runs, or nothing.
func (s *State) shortfall(runs int) string {
	most := s.Form.Ceilings
	switch left := s.left(runs); {
	case left.Wall <= 0:
		return fmt.Sprintf("the ceiling of %s of running time is reached", most.Wall)
	case left.Tokens < 0:
		return fmt.Sprintf("the ceiling of %d tokens has no room for what must still run", most.Tokens)
	case left.Cost < -stats.Tolerance:
		return fmt.Sprintf("the ceiling of %g %s has no room for what must still run", most.Cost, most.Currency)
	}
	return ""
}

// room returns how many candidates the next iteration may return, or the ceiling that allows none.
// The held-out test is always set aside, so that the search cannot spend what it needs.
func (s *State) room() (int, string) {
	form, most := s.Form, s.Form.Ceilings
	_, nonImproving := s.Streaks()
	switch {
	case len(s.Trials) >= most.Candidates:
		return 0, fmt.Sprintf("the ceiling on candidates, %d, is reached", most.Candidates)
	case s.Iterations >= most.Iterations:
		return 0, fmt.Sprintf("the ceiling on iterations, %d, is reached", most.Iterations)
	case nonImproving >= most.NonImproving:
		return 0, fmt.Sprintf("the ceiling on non-improving candidates in a row, %d, is reached", most.NonImproving)
	}
	short := ""
	for n := min(most.Batch(), most.Candidates-len(s.Trials), most.NonImproving-nonImproving); n > 0; n-- {
		if short = s.shortfall(1 + n*form.Runs(form.Exploration) + form.Runs(form.HeldOut)); short == "" {
			return n, ""
		}
	}
	return 0, short
}

// Streaks returns the longest run of invalid candidates, and the number of candidates that were evaluated.
// Those are all in a row and did not improve, since the search ends with the first batch in which one does.
func (s *State) Streaks() (invalid, nonImproving int) {
	run := 0
	for _, trial := range s.Trials {
		if run++; trial.Invalid == "" {
			run = 0
		}
		invalid = max(invalid, run)
		if trial.Explored != nil {
			nonImproving++
		}
	}
	return invalid, nonImproving
}

func (s *State) generatorTimeout() time.Duration {
	return time.Duration(min(s.Form.PerRun.Timeout, s.left(0).Wall))
}
