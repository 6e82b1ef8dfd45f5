package workspace

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// Stock has the stamps of all that copy and setup made in a worktree, at any depth, by absolute path.
// Of a folder it has only the mode.
type Stock map[string]*stamp

// eachSettled visits what is settled, and all below it. visit may return fs.SkipDir.
func (w *Worktree) eachSettled(visit func(path string, s stamp) error) (err error) {
	for name, settled := range w.settled {
		// What the table does not know is gone, or lies behind a symlink.
		if w.table.stamp(name) == (stamp{}) {
			continue
		}
		err = errors.Join(err, filepath.WalkDir(w.table.abs(name), func(path string, _ fs.DirEntry, _ error) error {
			s, err := lstat(path)
			if err != nil {
				return nil //nolint:nilerr // Restock counts what it could not see as missing.
			} else if s.mode.is(typeFolder) {
				s = stamp{mode: s.mode}
			}
			if err := visit(path, s); err != nil || settled.kind != settledFolder {
				return err
			}
			return fs.SkipDir
		}))
	}
	for _, sub := range w.presentSubmodules() {
		err = errors.Join(err, sub.eachSettled(visit))
	}
	return err
}

// TakeStock is called before any command has run in the worktree.
func (w *Worktree) TakeStock() (Stock, error) {
	defer w.table.age(w.clock)
	stock := Stock{}
	return stock, w.eachSettled(func(path string, s stamp) error {
		stock[path], w.table.fresh = &s, append(w.table.fresh, &s)
		return nil
	})
}

// Restock follows a reset. It removes what was added among the stock, and reports whether the stock itself is as it was.
// A file that a package manager has since linked into another folder does not count as such: it looks like one that was edited.
func (w *Worktree) Restock(stock Stock) (intact bool) {
	for name, settled := range w.settled {
		if settled.kind == settledWhole && len(w.tracked.under(name)) > 0 {
			return false
		}
	}
	same := 0
	err := w.eachSettled(func(path string, s stamp) error {
		switch was := stock[path]; {
		case was == nil:
			if err := RemoveAll(path); err != nil || !s.mode.is(typeFolder) {
				return err
			}
			return fs.SkipDir
		case *was == s:
			same++
		}
		return nil
	})
	return err == nil && same == len(stock)
}
