package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A confined child gets two Landlock layers, and must satisfy both. The one for
// writing differs from child to child and is small. The one for reading names
// every neighbour of every folder above a secret, so it is kept.

const (
	readFile  = unix.LANDLOCK_ACCESS_FS_READ_FILE
	refer     = unix.LANDLOCK_ACCESS_FS_REFER // a layer that does not grant it forbids moves between folders
	truncate  = unix.LANDLOCK_ACCESS_FS_TRUNCATE
	writeFile = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | truncate
	writeAll  = writeFile | refer |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

var devices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
	"/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm", "/dev/mqueue",
}

var landlockVersion = sync.OnceValue(func() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
})

// CanConfine reports whether the kernel has a Landlock that builds can work in:
// the first version forbade every move between folders.
func CanConfine() bool { return landlockVersion() >= 2 }

// confined calls start on a thread that is restricted as spec asks.
func (r *readLayer) confined(spec Spec, start func() error) error {
	if !CanConfine() {
		return errors.New("cannot confine a process: that needs Landlock, in Linux 5.19 or later")
	}
	bounds := spec.bounds(realPaths)
	writes, err := writeLayer(bounds)
	if err != nil {
		return fmt.Errorf("confining a process: %w", err)
	}
	defer writes.close()
	return onDoomedThread(func() error {
		err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		if err == nil {
			err = r.enforce(bounds.Secret)
		}
		if err == nil {
			err = writes.enforce()
		}
		if err != nil {
			return fmt.Errorf("confining a process: %w", err)
		}
		return start()
	})
}

// realPaths is realPath for each, at one lookup for a path that has no link in it.
func realPaths(paths []string) []string {
	out := slices.Clone(paths)
	for i, path := range paths {
		if fd, err := openPath(path); err == nil {
			_ = unix.Close(fd)
		} else if !errors.Is(err, unix.ENOENT) {
			out[i] = realPath(path)
		}
	}
	return out
}

// openPath opens a real path, and fails at a symbolic link.
func openPath(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// onDoomedThread calls f on a thread that ends with it. The main thread cannot
// end, and the process's own rights are judged by it, so it is never the one.
func onDoomedThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			defer runtime.UnlockOSThread()
			done <- onDoomedThread(f) // while we hold this thread, it lands on another
			return
		}
		done <- f()
	}()
	return <-done
}

func writeLayer(bounds Bounds) (*ruleset, error) {
	rules, err := newRuleset(writeAll)
	if err != nil {
		return nil, err
	}
	holes := slices.Concat(bounds.Protected, bounds.Secret)
	for _, path := range slices.Concat(bounds.Writable, realPaths(devices)) {
		for _, part := range around(path, holes) {
			if err := rules.allow(part, writeAll); err != nil {
				rules.close()
				return nil, err
			}
		}
	}
	return rules, nil
}

// A readLayer allows reading everything but the secrets.
type readLayer struct {
	mu     sync.Mutex
	secret []string
	rules  *ruleset
	listed map[string]time.Time // the folders above a secret, and when each last changed
	added  int                  // listings since rules was made
}

func (r *readLayer) enforce(secret []string) error {
	if len(secret) == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// Rules cannot be taken back, so those for deleted files are shed by starting over.
	if r.rules == nil || !slices.Equal(r.secret, secret) || r.added > 256 {
		rules, err := newRuleset(readFile | refer)
		if err != nil {
			return err
		}
		if err := rules.allow("/", refer); err != nil {
			rules.close()
			return err
		}
		if r.rules != nil {
			r.rules.close()
		}
		r.secret, r.rules, r.listed, r.added = secret, rules, map[string]time.Time{}, 0
	}
	for _, path := range secret {
		for path != "/" {
			path = filepath.Dir(path)
			if err := r.refresh(path); err != nil {
				return err
			}
		}
	}
	return r.rules.enforce()
}

// refresh allows the entries of a folder above a secret, if it has changed.
func (r *readLayer) refresh(folder string) error {
	hidden := func(path string) bool {
		return slices.ContainsFunc(r.secret, func(secret string) bool { return within(path, secret) })
	}
	info, _ := os.Stat(folder)
	if info == nil || info.ModTime().Equal(r.listed[folder]) {
		return nil
	}
	// A change in the same tick of the file system's clock would go unseen. Whole
	// seconds suggest a clock that ticks in them.
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	settled := time.Since(info.ModTime()) > tick
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); !hidden(path) && !above(path, r.secret) {
			if err := r.rules.allow(path, readFile); err != nil {
				return err
			}
		}
	}
	r.added++
	if settled {
		r.listed[folder] = info.ModTime()
	}
	return nil
}

// A ruleset denies the rights that it handles, except where it allows them.
type ruleset struct {
	file    *os.File
	handled uint64
}

func newRuleset(handled uint64) (*ruleset, error) {
	if landlockVersion() < 3 {
		handled &^= truncate
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handled}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return &ruleset{os.NewFile(fd, "landlock"), handled}, nil
}

// allow grants rights at and below a real path, if there is anything there.
func (r *ruleset) allow(path string, rights uint64) error {
	fd, err := openPath(path)
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ELOOP), errors.Is(err, unix.EACCES),
		errors.Is(err, unix.ENOTCONN), errors.Is(err, unix.ESTALE): // the last two are dead mounts
		return nil
	case err != nil:
		return &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	add := func(rights uint64) unix.Errno {
		attr := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
		_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.file.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&attr)), 0, 0, 0)
		return errno
	}
	errno := add(rights)
	if errno == unix.EINVAL { // not a folder
		errno = add(rights & writeFile)
	}
	if errno != 0 && errno != unix.EBADFD { // EBADFD: a kernel object, which Landlock does not restrict
		return &os.PathError{Op: "landlock_add_rule", Path: path, Err: errno}
	}
	return nil
}

// enforce restricts the calling thread, and whatever it starts.
func (r *ruleset) enforce() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.file.Fd(), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

func (r *ruleset) close() { _ = r.file.Close() }
