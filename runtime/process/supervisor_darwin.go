package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// CanConfine reports whether children can be confined.
func CanConfine() bool { return false }

// A Supervisor runs one loop's children. On macOS it knows them by their process
// groups, so a descendant that leaves its group is not ended.
type Supervisor struct {
	dir string // an empty file for each child, named by identity
}

// NewSupervisor returns a Supervisor. The folder dir, made if need be, is private
// to one loop, and lets a later Supervisor find this one's children.
func NewSupervisor(dir string) (*Supervisor, error) {
	return &Supervisor{dir}, os.MkdirAll(dir, 0o700)
}

// EndStrays ends the groups whose leaders an earlier Supervisor of the same folder
// left running. Call it before Run, and only when none of them is alive.
func (s *Supervisor) EndStrays() (ended int, err error) {
	records, err := os.ReadDir(s.dir)
	for _, record := range records {
		number, _, _ := strings.Cut(record.Name(), "-")
		if pid, _ := strconv.Atoi(number); pid > 1 && s.identity(pid) == record.Name() {
			n, err := endAll(func() ([]target, bool, error) { return group(pid) })
			if ended += n; err != nil {
				return ended, err
			}
		}
		err = errors.Join(err, os.Remove(filepath.Join(s.dir, record.Name())))
	}
	return ended, err
}

// identity tells a process from a later one with its pid, and, by the inode, our
// record of it from one in a copy of the folder.
func (s *Supervisor) identity(pid int) string {
	var dir unix.Stat_t
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || unix.Stat(s.dir, &dir) != nil {
		return "gone"
	}
	return fmt.Sprintf("%d-%d-%d", pid, info.Proc.P_starttime.Nano(), dir.Ino)
}

type child struct {
	pid    int
	record string
	exited chan struct{}
	status syscall.WaitStatus
	err    error
}

func (s *Supervisor) start(spec Spec, fork func() (int, error)) (*child, error) {
	if spec.Confine != nil {
		return nil, errors.New("cannot confine a process: that needs Linux")
	}
	pid, err := fork()
	if err != nil {
		return nil, err
	}
	c := &child{pid: pid, record: filepath.Join(s.dir, s.identity(pid)), exited: make(chan struct{})}
	if err := os.WriteFile(c.record, nil, 0o600); err != nil {
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		_, _ = waitFor(pid)
		return nil, fmt.Errorf("keeping track of processes: %w", err)
	}
	go func() {
		defer close(c.exited)
		c.status, c.err = waitFor(pid)
	}()
	return c, nil
}

// reapOrphans has nothing to do: launchd adopts them.
func (c *child) reapOrphans() {}

func (c *child) survivors() ([]target, bool, error) { return group(c.pid) }

func (c *child) collect() (syscall.WaitStatus, error) {
	<-c.exited
	_ = os.Remove(c.record) // one that stays matches no process
	return c.status, c.err
}

func group(id int) (targets []target, done bool, err error) {
	const zombie = 5 // SZOMB in <sys/proc.h>
	members, err := unix.SysctlKinfoProcSlice("kern.proc.pgrp", id)
	for _, m := range members {
		if pid := int(m.Proc.P_pid); m.Proc.P_stat != zombie {
			targets = append(targets, target{pid, int(m.Eproc.Ppid), func(sig syscall.Signal) { _ = syscall.Kill(pid, sig) }})
		}
	}
	return targets, len(targets) == 0, err
}
