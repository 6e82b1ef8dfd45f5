// Package diagnostics writes a plan's faults for people and for programs.
package diagnostics

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"bclaw/lang"
)

// Text writes each fault with its source line, marked, and what to do about it.
func Text(w io.Writer, faults lang.Diagnostics) error {
	out := bufio.NewWriter(w)
	for _, d := range faults {
		fmt.Fprintf(out, "%s: %s[%s]: %s\n", location(d.Range), d.Severity, d.Code, printable(d.Message))
		// Showing the line would copy the credential into a log.
		if !d.Range.IsWhole() && d.Code != lang.SecretInPlan {
			excerpt(out, d.Range)
		}
		for _, note := range d.Notes {
			fmt.Fprintf(out, "  note: %s: %s\n", location(note.Range), printable(note.Message))
		}
		for i, step := range d.Trace {
			fmt.Fprintf(out, "  %d. %s: %s: %s\n", i+1, location(step.Range), printable(step.Step), printable(step.Message))
		}
		if d.Hint != "" {
			fmt.Fprintf(out, "  hint: %s\n", printable(strings.Join(strings.Fields(d.Hint), " ")))
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}

func location(r lang.Range) string {
	name := printable(r.Source.Name)
	if r.IsWhole() {
		return name
	}
	at := r.Position()
	return fmt.Sprintf("%s:%d:%d", name, at.Line, at.Column)
}

func excerpt(out io.Writer, r lang.Range) {
	before, marked, after := r.Excerpt()
	before, marked = printable(before), printable(marked)
	line := strconv.Itoa(r.Position().Line)
	fmt.Fprintf(out, "  %s | %s\n", line, before+marked+printable(after))
	fmt.Fprintf(out, "  %*s | %*s%s\n", len(line), "", columns(before), "", strings.Repeat("^", max(1, columns(marked))))
}

// printable escapes whatever could steer a terminal or reorder a line.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\t':
			b.WriteString("    ")
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// columns is the room that s takes in a terminal.
func columns(s string) int {
	n := 0
	for _, r := range s {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n += 2
		} else if !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
			n++
		}
	}
	return n
}
