package diagnostics

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/lang"
)

// GitHub writes one workflow command for each fault, with paths from the folder top.
//
// The escapes are those that ActionCommand.cs in actions/runner undoes. The runner also obeys
// "##[" anywhere in a line that is no "::" command, so nothing is written outside of one.
func GitHub(w io.Writer, faults lang.Diagnostics, top string) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	out := bufio.NewWriter(w)
	for _, d := range faults {
		fmt.Fprintf(out, "::%s ", d.Severity)
		if src := d.Range.Source; !src.IsBuiltin() {
			path, _ := pathFrom(top, src)
			start, end := d.Range.Position(), endOf(d.Range)
			fmt.Fprintf(out, "file=%s,line=%d,col=%d,", property.Replace(terminal.Printable(path)), start.Line, start.Column)
			// Only a span within one line may have columns. Its end is the last character.
			if end.Line == start.Line && end.Column > start.Column {
				fmt.Fprintf(out, "endColumn=%d,", end.Column-1)
			}
		}
		fmt.Fprintf(out, "title=%s::%s\n", d.Code, data.Replace(annotation(d)))
	}
	return out.Flush()
}

// annotation starts with the place, since a job's log shows the message alone.
func annotation(d *lang.Diagnostic) string {
	lines := []string{fmt.Sprintf("%s: %s [%s]", Location(d.Range), d.Message, d.Code)}
	for _, note := range d.Notes {
		lines = append(lines, fmt.Sprintf("note: %s: %s", Location(note.Range), note.Message))
	}
	if len(d.Trace) > 0 {
		lines = append(lines, traceIntroduction)
	}
	for i, step := range d.Trace {
		lines = append(lines, fmt.Sprintf("%d. %s: %s (%s)", i+1, step.Step, step.Message, Location(step.Range)))
	}
	if d.Hint != "" {
		lines = append(lines, "hint: "+hintOf(d))
	}
	for i, line := range lines {
		lines[i] = terminal.Printable(line)
	}
	return strings.Join(lines, "\n")
}
