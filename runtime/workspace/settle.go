package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// settlement says how much of a path belongs to setup. Its value marks the path in the settled file.
type settlement byte

const (
	settledBlob settlement = 'b'
	// settledFolder survives a reset, but a file that a worker adds to it is the worker's work.
	settledFolder settlement = 'f'
	// settledWhole is an ignored folder or a git folder, with all that it will ever hold.
	settledWhole settlement = 'w'
)

// Settle is called once setup commands have run in a clean worktree. The untracked files that are there
// now are never sealed, and survive Reset, whatever the ignore rules say. Tracked files are restored.
func (w *Worktree) Settle(ctx context.Context) error {
	if err := w.surveyUnlocked(ctx); err != nil {
		return err
	}
	w.table.walk("", func(path string) {
		switch _, tracked := w.tracked.find(path); {
		case tracked:
		case !w.table.stamp(path).mode.is(typeFolder):
			w.settled[path] = settledBlob
		case w.table.folders[path] == nil:
			w.settled[path] = settledWhole
		case len(w.tracked.under(path)) == 0:
			w.settled[path] = settledFolder
		}
	})
	var records []string
	for path, s := range w.settled {
		records = append(records, string(s)+path)
	}
	file := filepath.Join(w.dir, settledFile)
	if err := os.WriteFile(file+".new", []byte(joinRecords(records)), 0o600); err != nil {
		return err
	}
	if err := os.Rename(file+".new", file); err != nil {
		return err
	}
	for _, sub := range w.presentSubmodules() {
		if err := sub.Settle(ctx); err != nil {
			return err
		}
	}
	w.furnished = nil
	return w.Reset(ctx, w.at)
}

func (w *Worktree) loadSettled() error {
	text, err := os.ReadFile(filepath.Join(w.dir, settledFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, record := range splitRecords(string(text)) {
		if record != "" {
			w.settled[record[1:]] = settlement(record[0])
		}
	}
	return err
}

func (w *Worktree) isSettled(path string) bool {
	if w.settled[path] == settledBlob && !w.table.stamp(path).mode.is(typeFolder) {
		return true
	}
	for ; path != ""; path = parent(path) {
		if w.settled[path] == settledWhole {
			return true
		}
	}
	return false
}

// copyIn copies the untracked files and folders of the user's checkout that match globs.
func (w *Worktree) copyIn(globs []string) error {
	checkout := os.DirFS(w.repo.Top)
	for _, glob := range globs {
		matches, err := doublestar.Glob(checkout, path.Clean(glob), doublestar.WithNoFollow())
		if err != nil {
			return fmt.Errorf("copy %q: %w", glob, err)
		}
		for _, match := range matches {
			if slices.Contains(strings.Split(match, "/"), dotGit) {
				continue
			}
			if err := w.copyPath(match, os.Stat); err != nil {
				return fmt.Errorf("copy %q: %w", glob, err)
			}
		}
	}
	return nil
}

// copyPath follows a symlink that a glob names, since a relative one would dangle and an absolute one
// would lead a build back into the user's files. Symlinks inside a folder stay symlinks.
func (w *Worktree) copyPath(name string, stat func(string) (fs.FileInfo, error)) error {
	for p := name; p != ""; p = parent(p) {
		if e, tracked := w.tracked.find(p); tracked && (p == name || !e.mode.is(typeGitlink)) {
			return nil
		}
		if s, err := lstat(w.table.abs(p)); err == nil && !s.mode.is(typeFolder) {
			return nil // copied already, and nothing is written through a symlink
		}
	}
	from, to := filepath.Join(w.repo.Top, name), w.table.abs(name)
	info, err := stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	switch info.Mode().Type() {
	case 0:
		return copyFile(from, to)
	case fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case fs.ModeDir:
		entries, err := os.ReadDir(from)
		err = errors.Join(err, os.MkdirAll(to, 0o777))
		for _, e := range entries {
			// BCLAW_HOME may lie in an ignored folder of the checkout.
			if err == nil && e.Name() != dotGit && filepath.Join(from, e.Name()) != w.dir {
				err = w.copyPath(path.Join(name, e.Name()), os.Lstat)
			}
		}
		return err
	default:
		return nil
	}
}

// copyFile keeps the permissions and the modification time.
func copyFile(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = src.Close() }()
	info, err := src.Stat()
	if err != nil {
		return err
	}
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
