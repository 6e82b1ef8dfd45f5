// Package project joins a repository, its store and this device: what every
// front end needs in order to start, read or drive a loop.
package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/brief"
	"bclaw/runtime/driver"
	"bclaw/runtime/engine"
	"bclaw/runtime/local"
	"bclaw/runtime/loops"
	"bclaw/runtime/paths"
	"bclaw/runtime/process"
	"bclaw/runtime/seal"
	"bclaw/runtime/store"
	"bclaw/runtime/workspace"
)

// Project is a git repository with its loops.
type Project struct {
	Repo  *workspace.Repo
	Store *loops.Store
	// Waiting, if set, makes Drive sleep through usage limits, and is told until when.
	Waiting func(until time.Time)
	// device is set by Claim.
	device authority.Device
	// programs are the agent CLIs of the plan whose digest is probed.
	programs map[string]string
	probed   plan.Digest
}

// Open finds the project that holds dir, and changes nothing.
func Open(ctx context.Context, dir string) (*Project, error) {
	repo, err := workspace.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	dir = StoreDir(repo)
	s, err := loops.Open(store.Disk(dir))
	if damage, ok := errors.AsType[*store.DamageError](err); ok {
		// No new loop can start either, so the usual advice would not help.
		err = fmt.Errorf("%s is damaged: %s. It says who may write the store, so no loop can be trusted without it: restore it from a copy of the git folder, or move %s aside to start a new store. The loops' branches stay", damage.Record, damage.Cause, dir)
	}
	return &Project{Repo: repo, Store: s}, err
}

// StoreDir is where a repository's store is, or will be.
func StoreDir(repo *workspace.Repo) string { return filepath.Join(repo.CommonDir, "bclaw") }

// Now is the time as records hold it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Claim gets the right to write the store.
func (p *Project) Claim() error {
	key, err := p.Key()
	if err != nil {
		return err
	}
	return p.Store.Claim(key)
}

// Key returns this device's key.
func (p *Project) Key() (_ seal.Key, err error) {
	if err := process.Supported(); err != nil {
		return nil, err
	}
	if p.device, err = p.Device(); err != nil {
		return nil, err
	}
	return p.device.Key()
}

// Device finds this device's folder, and creates nothing.
func (p *Project) Device() (authority.Device, error) {
	device, err := authority.ThisDevice()
	if _, inside := paths.Below(p.Repo.Top, device.Dir); inside {
		err = fmt.Errorf("bclaw keeps its key and worktrees in %s, which is inside the repository, where builds and git would find them: set BCLAW_HOME to a folder outside it", device.Dir)
	}
	return device, err
}

// Adopt makes this device and this copy the store's home, and reports whether they were not already.
func (p *Project) Adopt() (moved bool, err error) {
	ids, err := p.Store.IDs()
	if err != nil {
		return false, err
	}
	for _, id := range ids {
		if driver := p.Store.Driver(id); driver != nil {
			return false, fmt.Errorf("loop %s is being driven by %w: pause it there, or let it end, and then adopt", id, driver)
		}
	}
	key, err := p.Key()
	if err != nil {
		return false, err
	}
	return p.Store.Adopt(key)
}

// Start opens a new loop, having first found out whether it can run. Sources
// are the absolute paths of the plan's files; after names a closed loop to go on from, or is empty. leftOut says that the checkout has
// uncommitted changes which the loop will not see.
func (p *Project) Start(ctx context.Context, frozen *plan.Plan, sources []string, after string) (l *loops.Loop, leftOut bool, err error) {
	if err := process.Supported(); err != nil {
		return nil, false, err
	}
	from, diffBase := frozen.Workspace.From, frozen.Workspace.DiffBase
	var before *loops.Loop
	if after != "" {
		if before, err = p.predecessor(ctx, after); err != nil {
			return nil, false, err
		}
		from, diffBase = string(before.Tree.Commit), cmp.Or(diffBase, string(before.DiffBase))
	}
	var own []string
	for _, source := range sources {
		if rel, inside := paths.Below(p.Repo.Top, source); inside {
			own = append(own, rel)
		}
	}
	start, err := p.Repo.Start(ctx, from, diffBase, own...)
	if err != nil {
		return nil, false, err
	}
	if err := local.Preflight(ctx, frozen, p.Repo, start.Tree); err != nil {
		return nil, false, err
	}
	if err := p.probe(ctx, frozen); err != nil {
		return nil, false, err
	}
	if blocker, err := p.Repo.Branch(ctx, path.Clean(loops.BranchPrefix)); err != nil {
		return nil, false, err
	} else if blocker != "" {
		return nil, false, errors.New("git cannot make branches below bclaw/ while a branch is named bclaw: rename it (git branch -m bclaw NAME)")
	}
	if err := p.Claim(); err != nil {
		return nil, false, err
	}
	now := Now()
	id := loops.NewID(now)
	opening := engine.Opening{Loop: id, PlanDigest: frozen.Digest, Branch: loops.BranchPrefix + id, Start: start.Snapshot, DiffBase: start.DiffBase, Sources: own}
	if before != nil {
		opening.Sources = append(opening.Sources, before.Sources...)
	}
	opening.Sources = slices.Compact(slices.Sorted(slices.Values(opening.Sources)))
	l, err = p.Store.Create(frozen, opening, before, now)
	return l, start.LeftOut && before == nil, err
}

// probe finds a plan's agent CLIs, which can take seconds, unless that has been done.
func (p *Project) probe(ctx context.Context, frozen *plan.Plan) (err error) {
	if p.probed != frozen.Digest {
		if p.programs, err = local.Programs(ctx, frozen, p.Repo); err == nil {
			p.probed = frozen.Digest
		}
	}
	return err
}

// predecessor reads a loop that is to be continued.
func (p *Project) predecessor(ctx context.Context, name string) (*loops.Loop, error) {
	id, err := p.Store.Resolve(name)
	if err != nil {
		return nil, err
	}
	l, err := p.Store.Read(id)
	if err != nil {
		return nil, err
	} else if !l.Status.Closed() {
		return nil, fmt.Errorf("loop %s is not closed, so it cannot be continued: finish it with 'bclaw resume %[1]s', or end it with 'bclaw cancel %[1]s'", id)
	}
	tip, err := p.Repo.Branch(ctx, l.Branch)
	if err == nil && !l.Owns(tip) {
		err = fmt.Errorf("the branch %s has commits that its loop did not make, and --continue would leave them out. To start from them, drop --continue and set workspace { from = %[1]q }; to leave them out, rename the branch (git branch -m %[1]s NAME)", l.Branch)
	}
	return l, err
}

// Resume takes an unfinished loop for driving.
func (p *Project) Resume(id string) (*loops.Loop, error) {
	if err := p.Claim(); err != nil {
		return nil, err
	}
	return p.Store.Acquire(id)
}

// Drive runs a loop that was started or resumed until it closes or pauses.
func (p *Project) Drive(ctx context.Context, l *loops.Loop, observe func(engine.Event)) error {
	if l.Status.Closed() {
		return nil
	}
	launcher, err := p.launcher(l)
	if err != nil {
		return err
	}
	// To pause or cancel a loop takes no CLI.
	if err := p.probe(ctx, l.Plan); err != nil && ctx.Err() == nil && !l.Request(loops.Cancel).Taken() {
		return fmt.Errorf("%w\nOnce that is mended, 'bclaw resume %s' goes on", err, l.Loop)
	}
	l.Turns.Programs = p.programs
	err = driver.Drive(ctx, driver.Config{
		Loop: l, Repo: launcher.MaskedRepo(), Launcher: launcher, Host: launcher, Memory: brief.NewMemory(os.DirFS(p.Repo.Top), l.Plan.Memory),
		Now: Now, Observe: observe, Poll: poll, Waiting: p.Waiting,
	})
	if err != nil {
		// The worktrees stay, for a resume to keep what is in them.
		return fmt.Errorf("%w\nThe loop lost nothing: once that is mended, 'bclaw resume %s' goes on", err, l.Loop)
	}
	lent, err := lentSites(l)
	if err != nil {
		return err
	}
	return launcher.Close(lent...)
}

// poll is how long a driver may take to notice a person's request.
const poll = 100 * time.Millisecond

// workDir holds a loop's worktrees on this device.
func (p *Project) workDir(id string) string {
	return filepath.Join(p.device.Dir, "work", p.Store.Home.Instance+"-"+id)
}

func (p *Project) sparesDir() string {
	return filepath.Join(p.device.Dir, "spare", p.Store.Home.Instance)
}

func (p *Project) launcher(l *loops.Loop) (*local.Launcher, error) {
	return local.Open(local.Config{
		Repo: p.Repo, Workspace: l.Plan.Workspace, Start: l.Origin(),
		Dir: p.workDir(l.Loop), Logs: l.LogDir(), Family: p.Store.FamilyDir(l.Loop),
		Spares: p.sparesDir(), Home: p.device.Dir, Keys: p.device.KeysDir(),
	})
}
