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
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/paths"
	"bclaw/runtime/tree"
)

// Start is where a loop begins.
type Start struct {
	tree.Snapshot
	// DiffBase is what the loop's work is compared with.
	DiffBase tree.Commit
	// LeftOut says that the user's checkout has uncommitted changes which the snapshot lacks.
	LeftOut bool
}

// Start resolves from, which is a revision, plan.FromIndex or plan.FromWorkingTree. The last two make
// a commit on HEAD. An empty diffBase means the merge base with the default branch.
// Changes to the paths in read, which the caller has taken from the checkout, do not count as left out.
func (r *Repo) Start(ctx context.Context, from, diffBase string, read ...string) (Start, error) {
	uncommitted := from == plan.FromIndex || from == plan.FromWorkingTree
	revision := from
	if uncommitted || from == "" {
		revision = "HEAD"
	}
	var s Start
	var err error
	if s.Snapshot, err = r.Revision(ctx, revision); err != nil {
		return Start{}, err
	}
	if diffBase == "" {
		s.DiffBase, err = r.forkPoint(ctx, s.Commit)
	} else {
		s.DiffBase, err = r.resolve(ctx, diffBase)
	}
	if err != nil {
		return Start{}, err
	}
	if err := r.checkLFS(ctx, s.Tree); err != nil {
		return Start{}, err
	}
	if uncommitted {
		if s.Snapshot, err = r.commitCheckout(ctx, s.Snapshot, from); err != nil {
			return Start{}, err
		}
	}
	if err := r.checkSubmodules(ctx, s.Tree); err != nil {
		return Start{}, err
	}
	s.LeftOut, err = r.leftOut(ctx, from, read)
	return s, err
}

func (r *Repo) resolve(ctx context.Context, revision string) (tree.Commit, error) {
	id, err := r.git.line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	switch {
	case err == nil && !strings.HasPrefix(id, "^"):
		return tree.Commit(id), nil
	case err != nil && !exited(err, 1) && !exited(err, 128):
		return "", err
	case revision == "HEAD":
		return "", fmt.Errorf("%s has no commits on its current branch: make one with `git commit`", r.Top)
	}
	return "", fmt.Errorf("unknown revision %q in %s: name a branch, tag or commit, and fetch it if it is remote", revision, r.Top)
}

// Revision returns the commit that a revision names now, and its tree.
func (r *Repo) Revision(ctx context.Context, revision string) (tree.Snapshot, error) {
	c, err := r.resolve(ctx, revision)
	if err != nil {
		return tree.Snapshot{}, err
	}
	t, err := r.git.line(ctx, "rev-parse", "--verify", string(c)+"^{tree}")
	return tree.Snapshot{Commit: c, Tree: tree.ID(t)}, err
}

// forkPoint is the merge base of c with the first likely default branch that shares history with it.
func (r *Repo) forkPoint(ctx context.Context, c tree.Commit) (tree.Commit, error) {
	settings, err := r.config(ctx)
	if err != nil {
		return "", err
	}
	refs := []string{"refs/remotes/origin/HEAD"}
	for _, name := range []string{lookup(settings, "init.defaultbranch"), "main", "master", "trunk"} {
		refs = append(refs, "refs/heads/"+name, "refs/remotes/origin/"+name)
	}
	found, err := r.git.input(strings.Join(refs, "\n")+"\nHEAD\n").line(ctx, "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return "", err
	}
	for id := range strings.SplitSeq(found, "\n") {
		if strings.Contains(id, " ") { // "NAME missing"
			continue
		}
		if base, err := r.mergeBase(ctx, c, tree.Commit(id)); !exited(err, 1) {
			return base, err
		}
	}
	return c, nil
}

// commitCheckout commits the user's index or files on head, working on a copy of the index.
func (r *Repo) commitCheckout(ctx context.Context, head tree.Snapshot, from string) (tree.Snapshot, error) {
	began := time.Now()
	scratch, err := os.MkdirTemp("", "bclaw-index-")
	if err != nil {
		return head, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	index := filepath.Join(scratch, "index")
	// The copy keeps its time, by which git tells the entries that it cannot trust.
	if err := paths.Copy(filepath.Join(r.gitDir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return head, err
	}
	g, err := r.filtering(ctx, r.git.setenv("GIT_INDEX_FILE="+index))
	if err != nil {
		return head, err
	}
	unmerged, err := g.records(ctx, "ls-files", "-z", "--unmerged")
	if err != nil {
		return head, err
	}
	if len(unmerged) > 0 {
		_, path, _ := strings.Cut(unmerged[0], "\t")
		return head, fmt.Errorf("cannot start from the %s while %q has a merge conflict: resolve it and `git add` it", from, path)
	}
	if from == plan.FromWorkingTree {
		if err := g.run(ctx, "add", "--all", "--sparse", "--no-ignore-errors"); err != nil {
			return head, fmt.Errorf("cannot start from the working tree: %w", err)
		}
	}
	t, err := g.line(ctx, "write-tree")
	if err != nil || tree.ID(t) == head.Tree {
		return head, err
	}
	return r.commit(ctx, began, tree.ID(t), "Uncommitted changes, from the "+from, head.Commit)
}

func (r *Repo) leftOut(ctx context.Context, from string, read []string) (bool, error) {
	g, err := r.filtering(ctx, r.git)
	if err != nil {
		return false, err
	}
	args := []string{"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", "--"}
	for _, name := range read {
		args = append(args, ":(exclude,literal)"+name)
	}
	records, err := g.records(ctx, args...)
	return slices.ContainsFunc(records, func(record string) bool {
		// A changed path is "1 XY SCMU …": Y is its unstaged change, M and U are edits inside a submodule.
		changed := record[0] == '1'
		switch {
		case record[0] == '#':
			return false
		case from == plan.FromWorkingTree:
			return changed && record[7:9] != ".."
		case from == plan.FromIndex:
			return !changed || record[3] != '.'
		}
		return true
	}), err
}
