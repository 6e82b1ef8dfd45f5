package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"bclaw/runtime/loops"
	"bclaw/runtime/paths"
	"bclaw/runtime/store"
	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
)

// Collected is what was done about the leftovers of one loop, or of one campaign.
type Collected struct {
	Loop      string `json:"loop_id,omitzero"`
	Campaign  string `json:"campaign_id,omitzero"`
	Worktrees int    `json:"worktrees_removed"`
	Logs      bool   `json:"logs_removed"`
	// Kept holds the refs made for work that had none.
	Kept []string `json:"kept"`
	// Left says why the worktrees are still there.
	Left string `json:"left,omitzero"`
}

// Collect removes the worktrees and ends the processes of loops that no one drives, having put their
// work on refs. With logsBefore it also removes the logs of loops that closed before then. It never removes a record or a ref.
func (p *Project) Collect(ctx context.Context, logsBefore time.Time) (all []Collected, err error) {
	ids, err := p.Store.IDs()
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	if err := p.Claim(); err != nil {
		return nil, err
	}
	var faults []error
	for _, id := range ids {
		if !p.hasLeftovers(id) && logsBefore.IsZero() {
			continue
		}
		done, err := p.collect(ctx, id, logsBefore)
		if errors.As(err, new(*store.LockedError)) {
			continue
		}
		if faults = append(faults, err); done.Worktrees > 0 || done.Logs || done.Left != "" {
			all = append(all, done)
		}
	}
	return all, errors.Join(faults...)
}

func (p *Project) hasLeftovers(id string) bool {
	return paths.Exists(p.workDir(id)) || paths.Exists(p.Store.FamilyDir(id))
}

// RemoveSpares removes the clean worktrees that were put by for the next loop, and counts them. It follows Collect.
func (p *Project) RemoveSpares() (int, error) {
	if p.device.Dir == "" {
		return 0, nil
	}
	return workspace.RemoveSpares(p.sparesDir())
}

func (p *Project) collect(ctx context.Context, id string, logsBefore time.Time) (done Collected, err error) {
	done.Loop = id
	l, err := p.Store.Acquire(id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return done, nil
	case errors.As(err, new(*store.DamageError)):
		// Its worktrees stay for whoever repairs it, but nothing else would end its processes.
		return done, errors.Join(err, p.endStrays(id))
	case err != nil:
		return done, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	if p.hasLeftovers(id) {
		if err := p.collectWorktrees(ctx, l, &done); err != nil {
			return done, fmt.Errorf("loop %s: %w", id, err)
		}
	}
	if !l.Status.Closed() {
		return done, nil
	}
	if paths.Exists(l.LogDir()) && l.UpdatedAt.Before(logsBefore) {
		if err := workspace.RemoveAll(l.LogDir()); err != nil {
			return done, err
		}
		done.Logs = true
	}
	return done, l.Tidy()
}

func (p *Project) collectWorktrees(ctx context.Context, l *loops.Loop, done *Collected) error {
	launcher, err := p.launcher(l)
	if err != nil {
		return err
	}
	sites, err := launcher.Sites()
	if err != nil {
		return err
	}
	lent, err := lentSites(l)
	if err != nil {
		return err
	}
	sites = slices.DeleteFunc(sites, func(site string) bool { return slices.Contains(lent, site) })
	for _, site := range sites {
		if strings.HasPrefix(site, worker.CommandSite) {
			continue
		}
		left, obstacle, err := launcher.Inspect(ctx, site)
		if err != nil {
			return err
		}
		if left.Tree != "" && !l.HasHad(left.Tree) {
			ref := loops.KeptRef(l.Loop, "site-"+site)
			if err := p.Repo.Keep(ctx, ref, left.Commit); err != nil {
				return err
			}
			done.Kept = append(done.Kept, ref)
		}
		if obstacle != nil {
			done.Left = fmt.Sprintf("not all that is in %s can be put on a ref: %s", launcher.Dir, obstacle)
		}
	}
	if done.Left != "" {
		return nil
	}
	// A crash may have come between the journal and the branch.
	if tip, err := p.Repo.Branch(ctx, l.Branch); err != nil {
		return err
	} else if tip != l.Tree.Commit && l.Tree.Tree != l.Start.Tree {
		ref := loops.KeptRef(l.Loop, "last")
		if err := p.Repo.Keep(ctx, ref, l.Tree.Commit); err != nil {
			return err
		}
		done.Kept = append(done.Kept, ref)
	}
	done.Worktrees = len(sites)
	return launcher.Close(lent...)
}
