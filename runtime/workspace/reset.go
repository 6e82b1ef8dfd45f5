package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"bclaw/runtime/tree"
)

// Reset makes the files exactly those of a snapshot, apart from ignored and settled ones, and gives
// the worker a git folder that is clean and at that commit.
func (w *Worktree) Reset(ctx context.Context, to tree.Snapshot) error {
	w.surveyed = false
	return w.Reuse(ctx, to)
}

// Reuse is Reset for a caller that runs nothing in the worktree between a Seal or Changes and the next
// Reuse. It goes by what that call saw, if there was one, which halves the cost of a turn in a large tree.
func (w *Worktree) Reuse(ctx context.Context, to tree.Snapshot) error {
	defer func() { w.surveyed = false }()
	if err := w.recall(ctx); err != nil {
		return err
	}
	if !w.surveyed {
		if err := w.survey(ctx); err != nil {
			return err
		}
	}
	if err := w.unlock(ctx); err != nil {
		return err
	}
	if to != w.at {
		if err := w.retarget(ctx, to); err != nil {
			return err
		}
	}
	// Putting rules back changes what is ignored, and that can uncover more rules.
	for range maxRounds {
		done, err := w.restore(ctx)
		if err != nil {
			return err
		}
		if done {
			return w.equip(ctx)
		}
	}
	return fmt.Errorf("cannot reset %s: something is still writing to it", w.Root)
}

const maxRounds = 100

func (w *Worktree) surveyUnlocked(ctx context.Context) error {
	if err := w.survey(ctx); err != nil {
		return err
	}
	return w.unlock(ctx)
}

// unlock undoes whatever the last survey found to keep the engine out of a folder.
func (w *Worktree) unlock(ctx context.Context) error {
	changed := false
	for dir, f := range w.table.folders {
		if f.fault == nil && f.stamp.mode&0o700 == 0o700 {
			continue
		}
		path := w.table.abs(dir)
		s, err := lstat(path)
		if err == nil && s.mode.is(typeFolder) && s.mode&0o700 != 0o700 {
			err = os.Chmod(path, os.FileMode(s.mode&0o777|0o700))
		} else if err = RemoveAll(path); err == nil && dir == "" {
			err = os.Mkdir(path, 0o777)
		}
		if err != nil {
			return err
		}
		changed = true
	}
	if changed {
		return w.surveyUnlocked(ctx)
	}
	return nil
}

// retarget makes to the snapshot that the worktree is at. The paths that differ become suspects.
func (w *Worktree) retarget(ctx context.Context, to tree.Snapshot) error {
	edits, err := w.repo.edits(ctx, w.at.Tree, to.Tree)
	if err != nil {
		return err
	}
	for _, e := range edits {
		// Removed here, since a file that is no longer tracked may now pass for an ignored one.
		if e.kind != tree.Added || e.mode.is(typeGitlink) {
			if err := w.discard(e.path); err != nil {
				return err
			}
		}
	}
	if err := w.moveTo(to, edits); err != nil {
		return err
	}
	for _, e := range edits {
		w.suspectAffected(e.path)
		for path := e.path; path != ""; path = parent(path) { // a folder that was ignored may now hold tracked files
			w.suspects[path] = true
		}
		if e.mode.is(typeGitlink) {
			if err := w.addSubmodule(ctx, e.entry); err != nil {
				return err
			}
		}
	}
	return w.surveyUnlocked(ctx)
}

// affected returns the files whose checkout depends on path.
func (w *Worktree) affected(path string) listing {
	if base(path) != attributesFile {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.tracked.under(parent(path))), func(e entry) bool {
		return isRules(e.path) || !e.mode.is(typeFile)
	})
}

func (w *Worktree) suspectAffected(path string) { w.suspectAll(w.affected(path)) }

// restore puts suspects right, and reports whether there was nothing to do. Files of rules go in a
// round of their own, so that the tree's rules, not the worker's, decide what is kept.
func (w *Worktree) restore(ctx context.Context) (done bool, err error) {
	paths := w.sortedSuspects()
	rules := outermostRules(paths)
	if len(rules) > 0 {
		paths = rules
	}
	var stale []string
	for _, path := range paths {
		w.suspectAffected(path)
		if _, tracked := w.tracked.find(path); tracked {
			stale = append(stale, path)
		} else if w.isSettled(path) {
			delete(w.suspects, path)
			continue
		}
		if err := w.discard(path); err != nil {
			return false, err
		}
	}
	if pruned := len(rules) == 0 && w.prune(); !pruned && len(paths) == 0 {
		return true, nil
	}
	if len(stale) > 0 {
		if err := w.stage(w.tracked); err != nil {
			return false, err
		}
		if err := w.git.input(joinRecords(stale)).run(ctx, "checkout-index", "--force", "-z", "--stdin"); err != nil {
			return false, err
		}
	}
	for _, path := range stale {
		delete(w.suspects, path)
	}
	waiting := maps.Clone(w.suspects)
	if err := w.surveyUnlocked(ctx); err != nil {
		return false, err
	}
	// A tracked file that the survey found changed is one that this reset wrote.
	maps.DeleteFunc(w.suspects, func(path string, _ bool) bool {
		_, tracked := w.tracked.find(path)
		return tracked && !waiting[path]
	})
	return false, nil
}

// outermostRules picks the files of rules that are nearest the root: these may ignore the others.
func outermostRules(paths []string) (rules []string) {
	least := math.MaxInt
	for _, path := range paths {
		if depth := strings.Count(path, "/"); isRules(path) && depth <= least {
			if depth < least {
				least, rules = depth, nil
			}
			rules = append(rules, path)
		}
	}
	return rules
}

// discard removes a path that the table knows, which therefore lies behind no symlink.
func (w *Worktree) discard(path string) error {
	if w.table.stamp(path) == (stamp{}) {
		return nil
	}
	return RemoveAll(w.table.abs(path))
}

// prune removes the empty folders that neither the tree nor setup accounts for.
func (w *Worktree) prune() (pruned bool) {
	var dirs []string
	for dir := range w.table.folders {
		if dir == "" || len(w.tracked.under(dir)) > 0 || w.settled[dir].kind == settledFolder {
			continue
		}
		if _, submodule := w.submodules[dir]; !submodule {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Backward(dirs) {
		pruned = os.Remove(w.table.abs(dir)) == nil || pruned
	}
	return pruned
}

// equip readies the parts of a clean worktree that the table does not cover.
func (w *Worktree) equip(ctx context.Context) error {
	return errors.Join(w.resetSubmodules(ctx), w.furnish(ctx))
}
