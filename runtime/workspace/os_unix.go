//go:build unix

package workspace

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// detach gives git a process group of its own, so that it does not hear Ctrl-C. It stays in our session,
// which is how the process supervisor tells it from a worker's stray.
// Cancelling sends TERM, on which git removes its lock files.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error {
		if err := syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM); err != nil {
			return os.ErrProcessDone
		}
		return nil
	}
}

// handle is an open folder. Looking names up in one costs about half of what whole paths do.
type handle int

// openFolder fails on a symlink.
func openFolder(path string) (handle, error) {
	for {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != unix.EINTR {
			return handle(fd), err
		}
	}
}

func (h handle) close() { _ = unix.Close(int(h)) }

func lstat(path string) (stamp, error) { return handle(unix.AT_FDCWD).lstat(path) }

func (h handle) lstat(name string) (stamp, error) {
	var st unix.Stat_t
	for {
		if err := unix.Fstatat(int(h), name, &st, unix.AT_SYMLINK_NOFOLLOW); err != unix.EINTR {
			return stamp{
				ctime: st.Ctim.Nano(), mtime: st.Mtim.Nano(), size: st.Size, inode: st.Ino,
				mode: mode(st.Mode), uid: st.Uid, gid: st.Gid,
			}, err
		}
	}
}

func syncFolder(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return f.Sync()
}
