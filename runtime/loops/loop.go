package loops

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/store"
	"bclaw/runtime/tree"
)

// Loop is one stored loop.
type Loop struct {
	*engine.State
	// Events holds those that were read; Append does not add to it.
	Events []engine.Event
	Turns  authority.Turns

	dir     store.Dir
	journal *store.Journal
	lock    io.Closer
	fresh   bool
}

const (
	planFile    = "plan.json"
	journalFile = "journal.jsonl"
	headFile    = "head.json"
	lockFile    = "lock"
)

func (s *Store) loop(id string) *Loop {
	dir := s.dir.Sub(id)
	return &Loop{dir: dir, Turns: authority.Turns{Dir: dir.Sub("cells"), Keys: s.Keys, Loop: id, Instance: s.Home.Instance}}
}

func (l *Loop) takeLock() (err error) {
	l.lock, err = l.dir.FS.Lock(l.dir.Join(lockFile))
	if holder, ok := errors.AsType[*store.LockedError](err); ok {
		return fmt.Errorf("loop %s is being driven by %w: wait for it, or follow it with 'bclaw show %[1]s'", l.Turns.Loop, holder)
	}
	return err
}

// Driver says which process drives the loop, or nil if none does.
func (l *Loop) Driver() *store.LockedError { return l.dir.FS.Holder(l.dir.Join(lockFile)) }

func (l *Loop) create(p *plan.Plan, opening engine.Opening, now time.Time) (err error) {
	if err := l.dir.Make(); err != nil {
		return err
	}
	if err := l.Turns.Dir.Make(); err != nil {
		return err
	}
	if _, err := l.dir.Publish(planFile, plan.Canonical(p)); err != nil {
		return err
	}
	if l.journal, err = store.ReadJournal(l.dir, journalFile, l.Turns.Keys); err != nil {
		return err
	}
	if err := l.journal.Open(); err != nil {
		return err
	}
	state, opened := engine.Open(p, opening, now)
	l.State, l.Events, l.Turns.Plan, l.fresh = state, []engine.Event{opened}, p.Digest, true
	return l.Append(opened)
}

// Fresh reports whether the loop was created by this process, and so has no past to pick up.
func (l *Loop) Fresh() bool { return l.fresh }

func (l *Loop) load() (err error) {
	// The head is written after the journal's last line, so it is read before.
	head := l.head()
	if l.journal, err = store.ReadJournal(l.dir, journalFile, l.Turns.Keys); err != nil {
		return err
	}
	if len(l.journal.Lines) == 0 {
		// Only a wish can be made before the first event is durable. With no other cell, the loop has not been opened.
		cells, err := l.Turns.Dir.List()
		if len(slices.DeleteFunc(cells, isWish)) > 0 {
			err = l.cutShort("it is missing or empty")
		}
		return cmp.Or[error](err, unknownLoop(l.Turns.Loop))
	}
	data, err := l.dir.Read(planFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	p, err := plan.Decode(data)
	if err != nil {
		return &store.DamageError{Record: l.dir.Path(planFile), Cause: err.Error()}
	}
	l.State, l.Turns.Plan = engine.NewState(p), p.Digest
	l.Events = make([]engine.Event, len(l.journal.Lines))
	for i, line := range l.journal.Lines {
		if err = json.Unmarshal(line, &l.Events[i]); err == nil {
			err = l.Apply(l.Events[i])
		}
		if err != nil {
			return l.journal.Damaged(i+1, err.Error())
		}
	}
	if head != nil && !l.Status.Closed() {
		return l.journal.Damaged(len(l.Events)+1, "it ends too early: "+headFile+" shows that the loop was closed")
	}
	return nil
}

// cutShort blames the journal for lacking an event that a cell rests on, unless a driver has added to it since it was read.
func (l *Loop) cutShort(cause string) error {
	now, err := store.ReadJournal(l.dir, journalFile, l.Turns.Keys)
	if err != nil || len(now.Lines) > len(l.Events) {
		return err
	}
	return l.journal.Damaged(len(l.Events)+1, cause)
}

// Owns reports whether the loop itself put its branch at tip, which is empty if there is no branch.
func (l *Loop) Owns(tip tree.Commit) bool {
	sealed := func(e engine.Event) bool { return e.Tree != nil && e.Tree.Commit == tip }
	return tip == "" || tip == l.Start.Commit || tip == l.Tree.Commit || slices.ContainsFunc(l.Events, sealed)
}

// Lines returns the journal as it was read: one JSON object and its line end for each of Events.
func (l *Loop) Lines() [][]byte { return l.journal.Lines }

// Append saves events as one batch.
func (l *Loop) Append(events ...engine.Event) error {
	objects := make([][]byte, len(events))
	for i, event := range events {
		var err error
		if objects[i], err = json.Marshal(event, jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
	}
	if err := l.journal.Append(objects...); err != nil {
		return err
	}
	if len(events) > 0 && events[len(events)-1].Kind == engine.Closed {
		// The head is only a cache: without it, readers fold the journal.
		_, _ = l.dir.Publish(headFile, plan.Canonical(l.Summary()))
	}
	return nil
}

// Close lets go of a loop that was created or acquired.
func (l *Loop) Close() error {
	var err error
	if l.journal != nil {
		err = l.journal.Close()
	}
	return errors.Join(err, l.lock.Close())
}

// Tidy removes the drafts that crashes left in a closed loop.
func (l *Loop) Tidy() error { return errors.Join(l.dir.Tidy(), l.Turns.Dir.Tidy(), l.blobs().Tidy()) }

// LogDir is where children's output goes.
func (l *Loop) LogDir() string { return l.dir.Path("logs") }

// RunName starts the names of the logs of the i-th command, from 0, behind the name that is to run now.
func (l *Loop) RunName(i int) string {
	return fmt.Sprintf("%s.%d", evidence.ArtifactID(len(l.Ledger.Items)), i+1)
}

func (l *Loop) blobs() store.Blobs { return store.Blobs{Dir: l.dir.Sub("blobs")} }

// PutBody makes data durable, if it is too long to travel inside its record.
func (l *Loop) PutBody(data []byte) (evidence.Body, error) {
	body := evidence.BodyOf(data)
	if body.Inline() {
		return body, nil
	}
	return body, l.blobs().Put(data)
}

// ReadBody returns a body's whole content.
func (l *Loop) ReadBody(body evidence.Body) (string, error) {
	if body.Inline() {
		return body.Text, nil
	}
	data, err := l.blobs().Get(body.Digest)
	return string(data), err
}

// BodyPath names the file that holds a body which is not inline.
func (l *Loop) BodyPath(body evidence.Body) string { return l.blobs().Path(body.Digest.Hex()) }
