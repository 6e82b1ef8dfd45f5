// Package campaign is the world around a campaign's controller: it saves the
// events, and carries out the effects. In a repository's store it keeps:
//
//	campaigns/ID/form.json      the frozen form, as a cell
//	campaigns/ID/journal.jsonl  the events
//	campaigns/ID/cells/         the generator's launches, a person's decisions and wishes, the clocks, the applier's ledger
//	campaigns/ID/blobs/         candidates, the proposal, file contents and backups
//	campaigns/ID/reports/NAME/  each experiment's journal and report
//	campaigns/ID/logs/          what the generator printed
//	held-out/N                  the ledger of held-out use, which all campaigns share
package campaign

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
	"bclaw/runtime/store"
)

// Store holds the campaigns of one repository. It can write only after Claim.
type Store struct {
	*project.Project
	root, dir store.Dir
}

// Open finds the campaigns of the repository that holds dir, and changes nothing.
func Open(ctx context.Context, dir string) (*Store, error) {
	p, err := project.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return Of(p), nil
}

// Of returns the campaigns of an open project.
func Of(p *project.Project) *Store {
	root := store.Root(store.Disk(project.StoreDir(p.Repo)))
	return &Store{p, root, root.Sub("campaigns")}
}

// Campaign is one stored campaign.
type Campaign struct {
	*control.State
	Events []control.Event

	home    *Store
	dir     store.Dir
	journal *store.Journal
	lock    io.Closer
}

const (
	formFile    = "form.json"
	journalFile = "journal.jsonl"
	lockFile    = "lock"
)

func (c *Campaign) keys() store.Keys   { return c.home.Store.Keys }
func (c *Campaign) cells() store.Dir   { return c.dir.Sub("cells") }
func (c *Campaign) blobs() store.Blobs { return store.Blobs{Dir: c.dir.Sub("blobs")} }

func cell[T any](c *Campaign, name string) store.Cell[T] {
	return store.Cell[T]{Dir: c.cells(), Name: name, Keys: c.keys()}
}

func (c *Campaign) formCell() store.Cell[plan.Campaign] {
	return store.Cell[plan.Campaign]{Dir: c.dir, Name: formFile, Keys: c.keys()}
}

func put[T any](c *Campaign, value T) (plan.Digest, error) {
	data := plan.Canonical(value)
	return plan.Sum(data), c.blobs().Put(data)
}

func get[T any](c *Campaign, digest plan.Digest) (*T, error) {
	data, err := c.blobs().Get(digest)
	if err != nil {
		return nil, err
	}
	value := new(T)
	return value, json.Unmarshal(data, value)
}

// Start stores a new campaign and takes its lock, having first found out whether it can run here.
func (s *Store) Start(ctx context.Context, form *plan.Campaign) (*Campaign, error) {
	if err := s.preflight(ctx, form); err != nil {
		return nil, err
	}
	if err := s.Claim(); err != nil {
		return nil, err
	}
	if err := s.dir.Make(); err != nil {
		return nil, err
	}
	now := project.Now()
	state, opened := control.Open(form, loops.NewID(now), now)
	c := &Campaign{State: state, home: s, dir: s.dir.Sub(state.ID)}
	// Mkdir, not Make: two campaigns must never share an id.
	err := c.dir.FS.Mkdir(c.dir.Name)
	if err == nil {
		err = c.takeLock(c.ID)
	}
	if err != nil {
		return nil, err
	}
	if err := c.create(opened); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Campaign) create(opened control.Event) (err error) {
	if err := errors.Join(c.dir.Make(), c.cells().Make()); err != nil {
		return err
	}
	if _, err := c.formCell().Publish(c.Form); err != nil {
		return err
	}
	if c.journal, err = store.ReadJournal(c.dir, journalFile, c.keys()); err != nil {
		return err
	}
	if err := c.journal.Open(); err != nil {
		return err
	}
	return c.save([]control.Event{opened})
}

func (c *Campaign) takeLock(id string) (err error) {
	c.lock, err = c.dir.FS.Lock(c.dir.Join(lockFile))
	if holder, ok := errors.AsType[*store.LockedError](err); ok {
		return fmt.Errorf("campaign %s is being driven by %w: wait for it, or see 'bclaw campaign show %[1]s'", id, holder)
	}
	return err
}

// Driver says which process drives the campaign, or nil if none does.
func (c *Campaign) Driver() *store.LockedError { return c.dir.FS.Holder(c.dir.Join(lockFile)) }

// Read loads a campaign as it stands.
func (s *Store) Read(id string) (*Campaign, error) {
	c := &Campaign{home: s, dir: s.dir.Sub(id)}
	return c, c.load(id)
}

// Acquire loads a campaign in order to drive it, which one process at a time may do.
func (s *Store) Acquire(id string) (*Campaign, error) {
	c := &Campaign{home: s, dir: s.dir.Sub(id)}
	if err := c.takeLock(id); err != nil {
		return nil, err
	}
	err := c.load(id)
	if err == nil {
		err = c.journal.Open()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

type unknown string

func (u unknown) Error() string {
	return fmt.Sprintf("this repository has no campaign %q: 'bclaw campaign list' shows those it has", string(u))
}

func (unknown) Is(target error) bool { return target == fs.ErrNotExist }

func (c *Campaign) load(id string) (err error) {
	// A cell follows the first event, so the cells are listed before the journal is read.
	cells, err := c.cells().List()
	if err != nil {
		return err
	}
	if c.journal, err = store.ReadJournal(c.dir, journalFile, c.keys()); err != nil {
		return err
	}
	if len(c.journal.Lines) == 0 && len(cells) > 0 {
		return c.journal.Damaged(1, "it is missing or empty")
	} else if len(c.journal.Lines) == 0 {
		return unknown(id)
	}
	form, err := c.formCell().Read()
	if err != nil {
		return err
	} else if form == nil {
		return c.formCell().Damaged("it is missing")
	}
	c.State, c.Events = control.NewState(form), make([]control.Event, len(c.journal.Lines))
	for i, line := range c.journal.Lines {
		if err = json.Unmarshal(line, &c.Events[i]); err == nil {
			err = c.Apply(c.Events[i])
		}
		if err != nil {
			return c.journal.Damaged(i+1, err.Error())
		}
	}
	return nil
}

func (c *Campaign) save(events []control.Event) error {
	objects := make([][]byte, len(events))
	for i, event := range events {
		objects[i] = plan.Canonical(event)
	}
	c.Events = append(c.Events, events...)
	return c.journal.Append(objects...)
}

// Close lets go of a campaign that was started or acquired.
func (c *Campaign) Close() error {
	var err error
	if c.journal != nil {
		err = c.journal.Close()
	}
	return errors.Join(err, c.lock.Close())
}

// ErrNone says that a repository has no campaigns.
var ErrNone = errors.New("this repository has no campaigns yet: start one with 'bclaw campaign run form.hcl'")

// List reads the campaigns, newest first. A damaged one is left out and named in the error.
func (s *Store) List() (all []*Campaign, err error) {
	ids, err := s.dir.List()
	for _, id := range slices.Backward(ids) {
		if c, fault := s.Read(id); fault == nil {
			all = append(all, c)
		} else if !errors.Is(fault, fs.ErrNotExist) {
			err = errors.Join(err, fault)
		}
	}
	return all, err
}

// Find reads the campaign whose id starts with prefix. With no prefix, it is the newest.
func (s *Store) Find(prefix string) (*Campaign, error) {
	ids, err := s.dir.List()
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, prefix) })
	if prefix != "" && len(ids) > 1 {
		return nil, fmt.Errorf("%d campaigns start with %q: give more of the id ('bclaw campaign list' shows them)", len(ids), prefix)
	}
	for _, id := range slices.Backward(ids) {
		if c, err := s.Read(id); !errors.Is(err, fs.ErrNotExist) {
			return c, err
		}
	}
	if prefix == "" {
		return nil, ErrNone
	}
	return nil, unknown(prefix)
}
