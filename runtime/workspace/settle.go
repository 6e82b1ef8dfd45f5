package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bclaw/runtime/paths"
)

// settlement says how much of a path belongs to copy or setup, and what a file held then.
type settlement struct {
	kind settledKind
	content
}

// content tells a file that a worker wrote from one that a package manager linked elsewhere, which changes only its ctime.
type content struct{ mtime, size int64 }

func (s stamp) content() content { return content{s.mtime, s.size} }

// settledKind marks a path in the settled file.
type settledKind rune

const (
	// settledBlob is a file that setup made, such as a lockfile. Once a worker edits it, it is the worker's work.
	settledBlob settledKind = 'b'
	// settledCopy is one of the user's, and may hold secrets whoever edits it.
	settledCopy settledKind = 'c'
	// settledFolder survives a reset, but a file that a worker adds to it is the worker's work.
	settledFolder settledKind = 'f'
	// settledWhole is an ignored folder or a git folder, with all that it will ever hold.
	settledWhole settledKind = 'w'
)

// Settle is called once setup commands have run in a clean worktree. The untracked files that are there
// now are not sealed, and survive Reset, whatever the ignore rules say. Tracked files are restored.
func (w *Worktree) Settle(ctx context.Context) error { return w.settle(ctx, settledBlob) }

func (w *Worktree) settle(ctx context.Context, files settledKind) error {
	if err := w.surveyUnlocked(ctx); err != nil {
		return err
	}
	w.table.walk("", func(path string) {
		switch _, tracked := w.tracked.find(path); {
		case tracked, w.settled[path].kind == settledCopy:
		case !w.table.stamp(path).mode.is(typeFolder):
			w.settled[path] = settlement{files, w.table.stamp(path).content()}
		case w.table.folders[path] == nil:
			w.settled[path] = settlement{kind: settledWhole}
		case len(w.tracked.under(path)) == 0:
			w.settled[path] = settlement{kind: settledFolder}
		}
	})
	var records []string
	for path, s := range w.settled {
		records = append(records, fmt.Sprintf("%c %d %d\t%s", s.kind, s.mtime, s.size, path))
	}
	file := filepath.Join(w.dir, settledFile)
	if err := os.WriteFile(file+".new", []byte(joinRecords(records)), 0o600); err != nil {
		return err
	}
	if err := os.Rename(file+".new", file); err != nil {
		return err
	}
	for _, sub := range w.presentSubmodules() {
		if err := sub.settle(ctx, files); err != nil {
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
		var s settlement
		head, path, _ := strings.Cut(record, "\t")
		if n, _ := fmt.Sscanf(head, "%c %d %d", &s.kind, &s.mtime, &s.size); n == 3 {
			w.settled[path] = s
		}
	}
	return err
}

func (w *Worktree) isSettled(path string) bool {
	if kind := w.settled[path].kind; (kind == settledBlob || kind == settledCopy) && !w.table.stamp(path).mode.is(typeFolder) {
		return true
	}
	for ; path != ""; path = parent(path) {
		if w.settled[path].kind == settledWhole {
			return true
		}
	}
	return false
}

// unsettleEdited makes suspects of setup's files that have been written since.
func (w *Worktree) unsettleEdited() {
	for path, s := range w.settled {
		if s.kind != settledBlob {
			continue
		}
		if now, err := lstat(w.table.abs(path)); err == nil && now.content() != s.content {
			delete(w.settled, path)
			w.suspects[path] = true
		}
	}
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
		return paths.Copy(from, to)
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
