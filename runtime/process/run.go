//go:build linux || darwin

package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	grace     = 2 * time.Second       // between TERM and KILL
	patience  = 10 * time.Second      // after KILL, for a process that is stuck in the kernel
	reapEvery = 50 * time.Millisecond // a script may be waiting for its daemon's pid to vanish
)

// Supported returns nil where loops can run.
func Supported() error { return nil }

// Run starts a child in a session of its own and waits for it. At its timeout,
// or when ctx ends, it gets TERM and then KILL, as does whatever it leaves behind.
// When Run returns, all of them are gone and the writers have had their output.
// It is safe for concurrent use.
//
// The error is a *StartError if the fault lies with the program or its folder.
func (s *Supervisor) Run(ctx context.Context, spec Spec) (Exit, error) {
	select {
	case <-ctx.Done():
		return Exit{Code: -1, Cancelled: true}, nil
	default:
	}
	path, err := spec.resolve()
	if err != nil {
		return Exit{Code: -1}, err
	}
	streams, err := openStreams(spec)
	if err != nil {
		return Exit{Code: -1}, err
	}
	attr := &syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Files: streams.descriptors(), Sys: &syscall.SysProcAttr{Setsid: true}}
	began := time.Now()
	c, err := s.start(spec, func() (int, error) {
		pid, err := syscall.ForkExec(path, spec.Argv, attr)
		return pid, blame(spec.Argv[0], err)
	})
	streams.closeChildEnds()
	if err != nil {
		return Exit{Code: -1}, errors.Join(err, streams.finish())
	}

	exit := c.watch(ctx, spec.Timeout)
	exit.Code, exit.Elapsed = -1, time.Since(began)
	if exit.TimedOut {
		exit.Elapsed = spec.Timeout
	}
	if _, err := endAll(c.survivors); err != nil {
		return exit, errors.Join(err, streams.finish())
	}
	status, err := c.collect()
	if err == nil {
		exit.Code = status.ExitStatus()
		if status.Signaled() {
			exit.Signal = status.Signal()
		}
	}
	return exit, errors.Join(err, streams.finish())
}

// resolve makes the folder and environment final, and finds the program.
func (s *Spec) resolve() (program string, err error) {
	if len(s.Argv) == 0 {
		return "", &StartError{"", errors.New("argv is empty")}
	}
	if s.Dir, err = filepath.Abs(s.Dir); err != nil {
		return "", err
	}
	if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
		return "", &StartError{s.Argv[0], fmt.Errorf("there is no folder %s to run it in", s.Dir)}
	}
	env, seen := []string{"PWD=" + s.Dir}, map[string]bool{"PWD": true}
	for _, entry := range slices.Backward(s.Env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			env, seen[name] = append(env, entry), true
		}
	}
	slices.Reverse(env)
	s.Env = env
	return LookPath(s.Argv[0], s.Dir, s.Env)
}

// blame tells a program that cannot start from a machine that cannot start one.
func blame(program string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.ENOMEM), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return fmt.Errorf("starting %q: %w", program, err)
	case errors.Is(err, syscall.ENOEXEC):
		err = fmt.Errorf("%w; a script must open with a #! line", err)
	case errors.Is(err, syscall.ENOENT):
		err = fmt.Errorf("its interpreter: %w; check its #! line, which must not end in CRLF", err)
	}
	return &StartError{program, err}
}

// watch returns when the child has exited, or should be made to.
func (c *child) watch(ctx context.Context, timeout time.Duration) Exit {
	var deadline <-chan time.Time
	if timeout > 0 {
		deadline = time.After(timeout)
	}
	reap := time.NewTicker(reapEvery)
	defer reap.Stop()
	for {
		select {
		case <-c.exited:
			return Exit{}
		case <-deadline:
			return Exit{TimedOut: !c.hasExited()}
		case <-ctx.Done():
			return Exit{Cancelled: !c.hasExited()}
		case <-reap.C:
			c.reapOrphans()
		}
	}
}

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// A target is a live process that is ours to end.
type target struct {
	pid, parent int
	signal      func(syscall.Signal)
}

// endAll ends what find returns until it says that it is done, and counts them.
func endAll(find func() (targets []target, done bool, err error)) (int, error) {
	began, told := time.Now(), map[int]bool{}
	for pause := time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		targets, done, err := find()
		if done || err != nil {
			return len(told), err
		}
		var pids []int
		for _, t := range targets {
			pids = append(pids, t.pid)
		}
		waited, first := time.Since(began), len(told) == 0
		if waited > grace+patience {
			return len(told), fmt.Errorf("processes %v outlived SIGKILL; end them, then resume", pids)
		}
		for _, t := range targets {
			switch {
			case waited >= grace:
				t.signal(syscall.SIGKILL)
			// What a process starts after TERM is its way of cleaning up.
			case !told[t.pid] && (first || !slices.Contains(pids, t.parent)):
				t.signal(syscall.SIGTERM)
				t.signal(syscall.SIGCONT)
			default:
				continue
			}
			told[t.pid] = true
		}
		time.Sleep(pause)
	}
}

// waitFor collects the status of one child. Waiting for any child would take
// those of os/exec.
func waitFor(pid int) (status syscall.WaitStatus, err error) {
	for {
		if _, err = syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status, os.NewSyscallError("wait4", err)
		}
	}
}
