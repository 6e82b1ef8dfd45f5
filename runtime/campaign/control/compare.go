package control

import (
	"fmt"
	"math"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/stats"
)

// pair holds one task and repetition in both arms. A run that never started is nil.
type pair struct{ baseline, candidate *Observation }

// pairUp lays the observations on the schedule, so that one that is left out is missing rather than forgotten.
func pairUp(tasks []plan.Task, repetitions int, observations []Observation) ([][]pair, error) {
	all, table := make([]pair, len(tasks)*repetitions), make([][]pair, len(tasks))
	rows := make(map[string][]pair, len(tasks))
	for i, task := range tasks {
		table[i] = all[i*repetitions : (i+1)*repetitions]
		rows[task.ID] = table[i]
	}
	for i := range observations {
		o := &observations[i]
		row := rows[o.Task]
		if o.Repetition < 0 || o.Repetition >= len(row) {
			return nil, fmt.Errorf("repetition %d of task %q is not in the schedule", o.Repetition, o.Task)
		}
		seat := &row[o.Repetition].baseline
		if o.Candidate {
			seat = &row[o.Repetition].candidate
		}
		if *seat != nil {
			return nil, fmt.Errorf("repetition %d of task %q was observed twice in one arm", o.Repetition, o.Task)
		}
		*seat = o
	}
	return table, nil
}

func (o *Observation) result() Result {
	if o == nil {
		return Unknown
	}
	return o.Result
}

// value reads a metric. A run with no verdict has none, since one that crashes early would look cheap.
func (o *Observation) value(metric plan.Metric, currency string) (float64, bool) {
	if o.result() == Unknown {
		return 0, false
	}
	switch metric {
	case plan.MetricTokens:
		tokens, reported := o.Usage.tokens()
		return float64(tokens), reported
	case plan.MetricCost:
		return o.Usage.cost(currency)
	case plan.MetricTime:
		return o.Elapsed.Seconds(), o.Elapsed > 0
	default:
		if o.Result == Passed {
			return 1, true
		}
		return 0, true
	}
}

// measure reduces each task to one difference, and tests that they lie above null.
func measure(form *plan.Campaign, table [][]pair, metric plan.Metric, null float64) Measure {
	m := Measure{Metric: metric, Gains: make([]float64, 0, len(table))}
	filled, clip := make([]float64, len(table)), form.Selection.Clip
	for i, row := range table {
		var baseline, candidate, worst float64
		complete := 0
		for _, p := range row {
			b, hasBaseline := p.baseline.value(metric, form.Ceilings.Currency)
			c, hasCandidate := p.candidate.value(metric, form.Ceilings.Currency)
			if hasBaseline && hasCandidate {
				baseline, candidate, complete = baseline+b, candidate+c, complete+1
			}
			// For the pass rate, the worst is that an unknown baseline passed and an unknown candidate failed.
			if !hasBaseline {
				b = 1
			}
			worst += c - b
		}
		m.Pairs, m.Missing = m.Pairs+complete, m.Missing+len(row)-complete
		var gain float64
		if metric == plan.MetricPassRate {
			gain, filled[i] = (candidate-baseline)/float64(max(1, complete)), worst/float64(len(row))
		} else {
			gain = stats.LogRatio(baseline, candidate, clip)
			// One unknown amount could be of any size.
			if filled[i] = gain; complete < len(row) {
				filled[i] = -math.Log(clip)
			}
		}
		if complete > 0 {
			m.Gains = append(m.Gains, gain)
		}
	}
	m.Estimate, m.Worst, m.P = stats.Mean(m.Gains), stats.Mean(filled), stats.SignFlip(filled, null)
	return m
}

// below reports whether the complete pairs show a difference under null.
func (m Measure) below(null, level float64) bool {
	if m.Estimate >= null {
		return false
	}
	losses := make([]float64, len(m.Gains))
	for i, gain := range m.Gains {
		losses[i] = -gain
	}
	return stats.SignFlip(losses, -null) <= level
}

// scaled turns a gain as a form writes it, or a loss if it is negative, into a Measure's scale.
func scaled(metric plan.Metric, gain float64) float64 {
	if metric == plan.MetricPassRate {
		return gain
	}
	return -math.Log1p(-gain)
}

// Gain turns a value on a Measure's scale into a difference of pass rates, or the share of the baseline's use that is saved.
func Gain(metric plan.Metric, value float64) float64 {
	if metric == plan.MetricPassRate {
		return value
	}
	return -math.Expm1(-value)
}

// compare applies the form's selection to one experiment.
func compare(form *plan.Campaign, heldOut bool, in Evaluated) (*Finding, error) {
	rule, set, level := form.Selection, form.Exploration, form.Selection.Screen
	if heldOut {
		set, level = form.HeldOut, rule.Alpha
	}
	table, err := pairUp(set.Tasks, form.Evaluation.Repetitions, in.Observations)
	if err != nil {
		return nil, err
	}
	f := &Finding{Report: in.Report, Scope: in.Scope, Level: level, Primary: measure(form, table, rule.Metric, 0)}
	for _, guard := range rule.Guards {
		g := measure(form, table, guard.Metric, scaled(guard.Metric, -guard.Margin))
		if guard.Metric == plan.MetricPassRate {
			// Every tie counts for the candidate in a sign-flip test, yet ties are also what is seen of one that
			// ruins a margin's share of all tasks, and few of these. So the loss must be too small for that, too.
			lost := int(max(0, -g.Worst)*float64(len(table)) + stats.Tolerance)
			g.P = max(g.P, stats.AtMost(lost, len(table), guard.Margin))
		}
		f.Guards = append(f.Guards, g)
	}
	f.Spend = Spend{Wall: plan.Duration(in.Elapsed)}.chargeLost(form, in.Lost)
	for i := range in.Observations {
		f.Spend = f.Spend.Charge(form, in.Observations[i].Usage)
	}
	breach, unproven := in.Breach, ""
	f.Tasks = make([]Tally, len(table))
	for i, row := range table {
		id := set.Tasks[i].ID
		f.Tasks[i] = tally(id, row)
		if slices.Contains(form.Safety.MustPass, id) {
			if slices.ContainsFunc(row, func(p pair) bool { return p.candidate.result() == Failed }) {
				breach = fmt.Sprintf("it failed task %q, which must pass", id)
			} else if f.Tasks[i].Candidate < len(row) {
				unproven = fmt.Sprintf("task %q must pass, and has a run with no verdict", id)
			}
		}
	}
	if breach != "" {
		f.Verdict, f.Reason = Unsafe, breach
	} else {
		f.Verdict, f.Reason = f.judge(rule, heldOut, unproven)
	}
	return f, nil
}

func tally(task string, row []pair) Tally {
	var baseline, candidate [Failed + 1]int
	for _, p := range row {
		baseline[p.baseline.result()]++
		candidate[p.candidate.result()]++
	}
	return Tally{task, baseline[Passed], candidate[Passed], baseline[Unknown] + candidate[Unknown]}
}

// judge puts every reason to refuse before the gain, so that no gain can make up for one.
func (f *Finding) judge(rule plan.Selection, heldOut bool, unproven string) (Verdict, string) {
	m := f.Primary
	if m.Pairs < rule.MinPairs {
		return Ineligible, fmt.Sprintf("%d pairs are complete, and the form needs %d", m.Pairs, rule.MinPairs)
	}
	for i, guard := range rule.Guards {
		if g := f.Guards[i]; g.below(scaled(guard.Metric, -guard.Margin), f.Level) {
			return Worse, fmt.Sprintf("it is worse on %s by more than the guard's margin of %g", guard.Metric, guard.Margin)
		} else if g.P > f.Level {
			unproven = fmt.Sprintf("it is not shown to keep %s within the guard's margin of %g (p = %.2g)", guard.Metric, guard.Margin, g.P)
		}
	}
	least := scaled(rule.Metric, rule.MinGain) - stats.Tolerance
	switch passes := m.P <= f.Level && m.Worst >= least; {
	case m.below(0, f.Level):
		return Worse, fmt.Sprintf("it is worse than the baseline on %s", m.Metric)
	case !passes && m.Missing > 0 && m.Estimate >= least && stats.SignFlip(m.Gains, 0) <= f.Level:
		return Undecided, fmt.Sprintf("its gain does not hold with the worst values in place of %d missing pairs", m.Missing)
	case m.P > f.Level:
		return NotBetter, fmt.Sprintf("p = %.2g is above %g", m.P, f.Level)
	case !passes:
		return NotBetter, fmt.Sprintf("its gain of %.3g is below min_gain, %g", Gain(m.Metric, m.Worst), rule.MinGain)
	case unproven != "":
		return Undecided, unproven
	case f.Scope != rule.Evidence:
		return Undecided, fmt.Sprintf("the evidence's scope is %q, and the form declares %q", f.Scope, rule.Evidence)
	}
	if heldOut {
		if interval, exists := m.Interval(); !exists || interval.Low <= 0 {
			return Undecided, "the 95% interval of its gain does not lie above zero"
		}
	}
	return Better, fmt.Sprintf("it gains %.3g on %s, with p = %.2g", Gain(m.Metric, m.Estimate), m.Metric, m.P)
}
