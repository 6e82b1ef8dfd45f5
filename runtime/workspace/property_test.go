//go:build unix

package workspace

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bclaw/runtime/tree"
)

var (
	names = []string{"a", "b", "a.o", "a-b", ignoreFile, ":x*", "é \"q\"\n\\"}
	rules = []string{"", "a\n", "*.o\n", "b/\n", "*\n", "*\n!*/\n!a\n", "/a/*\n!/a/b\n", "!*.o\n"}
)

// mutate does one thing that a worker might. Many draws fail, as when a folder is missing, and that is fine.
func mutate(t *rapid.T, root string) {
	draw := func() string {
		parts := rapid.SliceOfN(rapid.SampledFrom(names), 1, 3).Draw(t, "path")
		return filepath.Join(root, filepath.Join(parts...))
	}
	makeRoom := func(path string) {
		for dir := filepath.Dir(path); dir != root; dir = filepath.Dir(dir) {
			if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
				_ = os.Remove(dir)
			}
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	var existing []string
	_ = filepath.WalkDir(root, func(path string, d os.DirEntry, _ error) error {
		if d.Name() == dotGit {
			return filepath.SkipDir
		}
		existing = append(existing, path)
		return nil
	})
	old := draw()
	if len(existing) > 1 {
		old = rapid.SampledFrom(existing[1:]).Draw(t, "existing")
	}
	info, err := os.Lstat(old)
	regular := err == nil && info.Mode().IsRegular()
	switch op := rapid.SampledFrom([]string{"write", "write", "sly", "chmod", "link", "move", "remove", "mkdir", "ignore"}).Draw(t, "op"); op {
	case "write", "ignore":
		path := draw()
		if op == "ignore" {
			path = filepath.Join(filepath.Dir(path), ignoreFile)
		}
		makeRoom(path)
		_ = os.RemoveAll(path)
		_ = os.WriteFile(path, []byte(rapid.SampledFrom(rules).Draw(t, "text")), 0o666)
	case "sly":
		if regular {
			_ = os.WriteFile(old, []byte(strings.Repeat(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "letter"), int(info.Size()))), 0)
			_ = os.Chtimes(old, info.ModTime(), info.ModTime())
		}
	case "chmod":
		if regular {
			_ = os.Chmod(old, info.Mode()^0o111)
		}
	case "link":
		path := draw()
		makeRoom(path)
		_ = os.RemoveAll(path)
		_ = os.Symlink(rapid.SampledFrom([]string{".", "nowhere"}).Draw(t, "target"), path) // no loops: git add overlooks the files that one replaces
	case "move":
		path := draw()
		makeRoom(path)
		_ = os.Rename(old, path)
	case "remove":
		_ = os.RemoveAll(old)
	case "mkdir":
		makeRoom(filepath.Join(draw(), "x"))
	}
}

// plainGit returns the tree that git add -A makes of the files, in a fresh index that holds only at.
func plainGit(t tb, w *Worktree, at tree.Snapshot) tree.ID {
	t.Helper()
	return tree.ID(sh(t, w.Root, `export GIT_DIR="$1" GIT_WORK_TREE=. GIT_INDEX_FILE="$2"
		rm -f "$2"; git read-tree "$3"; git add -A; git write-tree`,
		w.repo.CommonDir, filepath.Join(w.dir, "oracle"), string(at.Tree)))
}

func TestAgreesWithPlainGit(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			check(t, f.Value.Set(value))
		}
	}
	r := newRepo(t, "mkdir -p a/b b; echo 1 > a/a; echo 2 > a/b/a; echo 3 > b/a.o; echo 4 > a-b; git add .; echo '*.o' > .gitignore")
	first, dir := start(t, r, "HEAD").Snapshot, tempDir(t)
	rapid.Check(t, func(t *rapid.T) {
		w, err := r.NewWorktree(ctx, "", dir, first, nil)
		check(t, err)
		at, history := first, []tree.Snapshot{first}
		for range 8 {
			for range rapid.IntRange(0, 5).Draw(t, "edits") {
				mutate(t, w.Root)
			}
			step := rapid.SampledFrom([]string{"seal", "seal", "changes", "reset", "crash"}).Draw(t, "step")
			if step == "reset" {
				at = rapid.SampledFrom(history).Draw(t, "to")
				reset(t, w, at)
				equal(t, plainGit(t, w, at), at.Tree)
				continue
			}
			if step == "crash" {
				w, err = r.OpenWorktree(dir)
				check(t, err)
			}
			want := plainGit(t, w, at)
			differences, err := r.Changes(ctx, at.Tree, want)
			check(t, err)
			if step == "changes" {
				equal(t, changes(t, w), describe(differences))
			} else {
				at = seal(t, w, describe(differences))
				equal(t, at.Tree, want)
				history = append(history, at)
			}
			// The second time, Reuse has no Seal or Changes to go by.
			for range rapid.IntRange(0, 2).Draw(t, "reuses") {
				check(t, w.Reuse(ctx, at))
				showsClean(t, w, at)
				equal(t, plainGit(t, w, at), at.Tree)
				mutate(t, w.Root)
			}
		}
	})
}
