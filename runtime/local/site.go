package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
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
	// stock is what copy and setup had made before the first command ran.
	stock workspace.Stock
	// desk is the last child's, if it can serve again.
	desk *desk
}

const (
	setupTimeout = 30 * time.Minute
	sitePrefix   = "site-"
)

func (c Config) siteDir(name string) string {
	return filepath.Join(c.Dir, sitePrefix+filepath.Base(name))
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
	l.removals.Go(func() { _ = l.removeSite(name) })
}

// removeSite goes by way of the worktree, so that what a kill leaves of it is not taken for work.
func (l *Launcher) removeSite(name string) error {
	worktree, err := l.Repo.OpenWorktree(l.siteDir(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return worktree.Remove()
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
	stale, err := l.setUpIsStale(ctx, s, name, at.Tree)
	if err != nil {
		return err
	}
	// Set-up seldom removes what it made from another tree, and that must not sway a verdict.
	if stale && strings.HasPrefix(name, worker.CommandSite) {
		*s = site{}
	}
	if err := l.checkOut(ctx, s, name, at); err != nil || len(l.Workspace.Setup) == 0 || s.setUpAt != "" && !stale {
		return err
	}
	s.setUpAt = ""
	if err := l.setUp(ctx, s, name, owner); err != nil {
		return err
	}
	s.setUpAt = at.Tree
	return s.worktree.Settle(ctx)
}

// setUpIsStale takes every file for an input where commands run, unless the plan names the inputs.
func (l *Launcher) setUpIsStale(ctx context.Context, s *site, name string, at tree.ID) (bool, error) {
	switch {
	case len(l.Workspace.Setup) == 0 || s.setUpAt == at:
		return false, nil
	case s.setUpAt == "":
		return true, nil
	case len(l.Workspace.SetupInputs) == 0:
		return strings.HasPrefix(name, worker.CommandSite), nil
	}
	changes, err := l.Repo.Changes(ctx, s.setUpAt, at)
	return slices.ContainsFunc(changes, func(c tree.Change) bool { return protect.Matches(l.Workspace.SetupInputs, c.Path) }), err
}

func (l *Launcher) checkOut(ctx context.Context, s *site, name string, at tree.Snapshot) (err error) {
	if s.worktree != nil {
		// Nothing runs at a site between its last Seal or Changes and this.
		if err := s.worktree.Reuse(ctx, at); err != nil || s.judgedAt == "" || s.judgedAt == at.Tree {
			return err
		}
		// What was built from another tree must not sway a verdict on this one.
		if s.judgedAt = ""; s.worktree.Restock(s.stock) {
			return s.worktree.Sweep(ctx)
		}
	}
	*s = site{}
	s.worktree, err = l.Repo.NewWorktree(ctx, l.spare(name), l.siteDir(name), at, l.Workspace.Copy)
	return err
}

// judging notes that a command is about to run on a tree.
func (s *site) judging(at tree.ID) (err error) {
	if s.judgedAt = at; s.stock == nil {
		s.stock, err = s.worktree.TakeStock()
	}
	return err
}

// setUp runs code from the tree, so it is confined as the site's owner is, and gets no model key.
func (l *Launcher) setUp(ctx context.Context, s *site, name string, owner plan.Program) error {
	c, err := l.newChild(s, plan.Program{Sandbox: owner.Sandbox, Writable: owner.Writable}, process.WithoutModelKeys(l.env))
	if err != nil {
		return err
	}
	defer c.clean()
	log := l.newLog(c, "setup-"+name+attempt.CommandLog)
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
