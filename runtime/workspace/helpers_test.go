//go:build unix

package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bclaw/runtime/tree"
)

var ctx = context.Background()

// TestMain hides the settings and the identity of whoever runs the tests.
func TestMain(m *testing.M) {
	env := Environ(os.Environ())
	os.Clearenv()
	for _, variable := range append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "XDG_CONFIG_HOME="+os.DevNull) {
		if name, value, _ := strings.Cut(variable, "="); !strings.HasPrefix(name, "GIT_AUTHOR") && !strings.HasPrefix(name, "GIT_COMMITTER") {
			_ = os.Setenv(name, value)
		}
	}
	os.Exit(m.Run())
}

// tb is what tests, benchmarks and properties have in common.
type tb interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t tb, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T comparable](t tb, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func fails(t tb, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
}

// sh runs a script in dir. In it, "save" commits everything.
func sh(t tb, dir, script string, args ...string) string {
	t.Helper()
	const prelude = `save() { git add -A; git -c user.name=u -c user.email=u@example.com commit -qm saved --allow-empty; }; `
	cmd := exec.Command("sh", append([]string{"-ec", prelude + script, "sh"}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func tempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, RemoveAll(dir)) })
	return dir
}

// newRepo commits what script makes, in a folder with an awkward name.
func newRepo(t testing.TB, script string, initOptions ...string) *Repo {
	t.Helper()
	dir := filepath.Join(tempDir(t), `my prój's "$dir": #1`)
	check(t, os.Mkdir(dir, 0o777))
	sh(t, dir, `git init -q -b main "$@"; `+script+"\nsave", initOptions...)
	return open(t, dir)
}

func open(t tb, dir string) *Repo {
	t.Helper()
	r, err := Open(ctx, dir)
	check(t, err)
	return r
}

func start(t tb, r *Repo, from string) Start {
	t.Helper()
	s, err := r.Start(ctx, from, "")
	check(t, err)
	return s
}

func newWorktree(t testing.TB, r *Repo, globs ...string) (*Worktree, tree.Snapshot) {
	t.Helper()
	at := start(t, r, "HEAD").Snapshot
	w, err := r.NewWorktree(ctx, "", filepath.Join(tempDir(t), "w ö'rk"), at, globs)
	check(t, err)
	return w, at
}

func describe(changes []tree.Change) string {
	var words []string
	for _, c := range changes {
		words = append(words, fmt.Sprintf("%.1s:%s", c.Kind, c.Path))
	}
	return strings.Join(words, " ")
}

func changes(t tb, w *Worktree) string {
	t.Helper()
	c, err := w.Changes(ctx)
	check(t, err)
	return describe(c)
}

func seal(t tb, w *Worktree, want string) tree.Snapshot {
	t.Helper()
	s, c, err := w.Seal(ctx, "A turn")
	check(t, err)
	equal(t, describe(c), want)
	return s
}

// reset also checks what the worker's git then shows.
func reset(t tb, w *Worktree, to tree.Snapshot) {
	t.Helper()
	check(t, w.Reset(ctx, to))
	showsClean(t, w, to)
}

func showsClean(t tb, w *Worktree, to tree.Snapshot) {
	t.Helper()
	equal(t, sh(t, w.Root, "git rev-parse HEAD; git --no-optional-locks status --porcelain"), string(to.Commit))
}
