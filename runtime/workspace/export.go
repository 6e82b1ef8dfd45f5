package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/runtime/tree"
)

// Inventory returns a revision, and the type of each file, link and submodule in it.
func (r *Repo) Inventory(ctx context.Context, revision string) (tree.Snapshot, map[string]fs.FileMode, error) {
	at, err := r.Revision(ctx, revision)
	if err != nil {
		return at, nil, err
	}
	entries, err := r.list(ctx, "-r", string(at.Tree))
	types := make(map[string]fs.FileMode, len(entries))
	for _, e := range entries {
		switch {
		case e.mode.is(typeSymlink):
			types[e.path] = fs.ModeSymlink
		case e.mode.is(typeGitlink):
			types[e.path] = fs.ModeDir
		default:
			types[e.path] = 0
		}
	}
	return at, types, err
}

// Export checks a snapshot out in Root(dir), with a git folder that holds one commit and needs nothing of the
// user's repository. Copies of that root work for as long as dir is there. The commit is the snapshot's own,
// unless it has submodules, which become plain folders, or omit picks some paths. Those are then in no object,
// and are left for the caller to take away.
func (r *Repo) Export(ctx context.Context, dir string, at tree.Snapshot, omit func(path string) bool) error {
	if err := errors.Join(r.checkLFS(ctx, at.Tree), r.checkSubmodules(ctx, at.Tree)); err != nil {
		return err
	}
	w, err := r.NewWorktree(ctx, "", dir, at, nil)
	if err != nil {
		return err
	}
	objects, scratch := filepath.Join(w.dir, "objects"), filepath.Join(w.dir, "scratch")
	kept, stores, err := w.flatten("")
	kept = slices.DeleteFunc(kept, func(e entry) bool { return omit(e.path) })
	slices.SortFunc(kept, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	if err := errors.Join(err, w.stage(kept), os.MkdirAll(filepath.Join(objects, "pack"), 0o700), os.Mkdir(scratch, 0o700)); err != nil {
		return err
	}
	g := w.git.config("core.fsync=none", "pack.packSizeLimit=0").
		setenv("GIT_OBJECT_DIRECTORY="+scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strings.Join(stores, string(os.PathListSeparator)))
	head := string(at.Commit)
	if !slices.Equal(kept, w.tracked) {
		t, err := g.line(ctx, "write-tree")
		if err != nil {
			return err
		}
		if head, err = g.input("Start\n").line(ctx, "commit-tree", "--no-gpg-sign", t); err != nil {
			return err
		}
	}
	ids, err := g.output(ctx, "rev-list", "--objects", "--no-object-names", "--no-walk", head, "--")
	if err != nil {
		return err
	}
	if err := g.input(ids).run(ctx, "pack-objects", "--quiet", "--window=0", filepath.Join(objects, "pack", "pack")); err != nil {
		return err
	}
	settings, err := r.config(ctx)
	if err != nil {
		return err
	}
	// A partial clone's remote would hand out what was omitted.
	settings = slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return strings.HasPrefix(s.key, "remote.") })
	gitDir := filepath.Join(w.Root, dotGit)
	err = errors.Join(os.MkdirAll(filepath.Join(gitDir, "objects", "info"), 0o777), os.Mkdir(filepath.Join(gitDir, "refs"), 0o777))
	for name, text := range map[string]string{
		"HEAD": head + "\n", "shallow": head + "\n", "config": r.workerConfig(settings), "objects/info/alternates": objects + "\n",
		"index": string(kept.index(r.newHash(), func(string) stamp { return stamp{} })),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(gitDir, name), []byte(text), 0o666))
	}
	return err
}

// flatten lists the files, with those of submodules as if they were its own, and the folders that hold their objects.
// It removes the git folders, which lead there.
func (w *Worktree) flatten(prefix string) (all listing, stores []string, err error) {
	stores, err = []string{quote(filepath.Join(w.repo.CommonDir, "objects"))}, RemoveAll(filepath.Join(w.Root, dotGit))
	for _, e := range w.tracked {
		sub := w.submodules[e.path]
		if e.path = join(prefix, e.path); sub == nil {
			all = append(all, e)
			continue
		}
		inner, more, subErr := sub.flatten(e.path)
		all, stores, err = append(all, inner...), append(stores, more...), errors.Join(err, subErr)
	}
	return all, stores, err
}

// Overwrite turns the checkout's files from one tree into another, and leaves its index and HEAD alone.
// It is for a checkout that is a throwaway copy, never for the user's.
func (r *Repo) Overwrite(ctx context.Context, from, to tree.ID) error {
	scratch, err := os.MkdirTemp("", "bclaw-index-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	g, err := r.filtering(ctx, r.git.setenv("GIT_INDEX_FILE="+filepath.Join(scratch, indexFile)))
	// After the refresh, git writes only the files that differ.
	for _, args := range [][]string{{"read-tree", string(from)}, {"update-index", "-q", "--refresh"}, {"read-tree", "--reset", "-u", string(to)}} {
		if err == nil {
			err = g.run(ctx, args...)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write the files of %s: %w", r.Top, err)
	}
	return nil
}
