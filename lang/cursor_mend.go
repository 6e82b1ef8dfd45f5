package lang

import (
	"iter"
	"strings"
)

// Mendings yields the text of src, and then guesses at it with the statement
// at the offset finished or left out, best first. One that parses shows what the file declares.
func Mendings(src *Source, offset int) iter.Seq[string] {
	return func(yield func(string) bool) {
		text, cue := src.Text, src.IsCUE()
		s := scan(text[:offset], cue)
		lineStart := strings.LastIndexByte(text[:offset], '\n') + 1
		line, _, _ := strings.Cut(text[offset:], "\n")
		var statement int
		for _, open := range s.open {
			if open.kind == bodyScope {
				statement = open.statement
			}
		}
		// Blanks keep the rest of the file at its offsets.
		without := func(from, to int) string {
			lines := strings.Split(text[from:to], "\n")
			for i := range lines {
				lines[i] = strings.Repeat(" ", len(lines[i]))
			}
			return text[:from] + strings.Join(lines, "\n") + text[to:]
		}
		guesses := []string{
			text,
			without(statement, offset+len(line)-len(strings.TrimLeft(line[len(wordAt(line)):], `")]#`))),
			without(statement, offset+len(line)),
			without(lineStart, offset+len(line)),
			text[:offset] + `""` + text[offset:],
			text[:offset] + s.closers(lineStart+1) + text[offset:],
		}
		for _, guess := range guesses {
			closers := strings.Join(strings.Split(scan(guess, cue).closers(0), ""), "\n")
			if cue {
				closers = strings.ReplaceAll(closers, "\n", ",\n")
			}
			if !yield(guess + "\n" + closers) {
				return
			}
		}
	}
}
