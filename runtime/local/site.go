package local

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/process"
	"bclaw/runtime/protect"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
)

// site is a worktree. One goroutine uses it at a time.
type site struct {
	worktree *workspace.Worktree
	// setUpAt is the tree on which set-up last succeeded, and judgedAt the one on which a command last ran.
	setUpAt, judgedAt tree.ID
}

const (
	setupTimeout = 30 * time.Minute
	sitePrefix   = "site-"
)

func (l *Launcher) siteDir(name string) string {
	return filepath.Join(l.Dir, sitePrefix+filepath.Base(name))
}

func (l *Launcher) site(name string) *site {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sites[name] == nil {
		l.sites[name] = new(site)
	}
	return l.sites[name]
}

// Release implements worker.Launcher.
func (l *Launcher) Release(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.sites, name)
	// What this misses, Close removes and reports.
	l.removals.Go(func() { _ = workspace.RemoveAll(l.siteDir(name)) })
}

// Prepare implements worker.Launcher.
func (l *Launcher) Prepare(ctx context.Context, name string, at tree.Snapshot, owner plan.Program) error {
	// If a turn broke the set-up, the next turn must be able to mend it.
	_, err := l.prepare(ctx, name, at, owner)
	return err
}

// prepare returns a failed set-up as broken, not as an error, when the loop's own changes caused it.
func (l *Launcher) prepare(ctx context.Context, name string, at tree.Snapshot, owner plan.Program) (broken *worker.SetupError, err error) {
	s := l.site(name)
	err = l.furnish(ctx, s, name, at, owner)
	// When git cannot write a file, it does not say why.
	if err != nil && ctx.Err() == nil && process.DiskFull(l.Home, true) {
		return nil, diskFull(l.Home, "a worktree cannot be made")
	}
	broken, failed := errors.AsType[*worker.SetupError](err)
	if !failed || at.Tree == l.Start.Tree {
		return nil, err
	}
	// The changes are to blame if set-up still works without them.
	if err := l.furnish(ctx, s, name, l.Start, owner); err != nil {
		return nil, err
	}
	return broken, l.checkOut(ctx, s, name, at)
}

// furnish checks a tree out, and sets it up unless that has been done for the same inputs.
func (l *Launcher) furnish(ctx context.Context, s *site, name string, at tree.Snapshot, owner plan.Program) error {
	if err := l.checkOut(ctx, s, name, at); err != nil || len(l.Workspace.Setup) == 0 {
		return err
	}
	if s.setUpAt != "" {
		if stale, err := l.inputsDiffer(ctx, s.setUpAt, at.Tree); err != nil || !stale {
			return err
		}
	}
	s.setUpAt = ""
	if err := l.setUp(ctx, s, name, owner); err != nil {
		return err
	}
	s.setUpAt = at.Tree
	return s.worktree.Settle(ctx)
}

func (l *Launcher) checkOut(ctx context.Context, s *site, name string, at tree.Snapshot) (err error) {
	if s.worktree == nil {
		s.worktree, err = l.Repo.NewWorktree(ctx, l.siteDir(name), at, l.Workspace.Copy)
	} else {
		// Nothing runs at a site between its last Seal or Changes and this.
		err = s.worktree.Reuse(ctx, at)
	}
	// What was built from another tree must not sway a verdict on this one.
	if err == nil && s.judgedAt != "" && s.judgedAt != at.Tree {
		s.judgedAt, err = "", s.worktree.Sweep(ctx)
	}
	return err
}

func (l *Launcher) inputsDiffer(ctx context.Context, from, to tree.ID) (bool, error) {
	if len(l.Workspace.SetupInputs) == 0 {
		return false, nil
	}
	changes, err := l.Repo.Changes(ctx, from, to)
	return slices.ContainsFunc(changes, func(c tree.Change) bool { return protect.Matches(l.Workspace.SetupInputs, c.Path) }), err
}

// setUp runs code from the tree, so it is confined as the site's owner is, and gets no model key.
func (l *Launcher) setUp(ctx context.Context, s *site, name string, owner plan.Program) error {
	c, err := l.newChild(s, plan.Program{Sandbox: owner.Sandbox, Writable: owner.Writable}, process.WithoutModelKeys(l.env))
	if err != nil {
		return err
	}
	defer c.clean()
	log := l.newLog(c, "setup-"+name+".log")
	c.Timeout, c.Stdout, c.Stderr = setupTimeout, log, log
	for _, c.Argv = range l.Workspace.Setup {
		_, failure, err := l.run(ctx, c)
		if err = errors.Join(err, ctx.Err()); err == nil && failure != "" {
			err = &worker.SetupError{Detail: fmt.Sprintf("the set-up command %s failed: %s\n%s", plan.Canonical(c.Argv), failure, log.Excerpt(4000))}
		}
		if err != nil {
			return errors.Join(err, log.Close())
		}
	}
	return log.Close()
}
