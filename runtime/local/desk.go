package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"bclaw/runtime/workspace"
)

// desk holds a child's folders outside the tree. A site's next child gets the same ones if they are left
// empty: to make and remove them each time takes a quarter of a turn on some file systems.
type desk struct {
	// told holds the brief and the contract, and no child may write there.
	told string
	// dir is for the result, and tmp is TMPDIR.
	dir, tmp string
}

func (l *Launcher) newDesk() (*desk, error) {
	scratch, err := l.scratch()
	if err != nil {
		return nil, err
	}
	told, err := os.MkdirTemp(l.Dir, "")
	if err != nil {
		return nil, err
	}
	d := &desk{told, filepath.Join(told, "out"), filepath.Join(scratch, strconv.FormatInt(l.children.Add(1), 10))}
	return d, errors.Join(os.Mkdir(d.dir, 0o700), os.Mkdir(d.tmp, 0o700))
}

// takeDesk returns the desk of the site's last child, unless it has been touched while it stood idle.
func (l *Launcher) takeDesk(s *site) (*desk, error) {
	d := s.desk
	if s.desk = nil; d != nil && d.keep() {
		return d, nil
	}
	return l.newDesk()
}

// keep reports whether the desk can serve again, and otherwise removes it. What it misses, Close removes.
func (d *desk) keep() bool {
	if hasMode(d.told, fs.ModeDir|0o700) && isBare(d.dir) && isBare(d.tmp) {
		return true
	}
	_, _ = workspace.RemoveAll(d.told), workspace.RemoveAll(d.tmp)
	return false
}

func hasMode(name string, mode fs.FileMode) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&^fs.ModeSetgid == mode
}

func isBare(dir string) bool {
	if !hasMode(dir, fs.ModeDir|0o700) {
		return false
	}
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

// tell writes over one of the files in told. Emptying it first would have ext4 flush it when it is closed.
func (d *desk) tell(name string, text []byte) (path string, err error) {
	path = filepath.Join(d.told, name)
	// Confinement does not stop chmod, and without it a child can link the file into its tree.
	if info, err := os.Lstat(path); err == nil && (info.Mode() != 0o600 || !hasOneName(info)) {
		if err := workspace.RemoveAll(path); err != nil {
			return "", err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	return path, errors.Join(err, file.Truncate(int64(len(text))), file.Close())
}
