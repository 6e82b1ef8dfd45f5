package control

import (
	"math"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/stats"
)

// Detectable returns the smallest true gain, as a form writes gains, that passes the screen and
// then the held-out test with the given chance. It takes the tasks to be as noisy as
// they can be, and leaves out guards, rival candidates and missing pairs.
func Detectable(form *plan.Campaign, power float64) (float64, bool) {
	rule, repetitions := form.Selection, float64(form.Evaluation.Repetitions)
	design := stats.Design{
		Hurdles: []stats.Hurdle{{Tasks: len(form.Exploration.Tasks), Level: rule.Screen}, {Tasks: len(form.HeldOut.Tasks), Level: rule.Alpha}},
		Least:   scaled(rule.Metric, rule.MinGain),
		// Each run in each arm is a toss of a fair coin.
		Spread: math.Sqrt(0.5 / repetitions), Step: 1 / repetitions,
	}
	limit := 1.0
	if rule.Metric != plan.MetricPassRate {
		// No value that is clipped to ±limit has a larger standard deviation.
		limit = math.Log(rule.Clip)
		design.Spread, design.Step = limit, 0
	}
	gain, exists := design.Detectable(power, limit)
	return Gain(rule.Metric, gain), exists
}

// Longest returns the runs of the longest campaign that the ceilings on counts allow.
func Longest(form *plan.Campaign) (generator, adapter int) {
	most := form.Ceilings
	return min(most.Iterations, most.Candidates), min(most.Candidates, most.NonImproving)*form.Runs(form.Exploration) + form.Runs(form.HeldOut)
}
