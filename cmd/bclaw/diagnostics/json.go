package diagnostics

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/lang"
)

type jsonPlace struct {
	Message string `json:"message"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
}

type jsonFault struct {
	Code     lang.Code     `json:"code"`
	Severity lang.Severity `json:"severity"`
	jsonPlace
	Hint string `json:"hint"`
	// Trace names the steps of the run; Notes ends with the place of each.
	Trace []string    `json:"trace"`
	Notes []jsonPlace `json:"notes"`
}

func placeOf(message string, r lang.Range) jsonPlace {
	at := r.Position()
	return jsonPlace{message, r.Source.Name, at.Line, at.Column}
}

// JSON writes one object. A fault of a whole file is at its first line.
func JSON(w io.Writer, faults lang.Diagnostics) error {
	var report struct {
		Diagnostics []jsonFault `json:"diagnostics"`
	}
	for _, d := range faults {
		fault := jsonFault{Code: d.Code, Severity: d.Severity, jsonPlace: placeOf(d.Message, d.Range), Hint: d.Hint}
		for _, note := range d.Notes {
			fault.Notes = append(fault.Notes, placeOf(note.Message, note.Range))
		}
		for _, step := range d.Trace {
			fault.Trace = append(fault.Trace, step.Step)
			fault.Notes = append(fault.Notes, placeOf(step.Message, step.Range))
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
