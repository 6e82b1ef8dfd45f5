package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"bclaw/runtime/paths"
	"bclaw/runtime/tree"
)

// A submodule that the user has checked out becomes a worktree of its own inside ours, made from the
// user's copy. One that the user has not stays an empty folder. Neither kind can be changed by a turn:
// the new commit would exist in no repository that the user's branch can reach.

// submodule opens the user's copy of a gitlink. It returns nil if there is none.
func (r *Repo) submodule(ctx context.Context, link entry) (*Repo, tree.Snapshot, error) {
	dir := filepath.Join(r.Top, link.path)
	if !paths.Exists(filepath.Join(dir, dotGit)) {
		return nil, tree.Snapshot{}, nil
	}
	sub, err := Open(ctx, dir)
	if err != nil {
		return nil, tree.Snapshot{}, fmt.Errorf("submodule %q: %w", link.path, err)
	}
	t, err := sub.git.line(ctx, "rev-parse", "--quiet", "--verify", link.id+"^{tree}")
	if exited(err, 1) {
		err = fmt.Errorf("the submodule %q lacks its commit %s: run `git submodule update --recursive`, or fetch in it", link.path, link.id)
	}
	return sub, tree.Snapshot{Commit: tree.Commit(link.id), Tree: tree.ID(t)}, err
}

// checkSubmodules refuses a tree whose submodules cannot be made from the user's copies.
func (r *Repo) checkSubmodules(ctx context.Context, t tree.ID) error {
	if !paths.Exists(filepath.Join(r.Top, ".gitmodules")) {
		return nil
	}
	entries, err := r.list(ctx, "-r", "-d", string(t))
	if err != nil {
		return err
	}
	for _, e := range entries {
		if !e.mode.is(typeGitlink) {
			continue
		}
		sub, at, err := r.submodule(ctx, e)
		if err == nil && sub != nil {
			err = sub.checkSubmodules(ctx, at.Tree)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addSubmodule registers a gitlink. Its files are checked out by resetSubmodules.
func (w *Worktree) addSubmodule(ctx context.Context, link entry) error {
	w.submodules[link.path] = nil
	repo, _, err := w.repo.submodule(ctx, link)
	if err == nil && repo != nil {
		dir := filepath.Join(w.dir, fmt.Sprintf("submodule-%.8x", sha256.Sum256([]byte(link.path))))
		w.submodules[link.path] = repo.worktree(dir, w.table.abs(link.path))
	}
	return err
}

// presentSubmodules returns the checked-out submodules whose folders are in place.
func (w *Worktree) presentSubmodules() map[string]*Worktree {
	present := map[string]*Worktree{}
	for path, sub := range w.submodules {
		if sub != nil && w.table.stamp(path).mode.is(typeFolder) {
			present[path] = sub
		}
	}
	return present
}

func (w *Worktree) resetSubmodules(ctx context.Context) error {
	for path, sub := range w.presentSubmodules() {
		link, _ := w.tracked.find(path)
		var err error
		if string(sub.at.Commit) == link.id {
			err = sub.Reset(ctx, sub.at)
		} else if at, failed := sub.repo.Revision(ctx, link.id); failed != nil {
			err = failed
		} else {
			err = sub.create(ctx, at)
		}
		if err != nil {
			return fmt.Errorf("submodule %q: %w", path, err)
		}
	}
	return nil
}

// editedSubmodules maps each checked-out submodule that was changed to a path that was.
func (w *Worktree) editedSubmodules(ctx context.Context) (map[string]string, error) {
	edited := map[string]string{}
	for path, sub := range w.presentSubmodules() {
		changes, err := sub.Changes(ctx)
		if err != nil {
			return nil, fmt.Errorf("submodule %q: %w", path, err)
		}
		if len(changes) > 0 {
			edited[path] = join(path, changes[0].Path)
		}
	}
	return edited, nil
}

// submoduleOf returns the gitlink that path lies below, or "".
func (w *Worktree) submoduleOf(path string) string {
	for path = parent(path); path != ""; path = parent(path) {
		if _, ok := w.submodules[path]; ok {
			break
		}
	}
	return path
}
