package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bclaw/runtime/paths"
	"bclaw/runtime/tree"
)

const (
	dotGit         = ".git"
	ignoreFile     = ".gitignore"
	attributesFile = ".gitattributes"
)

// The engine's own files, beside a worktree's root.
const (
	// atFile records the snapshot. It is named idleFile while the files are nobody's work: in a spare, and until a worktree is ready.
	atFile      = "at"
	idleFile    = "idle"
	spareFile   = "spare"
	probeFolder = "probe"
	settledFile = "settled"
	indexFile   = "index"
)

// Worktree is a checkout for workers and commands. One goroutine uses it at a time, and only while
// nothing else writes to it.
//
// The engine keeps no git index of it. It holds the tree's listing and a table of stamps, which
// between them give the suspects: the only paths at which files and tree may differ. Git is handed
// those alone, in a scratch index without stamps, so it always reads them.
type Worktree struct {
	// Root holds the files and the worker's own git folder. It is all that a worker may write.
	Root string

	repo  *Repo
	dir   string
	git   git
	clock func() int64
	// record is atFile or idleFile.
	record     string
	folderMode lazy[mode]

	at       tree.Snapshot
	tracked  listing
	table    *table
	suspects map[string]bool
	settled  map[string]settlement
	// handled has the paths that git found no fault with, but that may not be as a checkout makes them.
	handled map[string]bool
	// surveyed says that Seal or Changes has looked at the files since they were last reset.
	surveyed bool
	// submodules has every gitlink of the tree: nil if it is left empty, as in the user's checkout.
	submodules map[string]*Worktree
	// furnished has the stamps of the worker's git folder as it was made, or nil once that is out of date.
	furnished []item
}

// Root returns the Root of a worktree made in dir.
func Root(dir string) string { return filepath.Join(dir, "tree") }

func (r *Repo) worktree(dir, root string) *Worktree {
	g := r.git.setenv("GIT_DIR="+r.gitDir, "GIT_WORK_TREE="+root, "GIT_INDEX_FILE="+filepath.Join(dir, indexFile)).config(
		"core.sparseCheckout=false", "index.sparse=false", "core.untrackedCache=false", "core.ignoreStat=false",
		"core.fileMode=true", "core.symlinks=true", "checkout.workers=0")
	g.dir = root
	return &Worktree{
		Root: root, repo: r, dir: dir, git: g, clock: clockOf(dir), table: newTable(root), record: atFile,
		suspects: map[string]bool{}, handled: map[string]bool{}, settled: map[string]settlement{}, submodules: map[string]*Worktree{},
	}
}

// NewWorktree checks out at in dir, in place of whatever is there, and brings along the untracked
// files of the user's checkout that match copyGlobs. It uses up the spare at that path, if there is a sound one.
func (r *Repo) NewWorktree(ctx context.Context, spare, dir string, at tree.Snapshot, copyGlobs []string) (*Worktree, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for _, own := range []string{r.Top, r.CommonDir} {
		if _, inside := paths.Below(dir, own); inside {
			return nil, fmt.Errorf("a worktree in %s would replace the repository", dir)
		}
	}
	// They are read before any checkout, so that a spare is never filed under later ones.
	if _, err := r.checkoutSettings(ctx); err != nil {
		return nil, err
	}
	idle := func() *Worktree {
		w := r.worktree(dir, Root(dir))
		w.record = idleFile
		return w
	}
	w := idle()
	if w.revive(ctx, spare, at) != nil {
		w = idle()
		err = w.create(ctx, at)
	}
	if err == nil && len(copyGlobs) > 0 {
		if err = w.copyIn(copyGlobs); err == nil {
			err = w.settle(ctx, settledCopy)
		}
	}
	if err == nil {
		err = w.renameRecord(atFile)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot make a worktree in %s: %w", dir, err), w.Remove())
	}
	return w, nil
}

func (w *Worktree) create(ctx context.Context, at tree.Snapshot) (err error) {
	if err := w.Remove(); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(w.dir, 0o700), os.Mkdir(w.Root, 0o777)); err != nil {
		return err
	}
	if w.git, err = w.repo.filtering(ctx, w.git); err != nil {
		return err
	}
	// Unlike checkout-index, read-tree fetches what a partial clone lacks in one request.
	if err := w.git.run(ctx, "read-tree", "--reset", "-u", string(at.Tree)); err != nil {
		return err
	}
	if err := w.load(ctx, at); err != nil {
		return err
	}
	if err := w.survey(ctx); err != nil {
		return err
	}
	clear(w.suspects)
	if err := w.moveTo(at, nil); err != nil {
		return err
	}
	return w.equip(ctx)
}

func (w *Worktree) load(ctx context.Context, at tree.Snapshot) (err error) {
	if w.tracked, err = w.repo.list(ctx, "-r", string(at.Tree)); err != nil {
		return err
	}
	for _, e := range w.tracked {
		if e.mode.is(typeGitlink) {
			if err := w.addSubmodule(ctx, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// OpenWorktree opens what a crash left in dir, to Seal and Remove it. The error is fs.ErrNotExist
// if dir is not there. If the worktree was never finished, Seal fails with fs.ErrNotExist and Remove works.
func (r *Repo) OpenWorktree(dir string) (*Worktree, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(dir); err != nil {
		return nil, err
	}
	return r.worktree(dir, Root(dir)), nil
}

// recall reads the state of a worktree that another process made. Every tracked path is then a suspect.
func (w *Worktree) recall(ctx context.Context) (err error) {
	if w.at != (tree.Snapshot{}) {
		return nil
	}
	commit, t, ok := strings.Cut(readLine(w.dir, w.record), " ")
	if !ok {
		return fmt.Errorf("the worktree in %s was never finished: %w", w.dir, fs.ErrNotExist)
	}
	if w.git, err = w.repo.filtering(ctx, w.git); err != nil {
		return err
	}
	at := tree.Snapshot{Commit: tree.Commit(commit), Tree: tree.ID(t)}
	if err := errors.Join(w.load(ctx, at), w.loadSettled()); err != nil {
		return err
	}
	w.suspectAll(w.tracked)
	w.at = at
	return nil
}

// moveTo records that the worktree is at a snapshot, which edits lead to.
func (w *Worktree) moveTo(to tree.Snapshot, edits []edit) error {
	// One write of a fixed length, in place, so that a kill leaves the old line or the new.
	f, err := os.OpenFile(filepath.Join(w.dir, w.record), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, to.Commit, to.Tree)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	for _, e := range edits {
		delete(w.submodules, e.path)
		delete(w.settled, e.path)
	}
	w.at, w.tracked, w.furnished = to, w.tracked.apply(edits), nil
	return nil
}

func (w *Worktree) renameRecord(to string) error {
	from := w.record
	w.record = to
	return os.Rename(filepath.Join(w.dir, from), filepath.Join(w.dir, to))
}

// stage makes the scratch index hold these entries alone, without stamps.
func (w *Worktree) stage(entries listing) error {
	index := filepath.Join(w.dir, indexFile)
	if err := errors.Join(os.RemoveAll(index), os.RemoveAll(index+".lock")); err != nil {
		return err
	}
	return os.WriteFile(index, entries.index(w.repo.newHash(), func(string) stamp { return stamp{} }), 0o600)
}

// Remove deletes the worktree.
func (w *Worktree) Remove() error {
	// The record goes first: a half-removed worktree must not be sealed as a mass deletion.
	_ = os.Remove(filepath.Join(w.dir, atFile))
	return errors.Join(RemoveAll(w.dir), RemoveAll(w.Root))
}

// RemoveAll also removes read-only folders, as Go's module cache leaves. It follows no symlink at or below path.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
