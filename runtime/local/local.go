// Package local runs a loop's workers and commands on this machine, each
// confined to a worktree of its own.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"bclaw/compiler/plan"
	"bclaw/runtime/process"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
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

// environ is the user's environment, less what belongs to an enclosing git hook or loop.
func environ() []string {
	return slices.DeleteFunc(workspace.Environ(os.Environ()), func(entry string) bool {
		return strings.HasPrefix(entry, "BCLAW_") && !strings.HasPrefix(entry, "BCLAW_HOME=")
	})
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

// child is one run of a program at a site.
type child struct {
	process.Spec
	*desk
	site *site
	mask *process.Masker
	// result is the name in dir of a worker's result.
	result string
}

func (l *Launcher) newChild(s *site, program plan.Program, inherited []string) (_ *child, err error) {
	c := &child{site: s, Spec: process.Spec{Argv: program.Argv, Dir: filepath.Join(s.worktree.Root, l.Workspace.Dir)}}
	if c.desk, err = l.takeDesk(s); err != nil {
		return nil, err
	}
	c.Env = withEnv(append(slices.Clip(inherited), "TMPDIR="+c.tmp), program.Env)
	c.mask = l.masker(program.Env)
	if program.Sandbox {
		c.Confine = &process.Confinement{
			Writable:  slices.Concat([]string{s.worktree.Root, c.dir, c.tmp}, l.caches(), program.Writable),
			Protected: append(l.Repo.Checkouts(), l.Repo.CommonDir, l.Home),
			Secret:    append([]string{l.Keys}, l.Hidden...),
		}
	}
	return c, nil
}

func withEnv(env []string, more map[string]string) []string {
	env = slices.Clip(env)
	for _, name := range slices.Sorted(maps.Keys(more)) {
		env = append(env, name+"="+more[name])
	}
	return env
}

func (c *child) setPlace(place worker.Place) {
	c.Env = append(c.Env, "BCLAW_LOOP_ID="+place.Loop, "BCLAW_PHASE="+place.Phase, "BCLAW_ITERATION="+strconv.Itoa(place.Iteration))
	if place.Item != nil {
		c.Env = append(c.Env, "BCLAW_ITEM="+*place.Item)
	}
}

func (c *child) clean() {
	if c.result != "" {
		_ = removeLeft(c.dir, c.result)
	}
	if c.keep() {
		c.site.desk = c.desk
	}
}

// run returns in words how the child failed, or "". The error is ours, never the child's.
func (l *Launcher) run(ctx context.Context, c *child) (exit process.Exit, failure string, err error) {
	spec := c.Spec
	if !process.CanConfine() {
		spec.Confine = nil
	}
	exit, err = l.supervisor.Run(ctx, spec)
	if start, ok := errors.AsType[*process.StartError](err); ok {
		return process.Exit{Code: -1}, start.Error(), nil
	}
	if err == nil {
		err = l.checkRoom(c, exit)
	}
	if err != nil || exit.Success() {
		return exit, "", err
	}
	return exit, exit.String(), nil
}

func (l *Launcher) newLog(c *child, name string) *process.Log {
	return process.NewLog(filepath.Join(l.Logs, name), c.mask)
}

// openLeft opens a file that a child left below a folder. It follows no link
// out of the folder, and opens nothing that could block, such as a pipe.
func openLeft(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", name)
	}
	return root.Open(name)
}
