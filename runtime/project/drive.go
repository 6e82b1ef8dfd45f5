package project

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bclaw/runtime/brief"
	"bclaw/runtime/driver"
	"bclaw/runtime/engine"
	"bclaw/runtime/local"
	"bclaw/runtime/loops"
)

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
