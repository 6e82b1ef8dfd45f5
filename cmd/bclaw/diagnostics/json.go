package diagnostics

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/lang"
)

type jsonFault struct {
	Code     lang.Code     `json:"code"`
	Severity lang.Severity `json:"severity"`
	Place
	Hint string `json:"hint"`
	// Trace names the steps of the run; Notes ends with the place of each.
	Trace []string `json:"trace"`
	Notes []Place  `json:"notes"`
}

// JSON writes one object. A fault of a whole file is at its first line.
func JSON(w io.Writer, faults lang.Diagnostics) error {
	var report struct {
		Diagnostics []jsonFault `json:"diagnostics"`
	}
	for _, d := range faults {
		fault := jsonFault{Code: d.Code, Severity: d.Severity, Place: PlaceOf(d.Message, d.Range), Hint: d.Hint}
		for _, note := range d.Notes {
			fault.Notes = append(fault.Notes, PlaceOf(note.Message, note.Range))
		}
		for _, step := range d.Trace {
			fault.Trace = append(fault.Trace, step.Step)
			fault.Notes = append(fault.Notes, PlaceOf(step.Message, step.Range))
		}
		report.Diagnostics = append(report.Diagnostics, fault)
	}
	return writeJSON(w, report)
}

func writeJSON(w io.Writer, report any) error {
	// A file's name need not be UTF-8.
	if err := json.MarshalWrite(w, report, jsontext.AllowInvalidUTF8(true), jsontext.WithIndent("  ")); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w)
	return err
}
