package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/process"
	"bclaw/runtime/seal"
	"bclaw/runtime/store"
	"bclaw/runtime/workspace"
)

// A run is one process's turn at a plan. Only Run's own goroutine touches its journal and what follows from it.
type run struct {
	*Plan
	options Options
	// dir is the experiment's folder, and work holds the observations' on this device.
	dir, work string
	template  template
	blobs     store.Blobs
	mask      *process.Masker
	hosts     []string

	journal          *store.Journal
	created, updated time.Time
	progress         Progress
	// seen holds the settled observations by index, and those that this run cancelled.
	seen []*Observation
}

func (r *run) family() string { return filepath.Join(r.dir, familyDir) }

func (r *run) logPath(id string) string { return filepath.Join(r.dir, logsDir, id+".log") }

func (p *Plan) carriesNotes() bool { return len(p.exp.Passes) > 1 }

// Run makes the observations that are not settled yet, and writes the report. When ctx ends or Admit says no,
// the report is partial, which is not an error. No process is left when it returns.
func (p *Plan) Run(ctx context.Context, options Options) (_ *Outcome, err error) {
	if err := process.Supported(); err != nil {
		return nil, err
	}
	device, err := authority.ThisDevice()
	if err != nil {
		return nil, err
	}
	if options.Keys.Signer == nil {
		key, err := device.Key()
		if err != nil {
			return nil, err
		}
		options.Keys = store.Keys{Signer: key, Verifier: seal.Ring{key.Public()}}
	}
	r := &run{
		Plan: p, options: options, mask: process.NewMasker(os.Environ()), hosts: hostsIn(os.Environ()),
		progress: Progress{Total: p.Size()}, seen: make([]*Observation, p.Size()),
	}
	if err := r.makeFolder(); err != nil {
		return nil, fmt.Errorf("cannot use the output folder: %w: name one that you can write", err)
	}
	lock, err := store.Disk(r.dir).Lock(lockFile)
	if held, ok := errors.AsType[*store.LockedError](err); ok {
		return nil, fmt.Errorf("experiment %s is being run by %w: let it end, or stop it and run again", p.ID, held)
	} else if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	if err := errors.Join(endStrays(r.family()), r.replay(options.Keys)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.journal.Close()) }()
	for _, o := range r.seen {
		if o != nil && options.Observe != nil {
			options.Observe(*o, r.progress)
		}
	}
	// The name follows from the folder, so that what a kill leaves is found again.
	r.work = filepath.Join(workRoot(device), plan.Sum([]byte(r.dir)).Hex()[:10])
	if r.progress.Settled < r.progress.Total {
		err = r.carryOut(ctx, device)
	}
	outcome, reportErr := r.publish()
	return outcome, errors.Join(err, reportErr, removeWork(r.work), workspace.RemoveAll(r.family()))
}

func (r *run) makeFolder() error {
	if err := os.MkdirAll(filepath.Join(r.options.Output, r.ID), 0o700); err != nil {
		return err
	}
	r.dir = realPath(filepath.Join(r.options.Output, r.ID))
	r.blobs = store.Blobs{Dir: store.Root(store.Disk(r.dir)).Sub(notesDir)}
	return errors.Join(os.MkdirAll(filepath.Join(r.dir, logsDir), 0o700), r.blobs.Make(), store.Disk(r.options.Output).SyncDir("."))
}

func (r *run) carryOut(ctx context.Context, device authority.Device) (err error) {
	if err := claimWork(r.work, r.dir); err != nil {
		return err
	}
	if r.template, err = r.makeTemplate(ctx, r.work); ctx.Err() != nil {
		return nil //nolint:nilerr // A stop gives a partial report.
	} else if err != nil {
		return err
	}
	lanes, err := r.makeLanes(device, min(max(1, r.options.Jobs), r.progress.Total-r.progress.Settled))
	if err != nil {
		return err
	}
	return r.dispatch(ctx, lanes)
}

type finished struct {
	lane *lane
	o    Observation
	err  error
}

// dispatch launches observations in schedule order, as lanes come free.
func (r *run) dispatch(ctx context.Context, free []*lane) (failure error) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	note := func(err error) {
		if failure = cmp.Or(failure, err); failure != nil {
			abort()
		}
	}
	done, checkpoint := make(chan finished), time.NewTimer(time.Second)
	defer checkpoint.Stop()
	for next, admitting := 0, true; ; {
		for ; admitting && ctx.Err() == nil && len(free) > 0 && next < len(r.slots); next++ {
			if r.seen[next] != nil {
				continue
			}
			given, ready := r.notesFor(r.slots[next])
			if !ready {
				break
			}
			if admitting = r.options.Admit == nil || r.options.Admit(r.progress); !admitting {
				break
			}
			if note(r.save(event{Launched: new(next)})); failure != nil {
				break
			}
			l, index := free[0], next
			free = free[1:]
			go func() {
				o, err := r.observe(ctx, l, index, given)
				done <- finished{l, o, err}
			}()
		}
		if r.progress.Running == 0 {
			return failure
		}
		select {
		case f := <-done:
			free = append(free, f.lane)
			note(r.settle(f))
		case <-checkpoint.C:
			// A report takes longer as it grows, so the waits grow with it, and its share of the time does not.
			began := time.Now()
			_, err := r.publish()
			note(err)
			checkpoint.Reset(max(5*time.Second, 50*time.Since(began)))
		}
	}
}

// notesFor returns the notes that an observation starts with. A second pass has to wait for its first.
func (r *run) notesFor(s slot) (_ Notes, ready bool) {
	switch {
	case !r.carriesNotes():
		return Notes{Outcome: notesUnused}, true
	case s.after < 0:
		return Notes{Outcome: notesSkipped}, true
	case r.seen[s.after] == nil:
		return Notes{}, false
	}
	return r.seen[s.after].Notes, true
}

func (r *run) settle(f finished) error {
	if f.err == nil && f.o.Terminal != Cancelled {
		if f.err = r.save(event{Settled: &f.o}); f.err == nil {
			if r.options.Observe != nil {
				r.options.Observe(f.o, r.progress)
			}
			return nil
		}
	}
	r.progress.Running--
	r.progress.Lost++
	if f.err == nil {
		r.seen[f.o.Index] = &f.o
	}
	return f.err
}
