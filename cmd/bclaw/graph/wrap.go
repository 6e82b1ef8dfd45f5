package graph

import (
	"strings"

	"bclaw/cmd/bclaw/terminal"
)

// wrap breaks text at spaces, and inside any word that is too wide. It counts columns, which wrappers that count runes get wrong for CJK.
func wrap(text string, columns int) (lines []string) {
	current, used := "", 0
	flush := func() { lines, current, used = append(lines, current), "", 0 }
	for word := range strings.FieldsSeq(text) {
		if used > 0 && used+1+terminal.Columns(word) > columns {
			flush()
		} else if current != "" {
			current, used = current+" ", used+1
		}
		for _, r := range word {
			width := terminal.Columns(string(r))
			if used > 0 && used+width > columns {
				flush()
			}
			current, used = current+string(r), used+width
		}
	}
	return append(lines, current)
}
