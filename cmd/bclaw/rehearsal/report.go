package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/lang"
	"bclaw/runtime/engine"
)

// Report is what came of some tests.
type Report struct {
	Results []*Result
	// Coverage is nil if only some of the tests ran.
	Coverage *Coverage
}

// Failed counts the tests that failed.
func (r Report) Failed() int {
	return len(slices.DeleteFunc(slices.Clone(r.Results), func(result *Result) bool { return result.Failures == nil }))
}

// Text writes the report for a person.
func (r Report) Text() string {
	var out strings.Builder
	for _, result := range r.Results {
		result.write(&out)
	}
	branches := ""
	if c := r.Coverage; c != nil && c.Total > 0 {
		if len(c.Missed) > 0 {
			out.WriteString("\nBranches that no passing test took:\n")
		}
		for _, b := range c.Missed {
			fmt.Fprintf(&out, "  %s: %s %s\n", diagnostics.Location(b.Range), terminal.Printable(b.Owner), b.Way)
		}
		branches = fmt.Sprintf(" Branches taken: %d of %d.", c.Total-len(c.Missed), c.Total)
	}
	fmt.Fprintf(&out, "\n%s: %d passed, %d failed.%s\n", terminal.Count(len(r.Results), "test"), len(r.Results)-r.Failed(), r.Failed(), branches)
	return out.String()
}

func (r *Result) write(out *strings.Builder) {
	title := terminal.Printable(r.Title())
	if r.Failures == nil {
		fmt.Fprintf(out, "ok    %s\n", title)
		return
	}
	fmt.Fprintf(out, "FAIL  %s\n", title)
	for _, failure := range r.Failures {
		fmt.Fprintf(out, "  %s: %s\n", diagnostics.Location(failure.Range), terminal.Printable(failure.Message))
		out.WriteString(terminal.Lines(diagnostics.Excerpt(failure.Range), "  "))
	}
	around := len(r.Ran)
	if r.Route != nil {
		around = r.fork()
		fmt.Fprintf(out, "  expected: %s\n", routeLine(r.expected(), around, r.Ends.Value))
	}
	ends := Ends(r.Ending)
	if r.Ending.Status == engine.Running || r.Ending.Reason == engine.AwaitingPerson {
		ends = "cut short"
	}
	fmt.Fprintf(out, "  actual:   %s\n", routeLine(r.Ran, around, ends))
	if r.Ending.Detail != "" && r.Ending.Reason != engine.AwaitingPerson {
		fmt.Fprintf(out, "  because:  %s\n", terminal.Printable(r.Ending.Detail))
	}
}

// routeLine writes as much of a route as is near one place in it.
func routeLine(phases []string, around int, ends string) string {
	const near = 12
	from, to := max(0, around-near), min(len(phases), around+near)
	shown := slices.Clone(phases[from:to])
	if from > 0 {
		shown = slices.Insert(shown, 0, fmt.Sprintf("(%d more)", from))
	}
	if to < len(phases) {
		shown = append(shown, fmt.Sprintf("(%d more)", len(phases)-to))
	}
	return terminal.Printable(strings.Join(append(shown, "["+ends+"]"), " → "))
}

// ReportJSON is the report for a program.
type ReportJSON struct {
	Tests    []testJSON    `json:"tests"`
	Passed   int           `json:"passed"`
	Failed   int           `json:"failed"`
	Branches *branchesJSON `json:"branches,omitzero"`
}

type testJSON struct {
	Name     string              `json:"name"`
	Kind     lang.Kind           `json:"target_kind"`
	Target   string              `json:"target"`
	File     string              `json:"file"`
	Line     int                 `json:"line"`
	Passed   bool                `json:"passed"`
	Route    []string            `json:"route"`
	Expected []string            `json:"expected_route,omitzero"`
	Ending   engine.Ending       `json:"ending"`
	Turns    int                 `json:"turns"`
	Failures []diagnostics.Place `json:"failures"`
}

type branchesJSON struct {
	Total  int                 `json:"total"`
	Missed []diagnostics.Place `json:"missed"`
}

// JSON returns the report in the form that --json prints.
func (r Report) JSON() ReportJSON {
	report := ReportJSON{Passed: len(r.Results) - r.Failed(), Failed: r.Failed()}
	for _, result := range r.Results {
		test := testJSON{
			Name: result.Name, Kind: result.Target.Kind, Target: result.Target.Name, File: result.Range.Source.Name, Line: result.Range.Position().Line,
			Passed: result.Failures == nil, Route: result.Ran, Expected: result.expected(), Ending: result.Ending, Turns: result.Turns,
		}
		for _, failure := range result.Failures {
			test.Failures = append(test.Failures, diagnostics.PlaceOf(failure.Message, failure.Range))
		}
		report.Tests = append(report.Tests, test)
	}
	if c := r.Coverage; c != nil {
		report.Branches = &branchesJSON{Total: c.Total}
		for _, b := range c.Missed {
			report.Branches.Missed = append(report.Branches.Missed, diagnostics.PlaceOf(b.Owner+" "+string(b.Way), b.Range))
		}
	}
	return report
}
