//go:build unix

package workspace

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"bclaw/compiler/plan"
)

func TestKindsOfRepository(t *testing.T) {
	const files = "mkdir in out; echo 0 > in/a; echo 0 > out/b; git config uploadpack.allowFilter true; save; echo 1 > in/a; echo 1 > out/b"
	for name, c := range map[string]struct{ format, clone string }{
		"sha256":          {"sha256", `git clone -q "$1" .`},
		"shallow":         {"sha1", `git clone -q --depth 1 "file://$1" .`},
		"sparse, partial": {"sha1", `git clone -q --filter=blob:none --sparse "file://$1" .; git sparse-checkout set --sparse-index in`},
		"borrowing":       {"sha1", `git clone -q --shared "$1" .`},
		"linked":          {"sha1", `git -C "$1" worktree add -q "$PWD/../x"; rmdir "$PWD"; git -C "$1" worktree move "${PWD%/*}/x" "$PWD"`},
		"replaced":        {"sha1", `git clone -q "$1" .; git replace HEAD:out/b HEAD~:out/b`},
	} {
		t.Run(name, func(t *testing.T) {
			dir := tempDir(t)
			sh(t, dir, c.clone, newRepo(t, files, "--object-format="+c.format).Top)
			r := open(t, dir)
			w, first := newWorktree(t, r)
			equal(t, start(t, r, plan.FromWorkingTree).Snapshot, first)
			equal(t, sh(t, w.Root, "cat in/a out/b; git log -p > /dev/null; echo 2 > out/b; git commit -qam mine; ! git push -q origin HEAD:refs/heads/x"), "1\n1")
			reset(t, w, seal(t, w, "m:out/b"))
			reset(t, w, first)
		})
	}
}

func TestLineEndingsAndFilters(t *testing.T) {
	r := newRepo(t, `printf '1\r\n' > old; save; git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean 'tr A-Z a-z'
		git config core.safecrlf true; printf '* text=auto\n*.bat eol=crlf\n*.up filter=up\n' > .gitattributes; printf '1\r\n' > a.bat; echo x > a.up
		echo private > .git/info/exclude`)
	w, first := newWorktree(t, r)
	equal(t, sh(t, w.Root, "cat a.bat old a.up; touch * private; git status --porcelain"), "1\r\n1\r\nX")
	equal(t, seal(t, w, ""), first)
	sh(t, w.Root, `echo 2 >> a.bat; printf '2\r\n' >> old; echo Y > a.up`)
	second := seal(t, w, "m:a.bat m:a.up m:old")
	equal(t, sh(t, r.Top, `git show "$1:a.bat" "$1:old" "$1:a.up"`, string(second.Commit)), "1\n2\n1\r\n2\r\ny")

	reset(t, w, first)
	sh(t, w.Root, "rm .gitattributes")
	plain := seal(t, w, "d:.gitattributes")
	reset(t, w, first)
	reset(t, w, plain)
	equal(t, sh(t, w.Root, "cat a.bat a.up"), "1\nx")
}

func TestLFS(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("needs git-lfs")
	}
	r := newRepo(t, "git lfs install --local --skip-repo; echo '*.bin filter=lfs -text' > .gitattributes; echo one > a.bin")
	const state = "rm -f .git/hooks/*.sample; ls .git/hooks; cat .git/config"
	before := sh(t, r.Top, "rm -f .git/hooks/*; "+state)
	w, first := newWorktree(t, r)
	equal(t, sh(t, w.Root, "cat a.bin; touch a.bin; git status --porcelain; rm a.bin; git checkout -q a.bin; cat a.bin"), "one\none")
	equal(t, seal(t, w, ""), first)
	sh(t, w.Root, "echo two > a.bin")
	second := seal(t, w, "m:a.bin")
	reset(t, w, first)
	reset(t, w, second)
	equal(t, sh(t, w.Root, "cat a.bin; git cat-file blob HEAD:a.bin | head -c 7; ls"), "two\nversiona.bin")
	equal(t, sh(t, r.Top, state), before)

	t.Setenv("PATH", os.DevNull)
	_, err := r.Start(ctx, "HEAD", "")
	fails(t, err, "git-lfs is not on PATH")
}

func TestSubmodules(t *testing.T) {
	library := newRepo(t, "echo 1 > a; echo '*.o' > .gitignore; save; echo 2 > a")
	r := newRepo(t, ":")
	sh(t, r.Top, `for name in deps/lib unused; do git -c protocol.file.allow=always submodule add -q "$1" $name; done
		git -C deps/lib checkout -q HEAD~; save; git -C deps/lib checkout -q main; save; git submodule deinit -q unused; rm -rf "$1"`, library.Top)
	w, first := newWorktree(t, r)
	for script, want := range map[string]string{
		"echo 3 > deps/lib/a":               "deps/lib",
		"touch deps/lib/new":                "deps/lib",
		"git -C deps/lib checkout -q HEAD~": "deps/lib",
		"touch unused/new":                  "unused",
	} {
		equal(t, sh(t, w.Root, "cat deps/lib/a; ls unused; touch deps/lib/a.o"), "2")
		equal(t, seal(t, w, ""), first)
		sh(t, w.Root, script)
		equal(t, changes(t, w), "m:"+want)
		_, _, err := w.Seal(ctx, "A turn")
		_, refused := errors.AsType[*UnsealableError](err)
		equal(t, refused, true)
		reset(t, w, first)
	}
	sh(t, w.Root, "rm -rf deps unused")
	reset(t, w, first)
	sh(t, w.Root, "rm -rf deps unused")
	reset(t, w, seal(t, w, "d:deps/lib d:unused"))
	reset(t, w, first)
	reset(t, w, start(t, r, "HEAD~").Snapshot)
	equal(t, sh(t, w.Root, "cat deps/lib/a"), "1")

	sh(t, w.Root, "echo 1 > unused/fetched")
	check(t, w.Settle(ctx))
	equal(t, changes(t, w), "")
	sh(t, w.Root, "echo 2 > unused/fetched")
	equal(t, changes(t, w), "m:unused")

	sh(t, r.Top, "echo 3 > deps/lib/a")
	equal(t, start(t, r, plan.FromWorkingTree).LeftOut, true)
	sh(t, r.Top, "git update-index --cacheinfo 160000,1111111111111111111111111111111111111111,deps/lib")
	_, err := r.Start(ctx, plan.FromIndex, "")
	fails(t, err, `the submodule "deps/lib" lacks its commit`)
}
