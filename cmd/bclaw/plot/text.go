package plot

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/stats"
)

// With these, a line fits in 80 columns. Any number of steps up to mostSteps divides span, so every tick has a cell.
const (
	span       = 24
	gaugeCells = 20
	// headEvery repeats the axis in a long plot, so that one is on the screen.
	headEvery = 25
)

// Text draws a campaign's plots. No mark depends on colour.
func Text(s *control.State, colours terminal.Palette) string {
	var b strings.Builder
	forests := Forests(s)
	if forests == nil {
		b.WriteString("\nNo candidate has been measured.\n")
	}
	for _, f := range forests {
		f.text(&b, colours)
	}
	b.WriteString("\n" + colours.Strong.Paint("Spent, against each ceiling") + "\n")
	unreported := false
	for _, g := range Gauges(s) {
		line := fmt.Sprintf("  %-16s  %s  %s", g.Name, g.bar(), g.Amount)
		if g.Note != "" {
			line, unreported = line+"; "+g.Note, true
		}
		b.WriteString(line + "\n")
	}
	if unreported {
		b.WriteString(colours.Faint.Paint("  ▒ the allowance of runs that reported nothing: their real use is unknown") + "\n")
	}
	return b.String()
}

// bar is empty only for nothing, and full only at the ceiling.
func (g Gauge) bar() string {
	cells := func(share float64) int {
		if share == 0 {
			return 0
		}
		return max(1, int(share*gaugeCells+slack))
	}
	used, known := cells(g.Used), cells(g.Known)
	if g.Known < g.Used && known == used {
		// Each part gets a cell.
		used = max(used, 1+min(1, cells(g.Known)))
		known = used - 1
	}
	return strings.Repeat("█", known) + strings.Repeat("▒", used-known) + strings.Repeat("·", gaugeCells-used)
}

func (f Forest) text(b *strings.Builder, colours terminal.Palette) {
	line := func(style terminal.Style, label, drawing string, n Figures, status string) {
		text := fmt.Sprintf("%-8s%-*s%6s  %-16s %7s %s", label, span+5, drawing, n.Gain, n.Interval, n.Missing, status)
		b.WriteString(style.Paint(strings.TrimRight(text, " ")) + "\n")
	}
	b.WriteString("\n" + colours.Strong.Paint(f.Title+"; right is better") + "\n")
	for _, group := range f.Groups {
		for i, row := range group.Rows {
			if i%headEvery == 0 {
				b.WriteString("\n")
				line(colours.Faint, group.Name, f.labels(), Figures{Gain: "gain", Interval: "95% interval", Missing: "missing"}, "verdict")
			}
			label := fmt.Sprintf("%7s", row.Label())
			if row.Nominee {
				label += "*"
			}
			line(styleOf(row.Verdict, colours), label, "  "+f.draw(row), row.Figures, row.Status)
		}
	}
	legend := "  ● estimate  ─ interval  │ zero  ┊ " + f.BarName
	if slices.ContainsFunc(f.Groups[0].Rows, func(r Row) bool { return r.Nominee }) {
		legend += "  * nominee"
	}
	b.WriteString("\n" + colours.Faint.Paint(legend) + "\n")
	if f.Imputed {
		b.WriteString(colours.Faint.Paint("  × the gain that is judged, with the worst values for the missing pairs") + "\n")
	}
}

func styleOf(verdict control.Verdict, colours terminal.Palette) terminal.Style {
	return map[control.Verdict]terminal.Style{
		control.Better: colours.Good, control.Worse: colours.Bad, control.Unsafe: colours.Bad,
		control.Undecided: colours.Warning, control.Ineligible: colours.Warning,
	}[verdict]
}

// cell never rounds a value onto zero: which side it is on is what the plot is for.
func (a Axis) cell(value float64) int {
	at := func(value float64) int { return int(math.Round(a.Share(value) * span)) }
	switch zero := at(0); {
	case value > stats.Tolerance:
		return min(span, max(at(value), zero+1))
	case value < -stats.Tolerance:
		return max(0, min(at(value), zero-1))
	default:
		return zero
	}
}

// labels centres each tick's over its cell, in a line that starts two columns before the drawing.
func (f Forest) labels() (line string) {
	for _, tick := range f.Axis.Ticks() {
		if gap := max(1, 2+f.Axis.cell(tick.Value)-len(tick.Label)/2) - len(line); gap > 0 {
			line += strings.Repeat(" ", gap) + tick.Label
		}
	}
	return line
}

func (f Forest) draw(row Row) string {
	cells, at := []rune(strings.Repeat(" ", span+1)), f.Axis.cell
	zero := '│'
	if row.Interval != nil {
		low, high := at(row.Interval.Low), at(row.Interval.High)
		for i := low; i <= high; i++ {
			cells[i] = '─'
		}
		switch {
		case low < at(0) && at(0) < high:
			zero = '┼'
		case low < high && low == at(0):
			zero = '├'
		case low < high && high == at(0):
			zero = '┤'
		}
	}
	cells[at(f.Bar)] = '┊'
	cells[at(0)] = zero
	if row.Worst != nil {
		cells[at(*row.Worst)] = '×'
	}
	if row.Estimate != nil {
		cells[at(*row.Estimate)] = '●'
	}
	return string(cells)
}
