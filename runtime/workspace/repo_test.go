//go:build unix

package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"bclaw/compiler/plan"
	"bclaw/runtime/tree"
)

func TestOpen(t *testing.T) {
	r := newRepo(t, "mkdir sub; echo 1 > sub/a")
	t.Setenv("GIT_DIR", "/nowhere")
	equal(t, open(t, filepath.Join(r.Top, "sub")).Top, r.Top)
	check(t, os.Unsetenv("GIT_DIR"))

	dir := tempDir(t)
	sh(t, r.Top, `git worktree add -q "$1/linked"; git init -q --bare "$1/bare"; git init -q "$1/new"; mkdir "$1/plain"`, dir)
	linked := open(t, dir+"/linked")
	equal(t, linked.Top, dir+"/linked")
	equal(t, linked.CommonDir, r.CommonDir)
	for path, words := range map[string]string{dir + "/bare": "bare repository", dir + "/plain": "git init", r.CommonDir: "inside a git folder"} {
		_, err := Open(ctx, path)
		fails(t, err, words)
	}
	_, err := open(t, dir+"/new").Start(ctx, plan.FromWorkingTree, "")
	fails(t, err, "no commits")

	t.Setenv("PATH", dir)
	_, err = Open(ctx, r.Top)
	fails(t, err, "git is not on PATH")
	check(t, os.WriteFile(dir+"/git", []byte("#!/bin/sh\necho git version 2.37.9\n"), 0o755))
	_, err = Open(ctx, r.Top)
	fails(t, err, "2.38 or later")
}

func TestEnviron(t *testing.T) {
	env := []string{"GIT_SSH=x"}
	for name := range strings.FieldsSeq(sh(t, ".", "git rev-parse --local-env-vars")) {
		env = append(env, name+"=x")
	}
	equal(t, strings.Join(Environ(env), " "), "GIT_SSH=x GIT_CONFIG_COUNT=x")
}

func TestStart(t *testing.T) {
	r := newRepo(t, "echo 1 > a; echo 1 > b; save; git switch -qc topic; echo 2 > a")
	fork, head := tree.Commit(sh(t, r.Top, "git rev-parse main")), start(t, r, "HEAD")
	equal(t, head, Start{Snapshot: head.Snapshot, DiffBase: fork})
	equal(t, start(t, r, plan.FromWorkingTree), head)

	sh(t, r.Top, "echo 3 > a; git add a; git update-index --split-index")
	equal(t, start(t, r, plan.FromIndex).LeftOut, false)
	sh(t, r.Top, "rm b; echo 1 > c")
	const state = "cksum .git/index .git/config; ls .git; git for-each-ref"
	before := sh(t, r.Top, state)
	for from, want := range map[string]string{"HEAD": " true", plan.FromIndex: "m:a true", plan.FromWorkingTree: "m:a d:b a:c false"} {
		s := start(t, r, from)
		c, err := r.Changes(ctx, head.Tree, s.Tree)
		check(t, err)
		equal(t, fmt.Sprint(describe(c), " ", s.LeftOut), want)
		equal(t, s.DiffBase, fork)
	}
	equal(t, sh(t, r.Top, state), before)

	for _, revision := range []string{"nope", "--all", "^HEAD", "HEAD:a", "main..topic", "@{upstream}"} {
		_, err := r.Start(ctx, revision, "")
		fails(t, err, "unknown revision")
		_, err = r.Start(ctx, "HEAD", revision)
		fails(t, err, "unknown revision")
	}
	sh(t, r.Top, "git branch -m main other")
	equal(t, start(t, r, "HEAD").DiffBase, head.Commit)
	sh(t, r.Top, "git config init.defaultBranch other")
	equal(t, start(t, open(t, r.Top), "HEAD").DiffBase, fork)

	sh(t, r.Top, `printf '100644 %s 2\tclash\n' "$(git rev-parse HEAD:a)" | git update-index --index-info`)
	_, err := r.Start(ctx, plan.FromIndex, "")
	fails(t, err, `"clash" has a merge conflict`)
}

func TestBranches(t *testing.T) {
	r := newRepo(t, "save; git tag refs/heads/bclaw/x; git branch bclaw/y/z")
	one, two := start(t, r, "HEAD~").Commit, start(t, r, "HEAD").Commit
	at := func(name string, want tree.Commit) {
		t.Helper()
		got, err := r.Branch(ctx, name)
		check(t, err)
		equal(t, got, want)
	}
	at("bclaw/x", "")
	at("bclaw/y", "")
	check(t, r.MoveBranch(ctx, "bclaw/x", "", one))
	fails(t, r.MoveBranch(ctx, "bclaw/x", "", two), "already exists")
	fails(t, r.MoveBranch(ctx, "bclaw/x", two, two), "expected")
	sh(t, r.Top, "git pack-refs --all; mkdir -p .git/refs/heads/bclaw; touch .git/refs/heads/bclaw/x.lock")
	check(t, r.MoveBranch(ctx, "bclaw/x", one, two))

	linked := tempDir(t) + "/linked"
	for _, c := range [][2]string{{"git switch -q bclaw/x", r.Top}, {`git switch -q main; git worktree add -q "$1" bclaw/x`, linked}} {
		sh(t, r.Top, c[0], linked)
		refusal, ok := errors.AsType[*CheckedOutError](r.MoveBranch(ctx, "bclaw/x", two, one))
		equal(t, ok, true)
		equal(t, refusal.Worktree, c[1])
	}
	at("bclaw/x", two)

	check(t, r.Keep(ctx, "refs/bclaw/x/0", one))
	equal(t, sh(t, r.Top, "git rev-parse refs/bclaw/x/0"), string(one))
	fails(t, r.Keep(ctx, "refs/heads/main", one), "not under refs/bclaw/")
}

func TestOneOfManyMovesWins(t *testing.T) {
	r := newRepo(t, ":")
	head := start(t, r, "HEAD").Commit
	var wins atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if r.MoveBranch(ctx, "bclaw/x", "", head) == nil {
				wins.Add(1)
			}
		})
	}
	wg.Wait()
	equal(t, wins.Load(), 1)
}

func TestMerge(t *testing.T) {
	r := newRepo(t, "mkdir d; seq 9 > 'é f'; echo 1 > d/x; git config commit.gpgsign true; git config gpg.program false; save() { git add -A; git -c user.name=u -c user.email=u@example.com commit -qm x --no-gpg-sign; }")
	w, first := newWorktree(t, r)
	lane := func(script, want string) tree.Snapshot {
		reset(t, w, first)
		sh(t, w.Root, script)
		return seal(t, w, want)
	}
	top := lane("{ echo top; seq 2 9; } > 'é f'; mv d e", "d:d/x a:e/x m:é f")
	end := lane("echo 10 >> 'é f'; echo 2 > d/y", "a:d/y m:é f")
	clash := lane("{ echo other; seq 2 9; } > 'é f'", "m:é f")

	merged, conflicts, err := r.Merge(ctx, top, end, "Merge")
	check(t, err)
	equal(t, len(conflicts), 0)
	reset(t, w, merged)
	equal(t, sh(t, w.Root, "echo $(cat 'é f' d/y e/x); git log -1 --format=%P"), fmt.Sprint("top 2 3 4 5 6 7 8 9 10 2 1\n", top.Commit, " ", end.Commit))
	for _, pair := range [][2]tree.Snapshot{{first, top}, {top, first}, {top, top}} {
		merged, _, err = r.Merge(ctx, pair[0], pair[1], "Merge")
		check(t, err)
		equal(t, merged, top)
	}
	_, conflicts, err = r.Merge(ctx, top, clash, "Merge")
	check(t, err)
	equal(t, fmt.Sprint(conflicts), "[é f]")
}

func TestReadingHistory(t *testing.T) {
	r := newRepo(t, `mkdir d; echo 1 > d/é; echo star > ':d*'; echo '* diff=odd' > .gitattributes; save; echo 2 > d/é
		for s in color.ui=always diff.noprefix=true diff.external=false diff.odd.textconv=false diff.odd.command=false; do git config "${s%=*}" "${s#*=}"; done`)
	old, now := start(t, r, "HEAD~"), start(t, r, "HEAD")
	var patch strings.Builder
	check(t, r.Diff(ctx, old.Commit, now.Commit, &patch))
	equal(t, patch.String(), "diff --git a/d/é b/d/é\nindex d00491f..0cfbf08 100644\n--- a/d/é\n+++ b/d/é\n@@ -1 +1 @@\n-1\n+2\n")
	stat, err := r.DiffStat(ctx, old.Commit, now.Commit)
	check(t, err)
	equal(t, stat, " d/é | 2 +-\n 1 file changed, 1 insertion(+), 1 deletion(-)\n")

	for name, want := range map[string]string{"d/é": "1\n", "./d/é": "1\n", ":d*": "star\n"} {
		text, err := r.ReadFile(ctx, old.Tree, name)
		check(t, err)
		equal(t, string(text), want)
	}
	for _, name := range []string{"d", "d/*", "nope", "../x", "/x", "", "."} {
		_, err := r.ReadFile(ctx, old.Tree, name)
		equal(t, errors.Is(err, fs.ErrNotExist), true)
	}
	_, err = r.ReadFile(ctx, tree.ID(strings.Repeat("1", 40)), "d/é")
	equal(t, err != nil && !errors.Is(err, fs.ErrNotExist), true)
}

// Git says nothing when a command ignores core.fsync, so this watches the system calls.
func TestObjectsAndRefsAreFlushed(t *testing.T) {
	if _, err := exec.LookPath("strace"); err != nil {
		t.Skip("needs strace")
	}
	r := newRepo(t, "git config core.fsync none; mkdir d; echo 1 > d/a")
	dir := tempDir(t)
	wrapper := fmt.Sprintf("#!/bin/sh\nexec strace -f -y -A -o '%s/log' -e trace=fsync git \"$@\"\n", dir)
	check(t, os.WriteFile(dir+"/git", []byte(wrapper), 0o755))
	r.git.program = dir + "/git"
	const objects = "find .git/objects -type f | wc -l"
	before := sh(t, r.Top, objects)

	sh(t, r.Top, "echo 2 > d/b")
	ours := start(t, r, plan.FromWorkingTree).Snapshot
	w, _ := newWorktree(t, r)
	sh(t, w.Root, "echo 3 > d/a")
	merged, _, err := r.Merge(ctx, ours, seal(t, w, "m:d/a"), "Merge")
	check(t, err)
	check(t, r.MoveBranch(ctx, "bclaw/x", "", merged.Commit))
	equal(t, sh(t, r.Top, `echo $(($(`+objects+`) - $1)) $(grep -c tmp_obj_ "$2") $(grep -c x.lock "$2")`, before, dir+"/log"), "11 11 1")
}
