//go:build unix

package patch

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
	"bclaw/runtime/store"
)

type files map[string]string

var (
	original = files{"a.md": "640 one\r\n", "p/b c.sh": "755 two", "p/other": "644 mine\n"}
	proposed = files{"a.md": "640 ONE\r\n", "p/b c.sh": "755 two\nmore\n", "p/new.md": "644 three\n", "p/other": "644 mine\n"}
	errFault = errors.New("injected fault")
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// faulty asks before each operation on the store. It syncs no folder, as no test here cuts the power.
type faulty struct {
	store.Disk
	ask func(op string) error
}

func (f faulty) Create(name string) (store.File, error) {
	if err := f.ask("store create"); err != nil {
		return nil, err
	}
	return f.Disk.Create(name)
}

func (f faulty) Link(from, to string) error {
	if err := f.ask("store link " + to); err != nil {
		return err
	}
	return f.Disk.Link(from, to)
}

func (f faulty) SyncDir(string) error { return f.ask("store sync") }

// world is a folder with a checkout and a store.
type world string

func newWorld(t *testing.T) world {
	t.Helper()
	w := world(t.TempDir())
	check(errors.Join(os.MkdirAll(w.path("p"), 0o755), os.MkdirAll(string(w)+"/blobs", 0o755)))
	for name, content := range original {
		w.write(name, content)
	}
	for _, content := range proposed {
		check(os.WriteFile(filepath.Join(string(w), "blobs", plan.Sum([]byte(content[4:])).Hex()), []byte(content[4:]), 0o600))
	}
	return w
}

func (w world) path(name string) string { return filepath.Join(string(w), "top", name) }

func (w world) write(name, content string) {
	perm := fs.FileMode(must(strconv.ParseUint(content[:3], 8, 32)))
	check(errors.Join(os.WriteFile(w.path(name), []byte(content[4:]), perm), os.Chmod(w.path(name), perm)))
}

func (w world) files() files {
	found := files{}
	check(fs.WalkDir(os.DirFS(w.path("")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			found[name] = fmt.Sprintf("%o %s", must(entry.Info()).Mode(), must(os.ReadFile(w.path(name))))
		}
		return err
	}))
	return found
}

func (w world) want(t *testing.T, when string, want files) {
	t.Helper()
	if got := w.files(); !maps.Equal(got, want) {
		t.Fatalf("%s: the checkout holds %q, want %q", when, got, want)
	}
}

func (w world) applier(ask func(op string) error) *Applier {
	if ask == nil {
		ask = func(string) error { return nil }
	}
	key, root := seal.Key(ed25519.NewKeyFromSeed(make([]byte, 32))), store.Root(faulty{store.Disk(w), ask})
	return &Applier{
		Top: w.path(""), Proposal: plan.Sum(nil), before: ask, Revalidate: func() (string, error) { return "", nil },
		Ledger: root, Blobs: store.Blobs{Dir: root.Sub("blobs")}, Keys: store.Keys{Signer: key, Verifier: seal.Ring{key.Public()}},
		Changes: []Change{
			must(Describe("a.md", Plain, []byte("one\r\n"), []byte("ONE\r\n"))),
			must(Describe("p/new.md", Plain, nil, []byte("three\n"))),
			must(Describe("p/b c.sh", Executable, []byte("two"), []byte("two\nmore\n"))),
		},
	}
}

// at calls act before the nth operation, and if it is to last, before every later one.
func at(n int, lasts bool, reached *bool, act func() error) func(string) error {
	*reached = false
	return func(string) error {
		if n--; n == -1 || n < 0 && lasts {
			*reached = true
			return act()
		}
		return nil
	}
}

func fail() error { return errFault }

// recovered checks that an application which was cut short leaves all or none, and can then be finished.
func (w world) recovered(t *testing.T, when string) {
	t.Helper()
	if must(w.applier(nil).Recover()) == nil {
		w.want(t, when, original)
	}
	if result := must(w.applier(nil).Apply()); result.Outcome != Applied {
		t.Fatalf("%s: %+v", when, result)
	}
	w.want(t, when, proposed)
}

func (w world) restored(t *testing.T, when string) {
	t.Helper()
	if result := must(w.applier(nil).Rollback()); result.Outcome != Restored {
		t.Fatalf("%s: %+v", when, result)
	}
	w.want(t, when, original)
}

func TestFailureAtEveryOperationAndAgainInRecovery(t *testing.T) {
	t.Parallel()
	for _, lasts := range []bool{false, true} {
		for n, reached := 0, true; reached; n++ {
			w, when := newWorld(t), fmt.Sprintf("failing at %d (for good: %v)", n, lasts)
			_, err := w.applier(at(n, lasts, &reached, fail)).Apply()
			if reached != errors.Is(err, errFault) {
				t.Fatalf("%s: %v", when, err)
			}
			if got := w.files(); !lasts && !maps.Equal(got, proposed) {
				w.want(t, when, original)
			}
			// Each recovery starts from what the last one left, and gets one operation further.
			for m, again := 0, lasts; again; m++ {
				_, _ = w.applier(at(m, true, &again, fail)).Recover()
			}
			w.recovered(t, when)
			var rolling bool
			_, _ = w.applier(at(n, lasts, &rolling, fail)).Rollback()
			for m, again := 0, lasts; again; m += 1 + n%3 {
				_, _ = w.applier(at(m, true, &again, fail)).Rollback()
			}
			w.restored(t, when)
			reached = reached || rolling
		}
	}
}

func TestSIGKILLAtEveryOperation(t *testing.T) {
	if order := strings.SplitN(os.Getenv("PATCH_TEST_KILL"), " ", 3); len(order) == 3 {
		a := world(order[2]).applier(at(must(strconv.Atoi(order[1])), true, new(bool), func() error {
			check(syscall.Kill(os.Getpid(), syscall.SIGKILL))
			select {}
		}))
		must(map[string]func() (*Result, error){"apply": a.Apply, "rollback": a.Rollback}[order[0]]())
		return
	}
	t.Parallel()
	killed := func(w world, verb string, n int) bool {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSIGKILLAtEveryOperation$")
		cmd.Env = append(os.Environ(), fmt.Sprintf("PATCH_TEST_KILL=%s %d %s", verb, n, w))
		out, err := cmd.CombinedOutput()
		if err != nil && cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
			t.Fatalf("%v: %s", err, out)
		}
		return err != nil
	}
	n := 0
	for more := true; more; n++ {
		w, when := newWorld(t), fmt.Sprint("killed at ", n)
		more = killed(w, "apply", n)
		w.recovered(t, when)
		more = killed(w, "rollback", n) || more
		w.restored(t, when)
	}
	if n < 40 {
		t.Fatalf("only %d operations were reached", n)
	}
}

func TestAnEditAtAnyInstantSurvives(t *testing.T) {
	t.Parallel()
	const edit = "644 a later edit\n"
	for _, name := range []string{"a.md", "p/new.md", "p/b c.sh"} {
		for _, rollback := range []bool{false, true} {
			for n, reached := 0, true; reached; n++ {
				w := newWorld(t)
				a := w.applier(at(n, false, &reached, func() error { w.write(name, edit); return nil }))
				run := a.Apply
				if rollback {
					must(w.applier(nil).Apply())
					run = a.Rollback
				}
				result, got := must(run()), w.files()
				want := maps.Clone(map[Outcome]files{Applied: proposed, Refused: original, Restored: original, Manual: got}[result.Outcome])
				if reached {
					want[name] = edit
				}
				w.want(t, fmt.Sprintf("%s edited at %d, ending as %+v", name, n, result), want)
				if result.Outcome == Manual && (len(result.Steps) != 3 || len(got) > len(proposed)) {
					t.Fatalf("%+v leaves %q", result, got)
				}
			}
		}
	}
}

func TestBackupsAreDurableBeforeTheFirstWrite(t *testing.T) {
	var trace []string
	must(newWorld(t).applier(func(op string) error { trace = append(trace, op); return nil }).Apply())
	before, _, _ := strings.Cut(strings.Join(trace, ";"), "stage")
	for _, name := range []string{"blobs/" + plan.Sum([]byte("one\r\n")).Hex(), "blobs/" + plan.Sum([]byte("two")).Hex(), applyBegun} {
		if !strings.Contains(before, "store link "+name+";store sync") {
			t.Errorf("%s is not synced in %s", name, before)
		}
	}
}

func TestStalePreconditionsWriteNothing(t *testing.T) {
	link := func(w world, name, to string) {
		check(errors.Join(os.Rename(w.path(name), w.path(to)), os.Symlink(to, w.path(name))))
	}
	for reason, spoil := range map[string]func(world, *Applier){
		"a.md has the mode 100755":  func(w world, _ *Applier) { w.write("a.md", "740 one\r\n") },
		"new.md is not as it was":   func(w world, _ *Applier) { w.write("p/new.md", "644 three\n") },
		"c.sh is not as it was":     func(w world, _ *Applier) { check(os.Remove(w.path("p/b c.sh"))) },
		"a.md is a symbolic link":   func(w world, _ *Applier) { link(w, "a.md", "z.md") },
		"p is missing, or is a sym": func(w world, _ *Applier) { link(w, "p", "q") },
		"where a folder should be":  func(w world, _ *Applier) { link(w, "p", "../outside") },
		"not a canonical path":      func(_ world, a *Applier) { a.Changes[1].Path = "../x" },
		"git's own":                 func(_ world, a *Applier) { a.Changes[1].Path = ".GIT/config" },
		"between its two images":    func(_ world, a *Applier) { a.Changes[2].Diff = a.Changes[0].Diff },
		"moved at the last moment": func(_ world, a *Applier) {
			stale := ""
			a.Revalidate = func() (was string, _ error) { was, stale = stale, "moved at the last moment"; return was, nil }
		},
	} {
		w := newWorld(t)
		a := w.applier(nil)
		spoil(w, a)
		want := w.files()
		if result := must(a.Apply()); result.Outcome != Refused || !strings.Contains(result.Reason, reason) {
			t.Errorf("%s: %+v", reason, result)
		}
		w.want(t, reason, want)
	}
}

func TestGitAppliesTheDiffs(t *testing.T) {
	w := newWorld(t)
	for _, change := range w.applier(nil).Changes {
		cmd := exec.CommandContext(t.Context(), "git", "apply")
		cmd.Dir, cmd.Stdin = w.path(""), strings.NewReader(change.Diff)
		if out, err := cmd.CombinedOutput(); err != nil || plan.Sum(must(os.ReadFile(w.path(change.Path)))) != change.After {
			t.Errorf("%v: %s\n%s", err, out, change.Diff)
		}
	}
}
