package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Stock lists all that copy and setup made in a worktree, at any depth, by absolute path.
type Stock map[string]content

// content is enough of a stamp to tell that a file was written. Package managers
// change ctime from outside, when they link a cached file into another folder.
type content struct{ mtime, size int64 }

func (s stamp) content() content {
	if s.mode.is(typeFolder) {
		return content{}
	}
	return content{s.mtime, s.size}
}

// eachSettled visits what is settled, and all below it. visit may return fs.SkipDir.
func (w *Worktree) eachSettled(visit func(path string, s stamp) error) (err error) {
	for name, s := range w.settled {
		if s.kind == settledFolder {
			continue
		}
		err = errors.Join(err, filepath.WalkDir(w.table.abs(name), func(path string, _ fs.DirEntry, _ error) error {
			if s, err := lstat(path); err == nil {
				return visit(path, s)
			}
			return nil
		}))
	}
	for _, sub := range w.presentSubmodules() {
		err = errors.Join(err, sub.eachSettled(visit))
	}
	return err
}

// TakeStock is called before any command has run in the worktree.
func (w *Worktree) TakeStock() (Stock, error) {
	stock := Stock{}
	return stock, w.eachSettled(func(path string, s stamp) error {
		stock[path] = s.content()
		return nil
	})
}

// Restock removes what was added among the stock, and reports whether the stock itself is as it was.
func (w *Worktree) Restock(stock Stock) (intact bool) {
	same := 0
	err := w.eachSettled(func(path string, s stamp) error {
		switch was, known := stock[path]; {
		case !known && s.mode.is(typeFolder):
			if err := RemoveAll(path); err != nil {
				return err
			}
			return fs.SkipDir
		case !known:
			return os.Remove(path)
		case was == s.content():
			same++
		}
		return nil
	})
	return err == nil && same == len(stock)
}
