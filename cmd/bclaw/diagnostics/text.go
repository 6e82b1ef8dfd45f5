// Package diagnostics writes a plan's faults for people and for programs.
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

// Text writes each fault with its source line, marked, and what to do about it.
func Text(w io.Writer, faults lang.Diagnostics) error {
	out := bufio.NewWriter(w)
	for _, d := range faults {
		fmt.Fprintf(out, "%s: %s[%s]: %s\n", location(d.Range), d.Severity, d.Code, terminal.Printable(d.Message))
		// Showing the line would copy the credential into a log.
		if !d.Range.IsWhole() && d.Code != lang.SecretInPlan {
			excerpt(out, d.Range)
		}
		for _, note := range d.Notes {
			fmt.Fprintf(out, "  note: %s: %s\n", location(note.Range), terminal.Printable(note.Message))
		}
		for i, step := range d.Trace {
			fmt.Fprintf(out, "  %d. %s: %s: %s\n", i+1, location(step.Range), terminal.Printable(step.Step), terminal.Printable(step.Message))
		}
		if d.Hint != "" {
			fmt.Fprintf(out, "  hint: %s\n", terminal.Printable(strings.Join(strings.Fields(d.Hint), " ")))
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}

func location(r lang.Range) string {
	name := terminal.Printable(r.Source.Name)
	if r.IsWhole() {
		return name
	}
	at := r.Position()
	return fmt.Sprintf("%s:%d:%d", name, at.Line, at.Column)
}

func excerpt(out io.Writer, r lang.Range) {
	before, marked, after := r.Excerpt()
	before, marked = terminal.Printable(before), terminal.Printable(marked)
	line := strconv.Itoa(r.Position().Line)
	fmt.Fprintf(out, "  %s | %s\n", line, before+marked+terminal.Printable(after))
	fmt.Fprintf(out, "  %*s | %*s%s\n", len(line), "", terminal.Columns(before), "", strings.Repeat("^", max(1, terminal.Columns(marked))))
}
