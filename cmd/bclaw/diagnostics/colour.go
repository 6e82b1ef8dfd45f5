package diagnostics

import (
	"io"
	"os"
	"runtime"

	"golang.org/x/term"
)

// style holds the parameters of an ANSI graphics sequence. The empty one is plain text.
type style string

func (s style) paint(text string) string {
	if s == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

type palette struct{ error, warning, label, strong, faint style }

// paletteFor is plain for all but a terminal. A Windows console shows the sequences as text unless it is told not to.
func paletteFor(w io.Writer) palette {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || runtime.GOOS == "windows" {
		return palette{}
	}
	return palette{error: "1;31", warning: "1;33", label: "1;36", strong: "1", faint: "2"}
}
