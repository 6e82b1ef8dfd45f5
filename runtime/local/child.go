package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/process"
	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
)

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
	c.Env = process.WithEnv(append(slices.Clip(inherited), "TMPDIR="+c.tmp), program.Env)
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

// environ is the user's environment, less what belongs to an enclosing git hook or loop.
func environ() []string {
	return slices.DeleteFunc(workspace.Environ(os.Environ()), func(entry string) bool {
		return strings.HasPrefix(entry, "BCLAW_") && !strings.HasPrefix(entry, "BCLAW_HOME=")
	})
}
