package diagnostics

import (
	"io"

	"bclaw/cmd/bclaw/terminal"
)

type palette struct{ error, warning, label, strong, faint terminal.Style }

func paletteFor(w io.Writer) palette {
	if !terminal.TakesColour(w) {
		return palette{}
	}
	return palette{error: "1;31", warning: "1;33", label: "1;36", strong: "1", faint: "2"}
}
