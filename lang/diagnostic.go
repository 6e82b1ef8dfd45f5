package lang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Diagnostic is one fault.
type Diagnostic struct {
	Code     Code
	Severity Severity
	Message  string
	Range    Range
	// Hint says what to do about it.
	Hint string
	// Meant is the right spelling, if the hint suggests one.
	Meant string
	Notes []Note
	// Trace is the run that shows the fault, if it takes a run to show it.
	Trace []TraceStep
}

// Note points at another place that bears on a fault.
type Note struct {
	Message string
	Range   Range
}

// TraceStep says what happens at one step of a run.
type TraceStep struct {
	Step string
	Note
}

// Hintf sets the hint.
func (d *Diagnostic) Hintf(format string, args ...any) *Diagnostic {
	d.Hint, d.Meant = fmt.Sprintf(format, args...), ""
	return d
}

// Note adds a note, unless there is no place to point at.
func (d *Diagnostic) Note(at Range, message string) *Diagnostic {
	if !at.IsWhole() {
		d.Notes = append(d.Notes, Note{message, at})
	}
	return d
}

// Suggest makes the hint a spelling, if there is one.
func (d *Diagnostic) Suggest(spelling string) *Diagnostic {
	if spelling != "" {
		d.Hintf("did you mean %q?", spelling).Meant = spelling
	}
	return d
}

// Diagnostics is a list of faults.
type Diagnostics []*Diagnostic

// Add appends a fault and returns it, for a hint or a note to be added.
func (ds *Diagnostics) Add(code Code, at Range, format string, args ...any) *Diagnostic {
	d := &Diagnostic{Code: code, Severity: code.Severity(), Range: at, Message: maskSecrets(fmt.Sprintf(format, args...))}
	*ds = append(*ds, d)
	return d
}

// Errors leaves out the warnings.
func (ds Diagnostics) Errors() Diagnostics {
	return slices.DeleteFunc(slices.Clone(ds), func(d *Diagnostic) bool { return d.Severity != Error })
}

// HasErrors reports whether any fault is an error.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d *Diagnostic) bool { return d.Severity == Error })
}

// Sorted orders the faults by file and position, and drops repeats.
func (ds Diagnostics) Sorted() Diagnostics {
	compare := func(a, b *Diagnostic) int {
		return cmp.Or(
			strings.Compare(a.Range.Source.Name, b.Range.Source.Name), cmp.Compare(a.Range.Start, b.Range.Start),
			cmp.Compare(a.Code, b.Code), strings.Compare(a.Message, b.Message))
	}
	sorted := slices.SortedStableFunc(slices.Values(ds), compare)
	return slices.CompactFunc(sorted, func(a, b *Diagnostic) bool { return compare(a, b) == 0 })
}

// OneOf lists alternatives for a message.
func OneOf(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = fmt.Sprintf("%q", word)
	}
	if last := len(quoted) - 1; last > 0 {
		return strings.Join(quoted[:last], ", ") + " or " + quoted[last]
	}
	return strings.Join(quoted, "")
}
