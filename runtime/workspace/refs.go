package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bclaw/runtime/tree"
)

const branchPrefix = "refs/heads/"

// CheckedOutError refuses to move a branch from under the user's files.
type CheckedOutError struct {
	Branch, Worktree string
}

func (e *CheckedOutError) Error() string {
	return fmt.Sprintf("the branch %s is checked out in %s, so bclaw will not move it: "+
		"run `git switch --detach` there, or switch to another branch, and resume", e.Branch, e.Worktree)
}

// Branch returns the commit that a branch is at, or "" if there is no such branch.
func (r *Repo) Branch(ctx context.Context, name string) (tree.Commit, error) {
	// Unlike rev-parse, this takes no tag for the branch, and no part of the name for syntax.
	out, err := r.git.output(ctx, "for-each-ref", "--format=%(refname) %(objectname)", branchPrefix+name)
	for line := range strings.SplitSeq(out, "\n") {
		if id, ok := strings.CutPrefix(line, branchPrefix+name+" "); ok {
			return tree.Commit(id), err
		}
	}
	return "", err
}

// MoveBranch durably moves a branch that is at from, or creates it if from is "". It fails with a
// *CheckedOutError if the user has the branch checked out. The caller must be the branch's only writer.
func (r *Repo) MoveBranch(ctx context.Context, name string, from, to tree.Commit) error {
	worktree, err := r.checkedOut(ctx, name)
	if err != nil {
		return err
	}
	if worktree != "" {
		return &CheckedOutError{Branch: name, Worktree: worktree}
	}
	if err := r.updateRef(ctx, branchPrefix+name, to, string(from)); err != nil {
		return fmt.Errorf("cannot move the branch %s: %w", name, err)
	}
	return nil
}

// Keep durably points a ref under refs/bclaw/ at c. The caller must be the ref's only writer.
func (r *Repo) Keep(ctx context.Context, ref string, c tree.Commit) error {
	if !strings.HasPrefix(ref, "refs/bclaw/") {
		return fmt.Errorf("%q is not under refs/bclaw/", ref)
	}
	return r.updateRef(ctx, ref, c)
}

// staleLockAge is far longer than a live git, such as the user's gc, holds the lock of one ref.
const staleLockAge = time.Second

func (r *Repo) updateRef(ctx context.Context, ref string, to tree.Commit, expected ...string) error {
	g := r.git.config(fmt.Sprint("core.filesRefLockTimeout=", staleLockAge.Milliseconds()))
	args := append([]string{"update-ref", "--no-deref", "-m", authorName, "--", ref, string(to)}, expected...)
	file := filepath.Join(r.CommonDir, ref)
	err := g.run(ctx, args...)
	if said(err, ".lock': File exists") && os.Remove(file+".lock") == nil {
		err = g.run(ctx, args...)
	}
	if err != nil {
		return err
	}
	// Git flushes the ref's file, but neither its rename nor the folders that it made.
	for dir := filepath.Dir(file); dir != r.CommonDir; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			continue // packed since, or kept in a reftable
		}
		if err := syncFolder(dir); err != nil {
			return err
		}
	}
	if err := syncFolder(filepath.Join(r.CommonDir, "reftable")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// checkedOut names the user's worktree that is on the branch, or is rebasing or bisecting it.
func (r *Repo) checkedOut(ctx context.Context, name string) (string, error) {
	ref := branchPrefix + name
	if readLine(r.CommonDir, "HEAD") == "ref: refs/heads/.invalid" { // a reftable, which only git reads
		return r.git.line(ctx, "for-each-ref", "--format=%(worktreepath)", ref)
	}
	holds := func(gitDir string) bool {
		return readLine(gitDir, "HEAD") == "ref: "+ref || readLine(gitDir, "BISECT_START") == name ||
			readLine(gitDir, "rebase-merge/head-name") == ref || readLine(gitDir, "rebase-apply/head-name") == ref
	}
	checkouts, err := r.checkouts()
	for gitDir, top := range checkouts {
		if holds(gitDir) {
			return top, nil
		}
	}
	return "", err
}

// checkouts maps the git folder of each of the user's worktrees to its top.
func (r *Repo) checkouts() (map[string]string, error) {
	tops := map[string]string{r.CommonDir: strings.TrimSuffix(r.CommonDir, string(filepath.Separator)+dotGit)}
	linked, err := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, e := range linked {
		gitDir := filepath.Join(r.CommonDir, "worktrees", e.Name())
		top := filepath.Dir(readLine(gitDir, "gitdir"))
		if !filepath.IsAbs(top) { // worktree.useRelativePaths
			top = filepath.Join(gitDir, top)
		}
		tops[gitDir] = top
	}
	if tops[r.gitDir] = r.Top; errors.Is(err, fs.ErrNotExist) {
		return tops, nil
	}
	return tops, err
}

// Checkouts returns Top, and the tops of such other worktrees of the user's as can be found.
func (r *Repo) Checkouts() []string {
	tops, _ := r.checkouts()
	return slices.Collect(maps.Values(tops))
}

// readLine returns "" for a file that is not there.
func readLine(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(text))
}
