// Package project joins a repository, its store and this device: what every
// front end needs in order to start, read or drive a loop.
package project

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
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
