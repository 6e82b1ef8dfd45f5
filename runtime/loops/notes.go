package loops

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"bclaw/runtime/evidence"
	"bclaw/runtime/store"
)

// Note is an artifact that someone added from outside any turn. It is kept
// apart from the evidence, so no policy can let it open a gate.
type Note struct {
	ID   string        `json:"id"`
	Type string        `json:"type"`
	At   time.Time     `json:"at"`
	Body evidence.Body `json:"body"`
}

// The limits on a loop's notes.
const (
	maxNotes    = 1000
	maxNoteSize = 1 << 20
)

func (l *Loop) noteCell(n int) store.Cell[Note] { return cell[Note](l, fmt.Sprintf("note_%d", n)) }

// AddNote records one, and returns its id.
func (l *Loop) AddNote(kind, text string, now time.Time) (string, error) {
	if !regexp.MustCompile(`^[\pL\pN_-]{1,100}$`).MatchString(kind) {
		return "", errors.New("an artifact's type is a name of up to 100 letters, digits, - and _")
	} else if text == "" || len(text) > maxNoteSize {
		return "", fmt.Errorf("an artifact needs a body, of at most %d MB", maxNoteSize>>20)
	}
	body, err := l.PutBody([]byte(text))
	for n := 1; err == nil && n <= maxNotes; n++ {
		if cell := l.noteCell(n); !cell.Taken() {
			var won bool
			if won, err = cell.Publish(&Note{cell.Name, kind, now, body}); won {
				return cell.Name, err
			}
		}
	}
	if err == nil {
		err = fmt.Errorf("loop %s has %d added artifacts, which is the limit", l.Loop, maxNotes)
	}
	return "", err
}

// Notes returns them all, oldest first.
func (l *Loop) Notes() (notes []Note, err error) {
	for {
		note, err := l.noteCell(len(notes) + 1).Read()
		if note == nil {
			return notes, err
		}
		notes = append(notes, *note)
	}
}

// Artifact returns the body of the artifact with an id, or else of the latest evidence of a type.
func (l *Loop) Artifact(name string) (string, error) {
	notes, err := l.Notes()
	if err != nil {
		return "", err
	}
	var found *evidence.Body
	types := map[string]bool{}
	consider := func(id, kind string, body evidence.Body) {
		if types[kind] = true; id == name || kind == name {
			found = &body
		}
	}
	for _, note := range notes {
		// A note must not pass for the loop's own product, so it answers only to its id.
		consider(note.ID, note.ID, note.Body)
	}
	for _, item := range l.Ledger.Items {
		consider(item.ID, item.Type, item.Body)
	}
	switch {
	case found != nil:
		return l.ReadBody(*found)
	case len(types) == 0:
		return "", fmt.Errorf("loop %s has no artifacts yet", l.Loop)
	}
	return "", fmt.Errorf("loop %s has no artifact %q; it has %s", l.Loop, name, strings.Join(slices.Sorted(maps.Keys(types)), ", "))
}
