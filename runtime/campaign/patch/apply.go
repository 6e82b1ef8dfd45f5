package patch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/store"
)

// Applier applies one proposal, and rolls it back. After a kill or an error,
// calling any method again picks up from the ledger. The caller must keep other
// appliers out of the checkout; editors need not be kept out.
type Applier struct {
	// Top is the real path of the checkout.
	Top      string
	Proposal plan.Digest
	Changes  []Change
	// Revalidate says why the proposal no longer holds, apart from its files, or "".
	Revalidate func() (stale string, err error)
	// Ledger is a folder for cells. Blobs holds every post-image, and takes the backups.
	Ledger store.Dir
	Blobs  store.Blobs
	Keys   store.Keys

	// before lets a test fail, or edit, ahead of any operation on the checkout.
	before func(op string) error
}

// Apply writes all of the proposal or none. With an error it may have left a part, which the next call takes out.
func (a *Applier) Apply() (*Result, error) {
	if ended, err := a.Recover(); ended != nil || err != nil {
		return ended, err
	}
	entries, err := a.begin()
	if isConflict(err) {
		return a.end(applyEnded, Result{Outcome: Refused, Reason: err.Error()})
	} else if err != nil {
		return nil, err
	}
	done, err := a.replace(entries, entry.before, entry.after, a.revalidate)
	if err == nil {
		return a.end(applyEnded, Result{Outcome: Applied})
	}
	if !isConflict(err) {
		_, undoing := a.Recover()
		return nil, errors.Join(err, undoing)
	}
	if ended, err := a.undo(entries, done); ended != nil || err != nil {
		return ended, err
	}
	return a.end(applyEnded, Result{Outcome: Refused, Reason: err.Error()})
}

// Recover returns how the application ended. If it has not, Recover takes out whatever it wrote, and returns nil.
func (a *Applier) Recover() (*Result, error) {
	if ended, err := cell[Result](a, applyEnded).Rely(); ended != nil || err != nil {
		return ended, err
	}
	begun, err := cell[intent](a, applyBegun).Rely()
	if begun == nil || err != nil {
		return nil, err
	}
	return a.undo(begun.Entries, len(begun.Entries))
}

// undo restores the first n files of an application that did not finish. It has a result only if it could not.
func (a *Applier) undo(entries []entry, n int) (*Result, error) {
	written, edited := a.survey(entries[:n], true)
	if edited != nil && !isConflict(edited) {
		return nil, edited
	}
	_, err := a.replace(written, entry.after, entry.before, nil)
	if err = cmp.Or(err, edited, a.tidy(entries[n:])); isConflict(err) {
		return a.manual(applyEnded, entries, fmt.Errorf("the application was cut short, and %w", err))
	}
	return nil, err
}

// Rollback restores every file, if each still holds what Apply wrote, and otherwise none.
func (a *Applier) Rollback() (*Result, error) {
	if ended, err := cell[Result](a, rollbackEnded).Rely(); ended != nil || err != nil {
		return ended, err
	}
	applied, err := cell[Result](a, applyEnded).Rely()
	if err != nil {
		return nil, err
	}
	begun, err := cell[intent](a, applyBegun).Read()
	if err != nil || begun == nil || applied == nil || applied.Outcome != Applied {
		return nil, cmp.Or(err, errors.New("the ledger shows no applied proposal to roll back"))
	}
	written, err := a.survey(begun.Entries, a.RollingBack())
	if err == nil {
		_, err = cell[intent](a, rollbackBegun).Publish(begun)
	}
	if err == nil {
		_, err = a.replace(written, entry.after, entry.before, nil)
	}
	if isConflict(err) {
		return a.manual(rollbackEnded, begun.Entries, err)
	} else if err != nil {
		return nil, err
	}
	return a.end(rollbackEnded, Result{Outcome: Restored})
}

// RollingBack reports whether a rollback has begun to write, and so must be finished.
func (a *Applier) RollingBack() bool { return cell[intent](a, rollbackBegun).Taken() }

func (a *Applier) revalidate() error {
	stale, err := a.Revalidate()
	if err == nil && stale != "" {
		return conflict(stale)
	}
	return err
}

// begin checks every precondition, makes the backups durable, and publishes the intent.
func (a *Applier) begin() ([]entry, error) {
	if err := a.revalidate(); err != nil {
		return nil, err
	}
	begun := intent{Proposal: a.Proposal}
	for _, change := range a.Changes {
		e, err := a.backUp(change)
		if err != nil {
			return nil, err
		}
		begun.Entries = append(begun.Entries, e)
	}
	held, _, err := cell[intent](a, applyBegun).Decide(&begun)
	if err == nil && (held.Proposal != a.Proposal || !slices.Equal(held.Entries, begun.Entries)) {
		err = conflict("the proposal is not the one whose application was begun")
	}
	return begun.Entries, err
}

// Stale says why some file is not its change's pre-image, or "". It writes nothing.
func Stale(top string, changes ...Change) (string, error) {
	for _, change := range changes {
		if _, _, err := (&Applier{Top: top}).preImage(change); isConflict(err) {
			return err.Error(), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}

func (a *Applier) preImage(change Change) (e entry, before []byte, err error) {
	e = entry{Path: change.Path, Perm: 0o644, Before: change.Before, After: change.After}
	if change.Mode == Executable {
		e.Perm = 0o755
	}
	err = a.at(e, func(p *place) error {
		found, data, err := p.read(p.name)
		switch {
		case err != nil || found == (image{}) && change.Before == "":
			return err
		case !found.perm.IsRegular():
			return conflict(e.Path + " is a symbolic link, or some other thing than a plain file")
		case found.digest == "", found.digest != change.Before && plan.Sum(WithLF(data)) != change.Before:
			return conflict(e.Path + " is not as it was at the form's revision")
		case ModeOf(found.perm) != change.Mode:
			return conflict(fmt.Sprintf("%s has the mode %s, and the form's revision has %s", e.Path, ModeOf(found.perm), change.Mode))
		}
		before, e.Before, e.Perm = data, found.digest, found.perm
		return nil
	})
	return e, before, err
}

func (a *Applier) backUp(change Change) (entry, error) {
	e, before, err := a.preImage(change)
	if err == nil && e.Before != "" {
		err = a.Blobs.Put(before)
	}
	if err != nil {
		return e, err
	}
	after, err := a.Blobs.Get(change.After)
	if err != nil {
		return e, err
	}
	if e.Before != change.Before {
		// The file keeps its line ends, and the ledger names the bytes that are really there.
		written := endedLike(before, after)
		before, e.After = WithLF(before), plan.Sum(written)
		if err := errors.Join(a.Blobs.Put(before), a.Blobs.Put(written)); err != nil {
			return e, err
		}
	}
	if again, err := Describe(change.Path, change.Mode, before, after); err != nil || again != change {
		return e, conflict("the diff of " + e.Path + " is not that between its two images")
	}
	return e, nil
}

// survey tidies, and returns the files that hold their post-image. Any other is a conflict, unless restored allows its pre-image.
func (a *Applier) survey(entries []entry, restored bool) (written []entry, edited error) {
	for _, e := range entries {
		err := a.tidy([]entry{e})
		var found image
		if err == nil {
			found, err = a.look(e)
		}
		switch {
		case isConflict(err):
			edited = errors.Join(edited, err)
		case err != nil:
			return nil, err
		case found == e.after():
			written = append(written, e)
		case !restored || found != e.before():
			edited = errors.Join(edited, conflict(e.Path+" is no longer as the proposal left it"))
		}
	}
	return written, edited
}

// replace stages every file, so that a full disk shows before any is swapped, asks last, and swaps. It returns how many it swapped.
func (a *Applier) replace(entries []entry, from, to func(entry) image, last func() error) (done int, err error) {
	for _, e := range entries {
		if next := to(e); next != (image{}) && err == nil {
			var data []byte
			if data, err = a.Blobs.Get(next.digest); err == nil {
				err = a.at(e, func(p *place) error { return p.stage(data, next.perm) })
			}
		}
	}
	if err == nil && last != nil {
		err = last()
	}
	for err == nil && done < len(entries) {
		e := entries[done]
		if err = a.at(e, func(p *place) error { return p.swap(from(e), to(e)) }); err == nil {
			done++
		}
	}
	return done, cmp.Or(a.tidy(entries), err)
}

func (a *Applier) tidy(entries []entry) (conflicts error) {
	for _, e := range entries {
		if err := a.at(e, func(p *place) error { return p.tidy(e.before(), e.after()) }); isConflict(err) {
			conflicts = errors.Join(conflicts, err)
		} else if err != nil {
			return err
		}
	}
	return conflicts
}

func (a *Applier) look(e entry) (found image, err error) {
	err = a.at(e, func(p *place) (err error) { found, _, err = p.read(p.name); return err })
	return found, err
}

func (a *Applier) at(e entry, use func(*place) error) error {
	step := a.before
	if step == nil {
		step = func(string) error { return nil }
	}
	p, err := openPlace(a.Top, e.Path, step)
	if errors.Is(err, fs.ErrNotExist) {
		return conflict("the checkout " + a.Top + " is gone")
	} else if err != nil {
		return err
	}
	defer func() { _ = p.folder.Close() }()
	own := ".bclaw-" + plan.Sum([]byte(string(a.Proposal) + e.Path)).Hex()[:16]
	p.staged, p.aside = own+".new", own+".old"
	return use(p)
}
