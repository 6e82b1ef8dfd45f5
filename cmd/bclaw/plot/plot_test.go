package plot

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/stats"
)

func stateWith(metric plan.Metric, measures ...control.Measure) *control.State {
	s := control.NewState(&plan.Campaign{
		Selection: plan.Selection{Metric: metric, MinGain: 0.01},
		Ceilings:  plan.Ceilings{Candidates: 100, Iterations: 1, Wall: plan.Duration(time.Hour), Tokens: 1000, Cost: 1, Invalid: 1, NonImproving: 100},
	})
	for i, m := range measures {
		m.Metric, m.Estimate = metric, stats.Mean(m.Gains)
		s.Trials = append(s.Trials, control.Trial{Number: i + 1, Explored: &control.Explored{Finding: control.Finding{Verdict: control.Ineligible, Primary: m}}})
	}
	return s
}

func TestAHundredCandidatesFitAndKeepTheirSide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, metric := range []plan.Metric{plan.MetricPassRate, plan.MetricTokens} {
		measures := make([]control.Measure, 100)
		for i := range measures {
			m, scale := &measures[i], math.Pow10(-random.IntN(4))
			for range random.IntN(4) {
				m.Gains = append(m.Gains, scale*(2*random.Float64()-1))
			}
			m.Pairs, m.Missing, m.Worst = len(m.Gains), random.IntN(2)*100, -1
		}
		s := stateWith(metric, measures...)
		text := Text(s, terminal.Palette{})
		for line := range strings.SplitSeq(text, "\n") {
			if terminal.Columns(line) > 80 {
				t.Errorf("too wide: %s", line)
			}
		}
		if heads := strings.Count(text, "\nExplored"); heads != 4 {
			t.Errorf("the axis is drawn %d times", heads)
		}
		f := Forests(s)[0]
		for i, row := range f.Groups[0].Rows {
			dot, gain := slices.Index([]rune(f.draw(row)), '●'), stats.Mean(measures[i].Gains)
			if measures[i].Pairs == 0 {
				if dot >= 0 || row.Figures.Gain != "none" {
					t.Errorf("no pair is shown as a gain of %s", row.Figures.Gain)
				}
			} else if dot < 0 || float64(dot-f.Axis.cell(0))*gain <= 0 {
				t.Errorf("a gain of %g is drawn as %q", gain, f.draw(row))
			}
			for _, value := range row.values() {
				if value < float64(f.Axis.First)*f.Axis.Step || value > float64(f.Axis.Last)*f.Axis.Step {
					t.Errorf("%g is off the axis %+v", value, f.Axis)
				}
			}
		}
	}
}

func TestAmountsAreShownAsTheShareSaved(t *testing.T) {
	for ratio, want := range map[float64]string{2: "+0.500", 1: "+0.000", 0.25: "-3.000"} {
		s := stateWith(plan.MetricCost, control.Measure{Pairs: 2, Gains: []float64{math.Log(ratio), math.Log(ratio)}})
		if got := Forests(s)[0].Groups[0].Rows[0].Figures; got.Gain != want || got.Interval != want+" to "+want {
			t.Errorf("a baseline that uses %g times as much gives %+v, want %s", ratio, got, want)
		}
	}
}

func TestAGaugeTellsReportsFromAllowances(t *testing.T) {
	for _, c := range []struct {
		tokens      int64
		unreported  int
		bar, amount string
	}{
		{0, 0, "····················", "0 of 1000"},
		{1, 0, "█···················", "1 of 1000"},
		{999, 0, "███████████████████·", "999 of 1000"},
		{500, 20, "██████▒▒▒▒··········", "500 of 1000"},
		{500, 50, "▒▒▒▒▒▒▒▒▒▒··········", "500 of 1000"},
		{520, 1, "█████████▒··········", "520 of 1000"},
		{30, 1, "█▒··················", "30 of 1000"},
		{1500, 0, "████████████████████", "1500 of 1000, over"},
	} {
		s := stateWith(plan.MetricPassRate)
		s.Form.PerRun.Tokens, s.Spent = 10, control.Spend{Tokens: c.tokens, UnreportedTokens: c.unreported}
		if g := Gauges(s)[0]; g.bar() != c.bar || g.Amount != c.amount {
			t.Errorf("%+v is drawn as %s %s", c, g.bar(), g.Amount)
		}
	}
}

func TestCandidatesWithoutAResultShareARow(t *testing.T) {
	s := stateWith(plan.MetricPassRate, control.Measure{}, control.Measure{})
	for _, invalid := range []string{"a", "b", "c", "", "", "d"} {
		s.Trials = append(s.Trials, control.Trial{Number: len(s.Trials) + 1, Candidate: control.Candidate{Invalid: invalid}})
	}
	var got []string
	for _, row := range Forests(s)[0].Groups[0].Rows {
		got = append(got, row.Label()+" "+row.Status)
	}
	if want := []string{"1 ineligible", "2 ineligible", "3-5 invalid", "6-7 not run", "8 invalid"}; !slices.Equal(got, want) {
		t.Errorf("the rows are %q, want %q", got, want)
	}
}
