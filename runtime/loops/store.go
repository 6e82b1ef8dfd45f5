// Package loops lays a repository's loops out in its store:
//
//	homes/N                  which device and copy may write
//	rollouts/, activations/  which devices may be that home
//	loops/ID/plan.json       the frozen plan
//	loops/ID/journal.jsonl   the events
//	loops/ID/cells/          launches, closes, a person's decisions and requests, test baselines, outside turns and notes
//	loops/ID/blobs/          bodies too long for the journal
//	loops/ID/logs/           what children printed
//	loops/ID/processes/      what marks the processes of a loop that is being driven
//	loops/ID/head.json       a closed loop's summary; only a cache
package loops

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/store"
)

// Store holds the loops of one repository. It can write only after Claim.
type Store struct {
	*authority.Authority
	dir store.Dir
}

// Open reads a store, which need not exist yet.
func Open(fsys store.FS) (*Store, error) {
	root := store.Root(fsys)
	a, err := authority.Read(root)
	return &Store{a, root.Sub("loops")}, err
}

// NewID returns a loop id. Ids sort by time, and are safe in a path and in a git ref.
func NewID(now time.Time) string {
	return strconv.FormatInt(now.UnixMilli(), 36) + authority.Token(2)
}

// Create stores a new loop and takes its lock. The loop exists once its first event is durable.
// If it continues another, before is that one.
func (s *Store) Create(p *plan.Plan, opening engine.Opening, before *Loop, now time.Time) (*Loop, error) {
	l := s.loop(opening.Loop)
	if err := s.dir.Make(); err != nil {
		return nil, err
	}
	// Mkdir, not Make: two loops must never share an id.
	if err := l.dir.FS.Mkdir(l.dir.Name); err != nil {
		return nil, err
	}
	if err := l.takeLock(); err != nil {
		return nil, err
	}
	var err error
	if before != nil {
		opening.Continues, err = l.inherit(before)
	}
	if err == nil {
		err = l.create(p, opening, now)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// ErrNoLoops says that a repository has none.
var ErrNoLoops = errors.New("this repository has no loops yet: start one with 'bclaw run plan.hcl'")

// Resolve returns the id of the loop that a person means by an id, the start of one, or a loop's branch.
func (s *Store) Resolve(name string) (string, error) {
	ids, err := s.dir.List()
	if err != nil {
		return "", err
	}
	prefix := strings.TrimPrefix(name, BranchPrefix)
	matches := slices.DeleteFunc(ids, func(id string) bool { return prefix == "" || !strings.HasPrefix(id, prefix) })
	switch len(matches) {
	case 0:
		return "", unknownLoop(name)
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("%d loops start with %q: give more of the id ('bclaw list' shows them)", len(matches), name)
}

// BranchPrefix and a loop's id make its branch.
const BranchPrefix = "bclaw/"

// KeptRef names the ref for work of a loop that is not on its branch.
func KeptRef(loop, what string) string { return "refs/bclaw/" + loop + "/" + what }

type unknownLoop string

func (u unknownLoop) Error() string {
	return fmt.Sprintf("this repository has no loop %q: 'bclaw list' shows those it has", string(u))
}

func (unknownLoop) Is(target error) bool { return target == fs.ErrNotExist }

// Read loads a loop as it stands.
func (s *Store) Read(id string) (*Loop, error) {
	l := s.loop(id)
	return l, l.load()
}

// Acquire loads a loop in order to drive it, which one process at a time may do.
func (s *Store) Acquire(id string) (*Loop, error) {
	l := s.loop(id)
	if err := l.takeLock(); err != nil {
		return nil, err
	}
	err := l.load()
	if err == nil {
		err = l.journal.Open()
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Lock keeps drivers away from a loop, without reading it.
func (s *Store) Lock(id string) (io.Closer, error) {
	l := s.loop(id)
	err := l.takeLock()
	return l.lock, err
}

// Latest returns the id of the newest loop; with unfinished, of the newest that is not closed, if there is one.
func (s *Store) Latest(unfinished bool) (string, error) {
	ids, err := s.dir.List()
	if err != nil {
		return "", err
	}
	newest := ""
	for _, id := range slices.Backward(ids) {
		summary, err := s.summary(id)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil && newest != "":
			// An old, damaged loop must not hide the one that the person means.
		case err != nil || !summary.Status.Closed() || !unfinished:
			return id, nil //nolint:nilerr // Loading the loop reports the damage.
		case newest == "":
			newest = id
		}
	}
	if newest == "" {
		return "", ErrNoLoops
	}
	return newest, nil
}

// List summarises the loops, newest first. A damaged loop is left out and named in the error.
func (s *Store) List() ([]Summary, error) {
	ids, err := s.dir.List()
	slices.Reverse(ids)
	summaries, faults := make([]Summary, len(ids)), make([]error, len(ids))
	var readers sync.WaitGroup
	for first, n := 0, runtime.GOMAXPROCS(0); first < n; first++ {
		readers.Go(func() {
			for i := first; i < len(ids); i += n {
				summaries[i], faults[i] = s.summary(ids[i])
			}
		})
	}
	readers.Wait()
	faults = slices.DeleteFunc(faults, func(err error) bool { return errors.Is(err, fs.ErrNotExist) })
	return slices.DeleteFunc(summaries, func(s Summary) bool { return s.ID == "" }), errors.Join(append(faults, err)...)
}

// IDs returns every loop's id, oldest first.
func (s *Store) IDs() ([]string, error) { return s.dir.List() }

// Driver says which process drives a loop, or nil if none does.
func (s *Store) Driver(id string) *store.LockedError { return s.loop(id).Driver() }

// FamilyDir is the folder by which a loop's processes are known.
func (s *Store) FamilyDir(id string) string { return s.dir.Sub(id).Path("processes") }

// IsClosed reports whether the loop's cache says so. Only its journal can confirm that.
func (s *Store) IsClosed(id string) bool { return s.loop(id).head() != nil }
