package local

import (
	"errors"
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

// clear leaves a desk to the site's next child, or else removes it. What it misses, Close removes.
func (s *site) clear(d *desk) {
	if isBare(d.dir) && isBare(d.tmp) {
		s.desk = d
	} else {
		_, _ = workspace.RemoveAll(d.told), workspace.RemoveAll(d.tmp)
	}
}

func isBare(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return false
	}
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

// tell writes over one of the files in told. Emptying it first would have ext4 flush it when it is closed.
func (d *desk) tell(name string, text []byte) (path string, err error) {
	path = filepath.Join(d.told, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	return path, errors.Join(err, file.Truncate(int64(len(text))), file.Close())
}
