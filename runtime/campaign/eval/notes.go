package eval

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
)

// Notes is what an adapter left in notes/ on its first pass. The second pass of that task, arm and repetition gets it.
type Notes struct {
	Outcome NotesOutcome `json:"outcome"`
	Files   []NoteFile   `json:"files,omitempty"`
}

// NotesOutcome says whether there are notes.
type NotesOutcome string

const (
	notesUnused  NotesOutcome = "not_applicable"
	notesKept    NotesOutcome = "success"
	notesNone    NotesOutcome = "no_notes"
	notesFailed  NotesOutcome = "failed"
	notesSkipped NotesOutcome = "skipped"
)

// NoteFile names a blob beside the journal.
type NoteFile struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
	Bytes  int    `json:"bytes"`
}

const (
	maxNotes     = 10_000
	maxNoteBytes = 16 << 20
)

// keepNotes fails only if the store does.
func (r *run) keepNotes(f *folder) (Notes, error) {
	dir, failed := filepath.Join(f.dir, notesDir), Notes{Outcome: notesFailed}
	types, err := walk(dir)
	if !occupied(dir) || err == nil && len(types) == 0 {
		return Notes{Outcome: notesNone}, nil
	} else if err != nil || len(types) > maxNotes {
		return failed, nil //nolint:nilerr // The adapter's fault is an outcome.
	}
	notes, room := Notes{Outcome: notesKept}, maxNoteBytes
	for _, name := range slices.Sorted(maps.Keys(types)) {
		content, err := readPlain(dir, name, int64(room))
		if err != nil || !wire.IsLocalPath(name) || r.private(name) {
			return failed, nil //nolint:nilerr // The adapter's fault is an outcome.
		}
		room -= len(content)
		content = r.mask.ValuesOnly().Overwrite(content)
		if err := r.blobs.Put(content); err != nil {
			return failed, err
		}
		notes.Files = append(notes.Files, NoteFile{name, plan.Sum(content).Hex(), len(content)})
	}
	return notes, nil
}

func (r *run) giveNotes(f *folder, notes Notes) error {
	for _, note := range notes.Files {
		content, err := r.blobs.Get(plan.Digest("sha256:" + note.Digest))
		if err == nil {
			err = writeFile(filepath.Join(f.dir, notesDir, note.Path), content, os.FileMode(0o400))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
