package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
)

// Sweep makes a worktree that was just reset as a new checkout is, apart from settled files. It undoes what
// git does not count as a change: ignored files, permissions, times, links, and text that a filter drops.
func (w *Worktree) Sweep(ctx context.Context) error {
	var litter []string
	w.table.walk("", func(path string) {
		if _, tracked := w.tracked.find(path); !tracked && w.table.folders[path] == nil && !w.isSettled(path) {
			litter = append(litter, path)
		}
	})
	moded, err := w.restoreFolderModes()
	for _, path := range litter {
		w.suspectAffected(path)
		err = errors.Join(err, w.discard(path))
	}
	for _, sub := range w.presentSubmodules() {
		err = errors.Join(err, sub.Sweep(ctx))
	}
	if err != nil || litter == nil && len(w.handled) == 0 && !moded {
		return err
	}
	maps.Copy(w.suspects, w.handled)
	clear(w.handled)
	return w.Reset(ctx, w.at)
}

func (w *Worktree) restoreFolderModes() (changed bool, err error) {
	plain, err := w.plainFolder()
	if err != nil {
		return false, err
	}
	// A new folder inherits setgid, and no other special bit.
	permissions := fs.FileMode(plain & 0o777)
	if plain&0o2000 != 0 {
		permissions |= fs.ModeSetgid
	}
	for dir, f := range w.table.folders {
		if f.stamp.mode != plain && w.settled[dir].kind != settledFolder {
			changed, err = true, errors.Join(err, os.Chmod(w.table.abs(dir), permissions))
		}
	}
	return changed, err
}

// plainFolder returns the mode that a new folder gets here.
func (w *Worktree) plainFolder() (mode, error) {
	return w.folderMode.get(func() (mode, error) {
		probe := filepath.Join(w.dir, probeFolder)
		if err := os.Mkdir(probe, 0o777); err != nil {
			return 0, err
		}
		s, err := lstat(probe)
		return s.mode, errors.Join(err, os.Remove(probe))
	})
}
