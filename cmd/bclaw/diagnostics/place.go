package diagnostics

import (
	"fmt"
	"path/filepath"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/lang"
	"bclaw/runtime/paths"
)

// Location writes FILE:LINE:COLUMN, or the name alone for a whole file.
func Location(r lang.Range) string {
	name := terminal.Printable(r.Source.Name)
	if r.IsWhole() {
		return name
	}
	at := r.Position()
	return fmt.Sprintf("%s:%d:%d", name, at.Line, at.Column)
}

// Place is a message about a place, in the form that every JSON report gives it.
type Place struct {
	Message string `json:"message"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
}

// PlaceOf puts a message at the start of a range.
func PlaceOf(message string, r lang.Range) Place {
	at := r.Position()
	return Place{message, r.Source.Name, at.Line, at.Column}
}

// pathFrom names a file as code hosts do: from the repository's top, with slashes.
// The name of a file that is not below top is absolute.
func pathFrom(top string, src *lang.Source) (path string, below bool) {
	path = lang.RealPath(src.Name)
	if rel, inside := paths.Below(top, path); inside {
		return rel, true
	}
	return filepath.ToSlash(path), false
}

// endOf is the position just after r.
func endOf(r lang.Range) lang.Position {
	r.Start = r.End
	return r.Position()
}
