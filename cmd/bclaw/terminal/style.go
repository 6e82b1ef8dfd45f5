package terminal

import (
	"io"
	"os"
	"runtime"

	"golang.org/x/term"

	"bclaw/runtime/evidence"
)

// Style holds the parameters of an ANSI graphics sequence. The empty one is plain text.
type Style string

// Paint returns text in the style.
func (s Style) Paint(text string) string {
	if s == "" || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// Palette holds the styles in which a loop is told. The zero one is plain.
type Palette struct{ Good, Bad, Warning, Active, Strong, Faint Style }

// PaletteFor is plain unless w takes colour.
func PaletteFor(w io.Writer) Palette {
	if !TakesColour(w) {
		return Palette{}
	}
	return Palette{Good: "32", Bad: "31", Warning: "33", Active: "1;36", Strong: "1", Faint: "2"}
}

// Of returns the style of a command's outcome.
func (p Palette) Of(outcome evidence.Outcome) Style {
	if outcome == evidence.Green {
		return p.Good
	}
	return p.Bad
}

// Is reports whether w is a terminal.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// TakesEscapes reports whether w is a terminal that obeys ANSI sequences. A Windows console shows them as text unless it is told not to.
func TakesEscapes(w io.Writer) bool {
	return Is(w) && os.Getenv("TERM") != "dumb" && runtime.GOOS != "windows"
}

// TakesColour is TakesEscapes, unless NO_COLOR is set.
func TakesColour(w io.Writer) bool { return TakesEscapes(w) && os.Getenv("NO_COLOR") == "" }
