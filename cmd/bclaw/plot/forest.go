// Package plot lays out a campaign's evidence and spending once, for the terminal and for the page.
// It holds no text that an agent wrote.
package plot

import (
	"fmt"
	"math"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/stats"
)

// Forest compares every candidate with its baseline on one metric. Above zero is better.
type Forest struct {
	Title string
	// Bar is what a gain must clear: the least improvement, or a guard's margin below zero.
	Bar     float64
	BarName string
	Axis    Axis
	// Groups has the exploration, and then the held-out test once it has run.
	Groups []Group
	// Imputed is set if any row has a Worst.
	Imputed bool
}

// Group is the experiments on one task set.
type Group struct {
	Name    string
	HeldOut bool
	Rows    []Row
}

// Row is one experiment, or the candidates from Number to Last, which have had none.
type Row struct {
	Number, Last int
	Nominee      bool
	Verdict      control.Verdict
	// Status is the verdict in words, or why there is none. In a guard's plot both are that guard's alone.
	Status string
	// Estimate is nil without a complete pair, and Interval without two tasks that have one.
	Estimate *float64
	Interval *stats.Interval
	// Worst is the gain that was judged. It is set only if pairs are missing.
	Worst *float64
	// Figures says the same in words.
	Figures Figures
}

// Figures are a row's numbers as they are printed. All are empty if it was not evaluated.
type Figures struct{ Gain, Interval, P, Missing string }

// Forests returns the plot of the form's metric and one for each guard, or none until something is measured.
func Forests(s *control.State) []Forest {
	if !slices.ContainsFunc(s.Trials, func(t control.Trial) bool { return t.Explored != nil }) {
		return nil
	}
	rule := s.Form.Selection
	all := []Forest{{Title: meaning(rule.Metric), Bar: rule.MinGain, BarName: fmt.Sprintf("least improvement, %+g", rule.MinGain)}}
	all[0].fill(s, func(f *control.Finding) Row { return measured(f.Primary, f.Verdict, string(f.Verdict)) })
	for i, guard := range rule.Guards {
		forest := Forest{Title: "Guard: " + meaning(guard.Metric), Bar: -guard.Margin, BarName: fmt.Sprintf("margin, %+g", 0-guard.Margin)}
		forest.fill(s, func(f *control.Finding) Row {
			if f.Guards[i].P <= f.Level {
				return measured(f.Guards[i], control.Better, "holds")
			}
			return measured(f.Guards[i], control.Undecided, "unproven")
		})
		all = append(all, forest)
	}
	return all
}

func meaning(metric plan.Metric) string {
	if metric == plan.MetricPassRate {
		return "Gain in pass rate over the baseline"
	}
	return fmt.Sprintf("Share of the baseline's %s saved", metric)
}

func (f *Forest) fill(s *control.State, rowOf func(*control.Finding) Row) {
	var rows []Row
	for _, trial := range s.Trials {
		row := Row{Status: Status(trial)}
		if trial.Explored != nil {
			row = rowOf(&trial.Explored.Finding)
		} else if last := len(rows) - 1; last >= 0 && rows[last].Status == row.Status {
			rows[last].Last = trial.Number
			continue
		}
		row.Number, row.Nominee = trial.Number, trial.Number == s.Nominee
		rows = append(rows, row)
	}
	f.Groups = []Group{{"Explored", false, rows}}
	if s.Confirmed != nil {
		row := rowOf(&s.Confirmed.Finding)
		row.Number, row.Nominee = s.Nominee, true
		f.Groups = append(f.Groups, Group{"Held out", true, []Row{row}})
	}
	values := []float64{f.Bar}
	for _, group := range f.Groups {
		for _, row := range group.Rows {
			values, f.Imputed = append(values, row.values()...), f.Imputed || row.Worst != nil
		}
	}
	f.Axis = axisFor(values)
}

// Status is a candidate's verdict on the exploration tasks, or why it has none.
func Status(trial control.Trial) string {
	switch {
	case trial.Invalid != "":
		return "invalid"
	case trial.Explored == nil:
		return "not run"
	}
	return string(trial.Explored.Verdict)
}

// Label names the row's candidates.
func (r Row) Label() string {
	if r.Last != 0 {
		return fmt.Sprintf("%d-%d", r.Number, r.Last)
	}
	return fmt.Sprint(r.Number)
}

func measured(m control.Measure, verdict control.Verdict, status string) Row {
	gain := func(value float64) float64 { return control.Gain(m.Metric, value) }
	r := Row{Verdict: verdict, Status: status}
	r.Figures = Figures{"none", "none", fmt.Sprintf("%.2g", m.P), fmt.Sprintf("%d/%d", m.Missing, m.Pairs+m.Missing)}
	if m.Pairs == 0 {
		return r
	}
	r.Estimate = new(gain(m.Estimate))
	r.Figures.Gain = signed(*r.Estimate)
	if within, exists := m.Interval(); exists {
		r.Interval = &stats.Interval{Low: gain(within.Low), High: gain(within.High)}
		r.Figures.Interval = signed(r.Interval.Low) + " to " + signed(r.Interval.High)
	}
	if m.Missing > 0 {
		r.Worst = new(gain(m.Worst))
	}
	return r
}

func (r Row) values() (values []float64) {
	for _, value := range []*float64{r.Estimate, r.Worst} {
		if value != nil {
			values = append(values, *value)
		}
	}
	if r.Interval != nil {
		values = append(values, r.Interval.Low, r.Interval.High)
	}
	return values
}

func signed(value float64) string {
	if math.Abs(value) < stats.Tolerance {
		value = 0
	}
	return fmt.Sprintf("%+.3f", value)
}

// Axis runs from First to Last times Step, with a tick at each, and includes zero.
type Axis struct {
	Step        float64
	First, Last int
}

const mostSteps = 4

// axisFor takes the finest round step that covers the values.
func axisFor(values []float64) Axis {
	var low, high float64
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	for power := -2; ; power++ {
		for _, round := range []float64{1, 2, 2.5, 5} {
			step := round * math.Pow10(power)
			first, last := math.Floor(low/step+stats.Tolerance), max(1, math.Ceil(high/step-stats.Tolerance))
			if last-first <= mostSteps || math.IsInf(step, 0) {
				return Axis{step, int(first), int(last)}
			}
		}
	}
}

// Share says how far along the axis a value is, from 0 to 1.
func (a Axis) Share(value float64) float64 {
	return min(1, max(0, (value/a.Step-float64(a.First))/float64(a.Last-a.First)))
}

// Tick is a labelled value.
type Tick struct {
	Value float64
	Label string
}

// Ticks lists them from the left.
func (a Axis) Ticks() (ticks []Tick) {
	for i := a.First; i <= a.Last; i++ {
		tick := Tick{float64(i) * a.Step, "0"}
		if i != 0 {
			tick.Label = fmt.Sprintf("%+.4g", tick.Value)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}
