package admit

import (
	"fmt"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/stats"
)

// canAccept refuses a form under which even a perfect candidate would not be accepted.
func (in *inspection) canAccept() {
	form, rule := in.form, in.form.Selection
	never := func(block, attr, hint, format string, args ...any) {
		in.flaw(plan.FlawNeverAccept, field{block: block, attr: attr}, hint, format, args...)
	}
	explored, heldOut := len(form.Exploration.Tasks), len(form.HeldOut.Tasks)
	if need := stats.FewestTasks(rule.Screen); explored < need {
		never("selection", "screen", "add tasks, or raise the level", "p ≤ %g takes at least %d exploration tasks, and the set has %d", rule.Screen, need, explored)
	}
	// One task gives no interval, at any level.
	if need := max(2, stats.FewestTasks(rule.Alpha)); heldOut < need {
		never("selection", "alpha", "add tasks, or raise the level", "p ≤ %g takes at least %d held-out tasks, and the set has %d", rule.Alpha, need, heldOut)
	}
	for _, guard := range rule.Guards {
		if guard.Metric != plan.MetricPassRate {
			continue
		}
		if screen, test := stats.FewestTrials(guard.Margin, rule.Screen), stats.FewestTrials(guard.Margin, rule.Alpha); explored < screen || heldOut < test {
			never("selection", "alpha", "add tasks, or widen the guard's margin",
				"to show that the pass rate falls by less than %g takes %d exploration and %d held-out tasks, and the sets have %d and %d", guard.Margin, screen, test, explored, heldOut)
		}
	}
	if pairs := min(explored, heldOut) * form.Evaluation.Repetitions; rule.MinPairs > pairs {
		never("selection", "min_pairs", "lower it, or add tasks or repetitions", "min_pairs is %d, and the smaller task set gives only %d", rule.MinPairs, pairs)
	}
	if rule.Alpha > rule.AlphaBudget {
		never("selection", "alpha_budget", "make it at least alpha", "alpha_budget cannot pay for this campaign's alpha of %g", rule.Alpha)
	}
	if rule.Metric != plan.MetricPassRate && rule.MinGain > 1-1/rule.Clip {
		never("selection", "min_gain", "lower it, or raise clip", "with a clip of %g no gain is above %.3g", rule.Clip, 1-1/rule.Clip)
	}
	least := control.Allowance(form, 1+form.Runs(form.Exploration)+form.Runs(form.HeldOut))
	const hint, takes = "raise it, or lower what per_run sets aside", "one candidate and its held-out test take %d runs, for which %s are set aside"
	if least.Tokens > form.Ceilings.Tokens {
		never("ceilings", "tokens", hint, takes, least.Runs, fmt.Sprint(least.Tokens, " tokens"))
	}
	if least.Cost > form.Ceilings.Cost+stats.Tolerance {
		never("ceilings", "cost", hint, takes, least.Runs, fmt.Sprintf("%.6g %s", least.Cost, form.Ceilings.Currency))
	}
	if len(form.Surface.Files)+len(form.Capabilities.Mutable) == 0 {
		never("surface", "files", "name a file here, or a capability in mutable", "a candidate may change nothing")
	}
	for _, id := range form.Safety.MustPass {
		if !form.Exploration.Has(id) && !form.HeldOut.Has(id) {
			in.flaw(plan.FlawValue, field{"safety", "must_pass", id}, "write the id of a task in either set", "no task has the id %q", id)
		}
	}
}
