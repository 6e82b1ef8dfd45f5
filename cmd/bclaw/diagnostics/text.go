// Package diagnostics writes a plan's faults for people and for programs, and explains their codes.
package diagnostics

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/lang"
)

const traceIntroduction = "Here is a run that shows it:"

// Text writes each fault with its source line, marked, and what to do about it.
func Text(w io.Writer, faults lang.Diagnostics) error {
	p := printer{Writer: bufio.NewWriter(w), palette: paletteFor(w), secret: map[sourceLine]bool{}}
	for _, d := range faults {
		if d.Code == lang.SecretInPlan && !d.Range.IsWhole() && !isMasked(d.Range) {
			p.secret[lineOf(d.Range)] = true
		}
	}
	for _, d := range faults {
		p.fault(d)
	}
	return p.Flush()
}

type printer struct {
	*bufio.Writer
	palette
	// secret holds the lines that no fault may show: that would copy a credential into a log.
	secret map[sourceLine]bool
}

type sourceLine struct {
	file string
	line int
}

func lineOf(r lang.Range) sourceLine { return sourceLine{r.Source.Name, r.Position().Line} }

// isMasked is false for a credential that is known only by the name that it is given.
func isMasked(r lang.Range) bool {
	_, marked, _ := r.Excerpt()
	return strings.Trim(marked, "*") == ""
}

func (p printer) canShow(r lang.Range) bool { return !r.IsWhole() && !p.secret[lineOf(r)] }

func (p printer) fault(d *lang.Diagnostic) {
	alarm := p.error
	if d.Severity == lang.Warning {
		alarm = p.warning
	}
	fmt.Fprintf(p, "%s: %s: %s\n", Location(d.Range), alarm.Paint(fmt.Sprintf("%s[%s]", d.Severity, d.Code)), p.strong.Paint(terminal.Printable(d.Message)))
	if p.canShow(d.Range) && d.Code != lang.SecretInPlan {
		p.excerpt(d.Range, alarm)
	}
	for _, note := range d.Notes {
		fmt.Fprintf(p, "  %s %s: %s\n", p.label.Paint("note:"), Location(note.Range), terminal.Printable(note.Message))
	}
	if len(d.Trace) > 0 {
		p.trace(d.Trace)
	}
	if d.Hint != "" {
		fmt.Fprintf(p, "  %s %s\n", p.label.Paint("hint:"), hintOf(d))
	}
	fmt.Fprintln(p)
}

func (p printer) excerpt(r lang.Range, alarm terminal.Style) {
	before, marked, after := r.Excerpt()
	before, marked = terminal.Printable(before), terminal.Printable(marked)
	line := strconv.Itoa(r.Position().Line)
	carets := strings.Repeat("^", max(1, terminal.Columns(marked)))
	fmt.Fprintf(p, "  %s %s\n", p.faint.Paint(line+" |"), before+marked+terminal.Printable(after))
	fmt.Fprintf(p, "  %s %s\n", p.faint.Paint(terminal.Pad("", len(line))+" |"), terminal.Pad("", terminal.Columns(before))+alarm.Paint(carets))
}

// trace tells the run in two columns, the step and what happens there, with the source under the second.
func (p printer) trace(steps []lang.TraceStep) {
	// One long name must not push every line to the right.
	const widest = 32
	names, places := 0, 0
	for _, step := range steps {
		names = max(names, min(widest, terminal.Columns(terminal.Printable(step.Step))))
		places = max(places, terminal.Columns(Location(step.Range)))
	}
	digits := len(strconv.Itoa(len(steps)))
	fmt.Fprintf(p, "\n  %s\n", traceIntroduction)
	for i, step := range steps {
		number := fmt.Sprintf("    %*d. ", digits, i+1)
		fmt.Fprintf(p, "%s%s  %s\n", number, p.strong.Paint(terminal.Pad(terminal.Printable(step.Step), names)), terminal.Printable(step.Message))
		source := Location(step.Range)
		if p.canShow(step.Range) {
			before, marked, after := step.Range.Excerpt()
			source = terminal.Pad(source, places) + " | " + terminal.Printable(strings.TrimSpace(before+marked+after))
		}
		fmt.Fprintf(p, "%s  %s\n", terminal.Pad("", len(number)+names), p.faint.Paint(source))
	}
	fmt.Fprintln(p)
}

func hintOf(d *lang.Diagnostic) string {
	return terminal.Printable(strings.Join(strings.Fields(d.Hint), " "))
}

// Excerpt writes a range's source line with a mark under it, as Text does, but never in colour.
func Excerpt(r lang.Range) string {
	var out strings.Builder
	p := printer{Writer: bufio.NewWriter(&out)}
	p.excerpt(r, p.error)
	_ = p.Flush() // a strings.Builder takes every write
	return out.String()
}

type palette struct{ error, warning, label, strong, faint terminal.Style }

func paletteFor(w io.Writer) palette {
	if !terminal.TakesColour(w) {
		return palette{}
	}
	return palette{error: "1;31", warning: "1;33", label: "1;36", strong: "1", faint: "2"}
}
