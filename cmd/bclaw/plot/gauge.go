package plot

import (
	"fmt"
	"time"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/campaign/control"
)

// Gauge is the use of one ceiling.
type Gauge struct {
	Name, Amount string
	// Used is a share of the ceiling, at most 1. Known is the part of it that was measured or reported.
	Used, Known float64
	// Note counts the runs that were charged their allowance.
	Note string
}

// Gauges returns one for each ceiling.
func Gauges(s *control.State) []Gauge {
	most, spent, each := s.Form.Ceilings, s.Spent, s.Form.PerRun
	count := func(name string, used, ceiling int) Gauge {
		return gauge(name, fmt.Sprintf("%d of %d", used, ceiling), float64(used), float64(ceiling), 0, 0)
	}
	invalid, nonImproving := s.Streaks()
	// Streaks takes every evaluated candidate for one that did not improve, which holds only while the search goes on.
	for _, trial := range s.Trials {
		if trial.Explored != nil && trial.Explored.Verdict == control.Better {
			nonImproving--
		}
	}
	wall := time.Duration(spent.Wall).Round(100 * time.Millisecond)
	return []Gauge{
		gauge("tokens", fmt.Sprintf("%d of %d", spent.Tokens, most.Tokens), float64(spent.Tokens), float64(most.Tokens), spent.UnreportedTokens, float64(each.Tokens)),
		gauge("cost", fmt.Sprintf("%.6g of %g %s", spent.Cost, most.Cost, terminal.Printable(most.Currency)), spent.Cost, most.Cost, spent.UnreportedCost, each.Cost),
		gauge("running time", fmt.Sprintf("%s of %s", wall, most.Wall), float64(spent.Wall), float64(most.Wall), 0, 0),
		count("candidates", len(s.Trials), most.Candidates),
		count("iterations", s.Iterations, most.Iterations),
		count("invalid in a row", invalid, most.Invalid),
		count("non-improving", nonImproving, most.NonImproving),
	}
}

func gauge(name, amount string, used, ceiling float64, unreported int, allowance float64) Gauge {
	share := func(part float64) float64 {
		// Sums of costs are inexact, so what is left of one after its allowances may not be quite zero.
		if part <= used*slack {
			return 0
		}
		return min(1, part/ceiling)
	}
	g := Gauge{Name: name, Amount: amount, Used: share(used), Known: share(used - float64(unreported)*allowance)}
	if used > ceiling*(1+slack) {
		g.Amount += ", over"
	}
	if unreported > 0 {
		g.Note = terminal.Count(unreported, "run") + " unreported"
	}
	return g
}

const slack = 1e-9
