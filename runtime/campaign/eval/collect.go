package eval

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bclaw/runtime/authority"
	"bclaw/runtime/store"
	"bclaw/runtime/workspace"
)

// A run's work folder has a file beside it that names the experiment's folder. That file comes first and goes last.
const ownerSuffix = ".owner"

func workRoot(device authority.Device) string { return filepath.Join(realPath(device.Dir), "eval") }

func claimWork(work, dir string) error {
	if err := errors.Join(workspace.RemoveAll(work), os.MkdirAll(filepath.Dir(work), 0o700)); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(work+".new", []byte(dir), 0o600), os.Rename(work+".new", work+ownerSuffix), os.Mkdir(work, 0o700))
}

func removeWork(work string) error {
	if err := workspace.RemoveAll(work); err != nil {
		return err
	}
	return workspace.RemoveAll(work + ownerSuffix)
}

// Collect ends the processes and removes the work folders that killed experiments left on this device, and counts
// those experiments. Their journals stay, so they can still go on.
func Collect() (count int, err error) {
	device, err := authority.ThisDevice()
	if err != nil {
		return 0, nil //nolint:nilerr // Where there is no device folder, nothing has run.
	}
	entries, _ := os.ReadDir(workRoot(device)) // absent until an experiment runs
	for _, entry := range entries {
		if work, owns := strings.CutSuffix(filepath.Join(workRoot(device), entry.Name()), ownerSuffix); owns {
			switch failure := collect(work); {
			case failure == nil:
				count++
			case !errors.As(failure, new(*store.LockedError)) && !errors.Is(failure, fs.ErrNotExist):
				err = errors.Join(err, failure)
			}
		}
	}
	return count, err
}

func collect(work string) error {
	dir, err := os.ReadFile(work + ownerSuffix)
	if err != nil {
		return err
	}
	if !occupied(string(dir)) {
		return removeWork(work)
	}
	lock, err := store.Disk(dir).Lock(lockFile)
	if err != nil {
		return err
	}
	if err = endStrays(filepath.Join(string(dir), familyDir)); err == nil {
		err = removeWork(work)
	}
	return errors.Join(err, lock.Close())
}
