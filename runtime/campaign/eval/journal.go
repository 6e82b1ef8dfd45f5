package eval

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
	"bclaw/runtime/store"
)

// An experiment's folder holds:
//
//	journal.jsonl  opened, then launched and settled for each observation
//	report.json    made from the journal
//	notes/         blobs
//	logs/          for the observations that did not pass
//	lock, family/  who runs it, and how to find the processes of a run that was killed
const (
	journalFile = "journal.jsonl"
	reportFile  = "report.json"
	logsDir     = "logs"
	lockFile    = "lock"
	familyDir   = "family"
)

// An event has one of its last three members.
type event struct {
	At       time.Time    `json:"at"`
	Opened   *opening     `json:"opened,omitzero"`
	Launched *int         `json:"launched,omitzero"`
	Settled  *Observation `json:"settled,omitzero"`
}

type opening struct {
	Version int         `json:"format_version"`
	Plan    plan.Digest `json:"plan_digest"`
}

// replay folds what earlier runs saved, and makes the journal ready for more.
func (r *run) replay(keys store.Keys) (err error) {
	if r.journal, err = store.ReadJournal(store.Root(store.Disk(r.dir)), journalFile, keys); err != nil {
		return fmt.Errorf("%w: to start afresh, move %s aside or choose another output folder", err, r.dir)
	}
	for i, line := range r.journal.Lines {
		var e event
		switch err := json.Unmarshal(line, &e); {
		case e.Opened != nil && e.Opened.Version > store.Version:
			return fmt.Errorf("%s has format version %d and this bclaw reads up to %d: upgrade bclaw", r.dir, e.Opened.Version, store.Version)
		case err != nil:
			return r.journal.Damaged(i+1, err.Error())
		case i == 0 && (e.Opened == nil || e.Opened.Plan != r.Digest):
			return r.journal.Damaged(1, "it is another experiment's")
		}
		r.apply(e)
	}
	r.progress.Earlier, r.progress.Lost, r.progress.Running = r.progress.Settled, r.progress.Running, 0
	if err := r.journal.Open(); err != nil || len(r.journal.Lines) > 0 {
		return err
	}
	return r.save(event{Opened: &opening{store.Version, r.Digest}})
}

func (r *run) save(e event) error {
	e.At = time.Now().UTC().Truncate(time.Millisecond)
	if err := r.journal.Append(plan.Canonical(e)); err != nil {
		return err
	}
	r.apply(e)
	return nil
}

func (r *run) apply(e event) {
	if r.updated = e.At; e.Opened != nil {
		r.created = e.At
	}
	if e.Launched != nil {
		r.progress.Running++
	}
	if e.Settled != nil {
		r.seen[e.Settled.Index] = e.Settled
		r.progress.Running--
		r.progress.Settled++
	}
}
