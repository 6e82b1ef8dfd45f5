// Package local runs a loop's workers and commands on this machine, each
// confined to a worktree of its own.
package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"bclaw/compiler/plan"
	"bclaw/runtime/process"
	"bclaw/runtime/tree"
	"bclaw/runtime/workspace"
)

// Config says where a loop's children run.
type Config struct {
	Repo      *workspace.Repo
	Workspace plan.Workspace
	// Start is the tree before any agent had changed it.
	Start tree.Snapshot
	// Dir is the loop's own folder on this device, and Logs its folder for children's output.
	Dir, Logs string
	// Family is the folder by which the loop's processes are known. It is in the store, which outlives Dir.
	Family string
	// Spares is the repository's folder for worktrees that are put by, beside those of others. It may be empty.
	Spares string
	// Home is the device's state folder, and Keys the folder of its keys.
	Home, Keys string
	// Hidden lists more that a confined child may not read.
	Hidden []string
	// Temp, if set, takes the place of the system's folder for temporary files.
	Temp string
}

// Launcher implements worker.Launcher.
type Launcher struct {
	Config
	supervisor *process.Supervisor
	env        []string
	caches     func() []string
	dotenv     func() []string
	scratch    func() (string, error)
	links      links

	mu       sync.Mutex
	sites    map[string]*site
	removals sync.WaitGroup
	children atomic.Int64
	// sandboxes says, by agent, whether its CLI's own sandbox can start.
	sandboxes sync.Map
}

// Open ends whatever an earlier driver of the loop left running. The caller must hold the loop's lock.
func Open(config Config) (*Launcher, error) {
	supervisor, err := process.NewSupervisor(config.Family)
	if err != nil {
		return nil, err
	}
	if _, err := supervisor.EndStrays(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	env := environ()
	return &Launcher{
		Config: config, supervisor: supervisor, env: env, sites: map[string]*site{},
		caches:  sync.OnceValue(func() []string { return process.BuildCaches(env) }),
		scratch: sync.OnceValues(config.makeScratch),
		dotenv:  sync.OnceValue(config.readDotenv),
	}, nil
}

// Close removes every site but those named, also any that a crash left. Whatever was worth keeping must be on a ref by now.
func (l *Launcher) Close(keep ...string) error {
	l.removals.Wait()
	sites, err := l.Sites()
	for _, name := range sites {
		switch s := l.sites[name]; {
		case slices.Contains(keep, name):
		// Only a site that this launcher still uses is known to have no process left.
		case s != nil && s.worktree != nil && l.Spares != "":
			err = errors.Join(err, s.worktree.Retire(context.Background(), l.spare(name)))
		default:
			err = errors.Join(err, l.removeSite(name))
		}
	}
	err = errors.Join(err, workspace.RemoveAll(l.scratchDir()), l.removeOldSpares())
	if len(keep) == 0 {
		err = errors.Join(err, workspace.RemoveAll(l.Dir))
	}
	return errors.Join(err, workspace.RemoveAll(l.Family))
}

// Salvage implements worker.Launcher.
func (l *Launcher) Salvage(ctx context.Context, name string) (tree.Snapshot, error) {
	left, _, err := l.Inspect(ctx, name)
	return left, err
}

// Inspect commits what is at a site that no one uses. obstacle says what could not be committed.
func (l *Launcher) Inspect(ctx context.Context, name string) (left tree.Snapshot, obstacle *workspace.UnsealableError, err error) {
	worktree, err := l.Repo.OpenWorktree(l.siteDir(name))
	if err == nil {
		left, _, err = worktree.Seal(ctx, "Keep what an interrupted turn left")
	}
	if obstacle, _ = errors.AsType[*workspace.UnsealableError](err); obstacle != nil || errors.Is(err, fs.ErrNotExist) {
		return left, obstacle, nil
	}
	if err != nil && process.DiskFull(l.Home, true) {
		err = diskFull(l.Home, "what a turn left cannot be kept yet")
	}
	return left, nil, err
}

// Sites lists those that are on the disk.
func (l *Launcher) Sites() ([]string, error) {
	entries, err := os.ReadDir(l.Dir)
	var names []string
	for _, entry := range entries {
		if name, isSite := strings.CutPrefix(entry.Name(), sitePrefix); isSite {
			names = append(names, name)
		}
	}
	return names, err
}
