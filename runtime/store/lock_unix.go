//go:build unix

package store

import (
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Locks are POSIX record locks: unlike flock's, a forked child never holds
// them, and the kernel names their holder. Closing any descriptor of the file
// drops one, so a file that this process has locked is never opened again.
var held = struct {
	sync.Mutex
	paths map[string]bool
}{paths: map[string]bool{}}

type lock struct{ file *os.File }

// Lock implements FS.
func (d Disk) Lock(name string) (io.Closer, error) {
	held.Lock()
	defer held.Unlock()
	path := d.Path(name)
	if held.paths[path] {
		return nil, &LockedError{PID: os.Getpid()}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		err = &LockedError{}
		if holder := holderOf(file); holder != nil {
			err = holder
		}
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	held.paths[path] = true
	return lock{file}, nil
}

func (l lock) Close() error {
	held.Lock()
	defer held.Unlock()
	delete(held.paths, l.file.Name())
	return l.file.Close()
}

// Holder implements FS.
func (d Disk) Holder(name string) *LockedError {
	held.Lock()
	defer held.Unlock()
	if held.paths[d.Path(name)] {
		return &LockedError{PID: os.Getpid()}
	}
	file, err := os.Open(d.Path(name))
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	return holderOf(file)
}

func holderOf(file *os.File) *LockedError {
	query := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &query) == nil && query.Type != unix.F_UNLCK {
		return &LockedError{PID: int(query.Pid)}
	}
	return nil
}
