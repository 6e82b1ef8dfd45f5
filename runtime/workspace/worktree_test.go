//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"bclaw/runtime/tree"
)

func TestAnUntouchedWorktreeNeedsNoGit(t *testing.T) {
	r := newRepo(t, `echo 1 > a; printf '*.o\ndeps/\n' > .gitignore`)
	w, _ := newWorktree(t, r)
	sh(t, w.Root, "mkdir deps obj; touch deps/x obj/x.o; echo 2 > a")
	at := seal(t, w, "m:a")
	w.git.program, r.git.program = "/nowhere", "/nowhere"
	for _, script := range []string{":", "git status; git log; touch deps/y"} {
		reset(t, w, at)
		sh(t, w.Root, script)
		equal(t, changes(t, w), "")
		equal(t, seal(t, w, ""), at)
	}
}

func TestAnEditThatKeepsSizeAndTime(t *testing.T) {
	r := newRepo(t, "echo 0 > a; git config core.trustctime false; git config core.checkStat minimal; git config core.ignoreStat true")
	w, _ := newWorktree(t, r)
	file := filepath.Join(w.Root, "a")
	info, err := os.Stat(file)
	check(t, err)
	for i := range 20 {
		check(t, os.WriteFile(file, []byte{'a' + byte(i), '\n'}, 0))
		check(t, os.Chtimes(file, info.ModTime(), info.ModTime()))
		seal(t, w, "m:a")
	}
}

func TestStampsAreTrustedOnlyOnceTheClockHasPassed(t *testing.T) {
	dir := tempDir(t)
	sh(t, dir, "touch a")
	s, err := lstat(dir + "/a")
	check(t, err)
	for _, c := range []struct {
		now     int64
		changed int
	}{{s.ctime, 1}, {s.ctime + 1, 0}} {
		table := newTable(dir)
		_, err := table.refresh()
		check(t, err)
		table.age(func() int64 { return c.now })
		changed, err := table.refresh()
		check(t, err)
		equal(t, len(changed), c.changed)
	}
}

func TestAFileSystemWhoseClockStandsStill(t *testing.T) {
	w, first := newWorktree(t, newRepo(t, "echo 1 > a; echo x > .gitignore"))
	w.clock = func() int64 { return 0 }
	sh(t, w.Root, "echo 2 > a; echo y > .gitignore; touch y")
	seal(t, w, "m:.gitignore m:a")
	reset(t, w, first)
	equal(t, changes(t, w), "")
}

func TestResetKeepsWhatTheTreeIgnores(t *testing.T) {
	w, first := newWorktree(t, newRepo(t, "mkdir deps; echo 1 > deps/tracked; git add .; echo deps/ > .gitignore"))
	sh(t, w.Root, "touch deps/lib deps/.gitattributes hidden; mkdir -p empty/er; mkfifo pipe; echo 2 > deps/tracked; echo hidden > .gitignore")
	equal(t, changes(t, w), "m:.gitignore a:deps/.gitattributes a:deps/lib m:deps/tracked")
	reset(t, w, first)
	equal(t, sh(t, w.Root, "echo * deps/* deps/.g* $(cat deps/tracked)"), "deps deps/lib deps/tracked deps/.gitattributes 1")
}

func TestTheWorkersGitFolderIsNotTrusted(t *testing.T) {
	r := newRepo(t, "echo 1 > a; git remote add origin /nowhere; save; git tag v1")
	outside := tempDir(t)
	sh(t, r.Top, `for hook in post-checkout reference-transaction post-index-change pre-commit; do
		printf '#!/bin/sh\ntouch "%s/ran"\n' "$1" > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
		git config core.fsmonitor "touch '$1/ran'"`, outside)
	const state = "cksum .git/index .git/config .git/HEAD; ls .git .git/hooks; git for-each-ref"
	before := sh(t, r.Top, state)
	w, at := newWorktree(t, r)
	equal(t, sh(t, w.Root, "git remote; git describe --tags --abbrev=0; git rev-list --count HEAD; git diff-index HEAD; git fsck"), "v1\n2")
	for _, script := range []string{
		"git add a; git commit --allow-empty -qm mine; git checkout -qb other",
		"git update-index --assume-unchanged a; echo a > .git/info/exclude",
		`git config core.fsmonitor "touch '$1/ran'"; git config filter.f.clean "touch '$1/ran'"; echo '* filter=f' > .git/info/attributes`,
		`rm -rf .git; ln -s "$1" .git`,
		`rm -rf .git/index .git/info; ln -s "$1/index" .git/index; ln -s "$1" .git/info`,
		"rm -rf .git",
	} {
		sh(t, w.Root, "echo more >> a; "+script, outside)
		at = seal(t, w, "m:a")
		reset(t, w, at)
		sh(t, w.Root, script, outside)
		reset(t, w, at)
	}
	check(t, r.Keep(ctx, "refs/bclaw/kept", at.Commit))
	sh(t, r.Top, "rm -r .git/refs/bclaw")
	equal(t, sh(t, outside, "ls -A"), "")
	equal(t, sh(t, r.Top, state), before)
}

func TestStatesThatCannotBeSealed(t *testing.T) {
	r := newRepo(t, "mkdir d; echo 1 > d/a")
	for _, c := range []struct {
		script, path, changes string
		needsPermissions      bool
	}{
		{script: "git init -q new/repo", path: "new/repo", changes: "a:new/repo/.git"},
		{script: "git init -q d", path: "d", changes: "a:d/.git"},
		{script: "mkdir .GIT; touch .GIT/x", path: ".GIT/x", changes: "a:.GIT/x"},
		{script: "touch .a; ln -s d .gitmodules", path: ".gitmodules", changes: "a:.a a:.gitmodules"},
		{script: "echo 'z working-tree-encoding=UTF-16' > .gitattributes; echo 12 > z", path: "z", changes: "a:.gitattributes a:z"},
		{script: `rm -rf "$PWD"`, path: ".", changes: "d:d/a"},
		{script: `rm -rf "$PWD"; ln -s "$1" "$PWD"`, path: ".", changes: "d:d/a"},
		{script: "chmod 0 d/a", path: "d/a", changes: "m:d/a", needsPermissions: true},
		{script: "chmod 0 d", path: "d", changes: "d:d/a", needsPermissions: true},
		{script: "mkdir -p n/n; touch n/n/x; chmod 0 n/n/x; chmod 500 n/n n .", path: "n/n/x", changes: "a:n/n/x", needsPermissions: true},
	} {
		t.Run(c.script, func(t *testing.T) {
			if c.needsPermissions && os.Getuid() == 0 {
				t.Skip("root can read anything")
			}
			w, at := newWorktree(t, r)
			sh(t, w.Root, c.script, r.Top)
			equal(t, changes(t, w), c.changes)
			_, _, err := w.Seal(ctx, "A turn")
			refusal, ok := errors.AsType[*UnsealableError](err)
			if !ok {
				t.Fatalf("got the error %v", err)
			}
			equal(t, refusal.Path, c.path)
			reset(t, w, at)
			equal(t, seal(t, w, ""), at)
			equal(t, sh(t, r.Top, "git status --porcelain"), "")
		})
	}
}

func TestResetFollowsNoSymlink(t *testing.T) {
	w, first := newWorktree(t, newRepo(t, "mkdir d; echo 1 > d/a; echo 1 > d/b"))
	outside := tempDir(t)
	sh(t, w.Root, "rm d/b")
	second := seal(t, w, "d:d/b")
	reset(t, w, first)
	sh(t, w.Root, `echo mine | tee "$1/a" > "$1/b"; rm -r d; ln -s "$1" d; mkfifo .gitignore; touch x`, outside)
	reset(t, w, second)
	equal(t, sh(t, outside, "cat a b"), "mine\nmine")
}

func TestCopyAndSetupAreNotSealed(t *testing.T) {
	r := newRepo(t, `echo 1 > a; printf '.env\ncache/\n' > .gitignore`)
	sh(t, r.Top, "echo secret > .env; mkdir -p cache/d; echo 1 > cache/d/x; ln -s d/x cache/link; echo dirty > a; touch 'loose [1]'")
	w, first := newWorktree(t, r, "**/.env", "cache/", "a", "loose*", "absent", ".git/config")
	sh(t, w.Root, "mkdir gen empty; touch gen/made gen/lock; echo setup > a; git init -q dep")
	check(t, w.Settle(ctx))
	reset(t, w, first)
	equal(t, sh(t, w.Root, "cat a .env cache/link"), "1\nsecret\n1")

	sh(t, w.Root, "rm .gitignore; echo more | tee .env > gen/lock; touch gen/mine cache/more")
	crashed, err := r.OpenWorktree(w.dir)
	check(t, err)
	seal(t, crashed, "d:.gitignore a:gen/lock a:gen/mine")
	reset(t, w, seal(t, w, "d:.gitignore a:gen/lock a:gen/mine"))
	reset(t, w, first)
	equal(t, sh(t, w.Root, "echo .env* * gen/*"), ".env a cache dep empty gen loose [1] gen/made")
}

func TestWhatACrashLeaves(t *testing.T) {
	r := newRepo(t, "echo 1 > a")
	w, first := newWorktree(t, r)
	sh(t, w.Root, "echo 2 > a")
	second := seal(t, w, "m:a")
	sh(t, w.Root, "touch b ../index.lock; mkdir -p ro/ro; chmod 500 ro")
	left, err := r.OpenWorktree(w.dir)
	check(t, err)
	third := seal(t, left, "a:b")
	equal(t, sh(t, r.Top, `git fsck --strict --no-dangling; git log -1 --format='%P %T %an %s' "$1"`, string(third.Commit)),
		string(second.Commit)+" "+string(third.Tree)+" bclaw A turn")

	w, err = r.NewWorktree(ctx, "", w.dir, first, nil)
	check(t, err)
	equal(t, sh(t, w.Root, "ls; rm ../at"), "a")
	left, err = r.OpenWorktree(w.dir)
	check(t, err)
	_, _, err = left.Seal(ctx, "Left")
	equal(t, errors.Is(err, fs.ErrNotExist), true)
	check(t, left.Remove())
	_, err = r.OpenWorktree(w.dir)
	equal(t, errors.Is(err, fs.ErrNotExist), true)

	_, err = r.NewWorktree(ctx, "", filepath.Dir(r.Top), tree.Snapshot{}, nil)
	fails(t, err, "would replace the repository")
}

func TestChangesWritesNoObjects(t *testing.T) {
	r := newRepo(t, "echo 1 > a")
	w, _ := newWorktree(t, r)
	before := sh(t, r.Top, "git count-objects")
	sh(t, w.Root, "echo 2 > a; echo 3 > b")
	equal(t, changes(t, w), "m:a a:b")
	equal(t, sh(t, r.Top, "git count-objects"), before)
}
