package live

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/engine"
)

// total is one figure of a loop's spend. limit is 0 if there is none.
type total struct {
	used, limit float64
	format      func(float64) string
	unit        string
	// guessed is set if some launch did not report the figure.
	guessed bool
}

// totals is the block's first row: a rule, with the time and the spend against the budget.
func (l layout) totals(width int) row {
	figures := l.figures()
	r := l.rule(figures, " of ")
	if r.columns() > width {
		r = l.rule(figures, "/")
	}
	if r.columns() > width {
		// The time stays, and whatever has a limit.
		r = l.rule(append(figures[:1], slices.DeleteFunc(figures[1:], func(t total) bool { return t.limit == 0 })...), "/")
	}
	if room := min(width, 100) - r.columns(); room > 1 {
		r = append(r, span{l.Faint, " " + strings.Repeat("─", room-1)})
	}
	return r
}

func (l layout) figures() []total {
	// The budget counts a launch from its start.
	wall, turns := time.Duration(l.spend.Wall), l.spend.Turns+l.launched
	if l.Status == engine.Running {
		wall += l.now.Sub(l.at)
	}
	figures := []total{
		{used: float64(wall), limit: float64(l.budget.Wall), format: func(n float64) string { return clock(time.Duration(n)) }},
		{used: float64(turns), limit: float64(l.budget.Turns), format: func(n float64) string { return fmt.Sprintf("%.0f", n) }, unit: " turns"},
	}
	if turns == 1 && l.budget.Turns == 0 {
		figures[1].unit = " turn"
	}
	meter := func(m engine.Meter, t total) {
		if t.used, t.guessed = m.Reported, m.Silent+m.Lost > 0; t.limit > 0 {
			t.used = m.Charged(t.limit)
		}
		if t.used > 0 || t.limit > 0 {
			figures = append(figures, t)
		}
	}
	meter(l.spend.Tokens, total{limit: float64(l.budget.Tokens), format: thousands, unit: " tokens"})
	meter(l.spend.Cost, total{limit: l.budget.CostUSD, format: func(n float64) string { return fmt.Sprintf("$%.2f", n) }})
	return figures
}

func (l layout) rule(figures []total, of string) row {
	r := row{{l.Faint, "─ "}}
	if l.Status != engine.Running {
		r = append(r, span{l.Warning, terminal.Status(l.Ending)}, span{l.Faint, " · "})
	}
	for _, t := range figures {
		s := span{text: t.format(t.used)}
		if t.guessed {
			s.text = "~" + s.text
		}
		if t.limit > 0 {
			if s.text += of + t.format(t.limit); t.used >= 0.8*t.limit {
				s.style = l.Warning
			}
		}
		s.text += t.unit
		r = append(r, s, span{l.Faint, " · "})
	}
	return r[:len(r)-1]
}

func thousands(n float64) string {
	switch {
	case n >= 999_500:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", n/1e6), ".0") + "M"
	case n >= 10_000:
		return fmt.Sprintf("%.0fk", n/1e3)
	}
	return fmt.Sprintf("%.0f", n)
}
