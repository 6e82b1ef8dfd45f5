package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"bclaw/runtime/paths"

	"golang.org/x/sys/unix"
)

func writeFiles(t testing.TB, root string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o755))
	}
}

// confinedShell runs script in a worktree, with a checkout and keys to keep from it.
func confinedShell(t testing.TB, script string) Spec {
	if !CanConfine() {
		t.Skip("the kernel has no Landlock")
	}
	home := t.TempDir()
	writeFiles(t, home, map[string]string{
		"src/repo/file": "mine", "src/other/file": "", "notes": "", "tmp/.keep": "",
		"state/keys/device": "private", "state/work/1/.keep": "", "state/work/2/file": "",
	})
	spec := shell(home+"/state/work/1", script)
	spec.Env = append(spec.Env, "HOME="+home, "TMPDIR="+home+"/tmp")
	spec.Confine = &Confinement{
		Writable:  []string{".", home + "/tmp", "~/missing"},
		Protected: []string{home + "/src/repo", home + "/state"},
		Secret:    []string{home + "/state/keys"},
	}
	return spec
}

func TestConfinement(t *testing.T) {
	s := supervisor(t, t.TempDir())
	for _, c := range []struct {
		writable, script string
		allowed          bool
	}{
		{"", "mkdir a b && touch a/f && ln a/f b/g && mv a/f $TMPDIR && mkfifo p && ln -s p q && rm -r a b", true},
		{"", "echo > /dev/null; echo > /dev/stderr; rm $(mktemp -p /dev/shm); exec 3<> /dev/ptmx", true},
		{"", "cat ~/src/repo/file ~/notes ../2/file", true},
		{"", "rm $(mktemp -p /tmp)", false},
		{"", "echo > ~/src/repo/file", false},
		{"", "truncate -s 0 ~/src/repo/file", false},
		{"", "rm ~/src/repo/file", false},
		{"", "ln ~/src/repo/file here", false},
		{"", "touch ../2/new", false},
		{"", "cat ~/state/keys/device", false},
		{"", "cat /proc/$PPID/root$HOME/state/keys/device", false},
		{"~/notes", "echo > ~/notes", true},
		{"~", "touch ~/src/other/new && echo > ~/notes", true},
		{"~", "touch ~/src/repo/new", false},
		{"~", "mv ~/src/repo ~/src/other", false},
		{"~", "cat ~/state/keys/device", false},
		{"/", "touch ../2/new", false},
		{"~/src/repo", "touch ~/src/repo/new", false},
		{"~/state/keys/device", "echo > ~/state/keys/device", false},
		{"~/to-other", "touch ~/src/other/new", true},
		{"~/to-work", "touch ../2/new", false},
		{"~/to-src", "touch ~/src/repo/new", false},
	} {
		spec := confinedShell(t, "set -e; "+c.script)
		home := Getenv(spec.Env, "HOME")
		for link, target := range map[string]string{"to-other": "src/other", "to-work": "state/work", "to-src": "src"} {
			must(t, os.Symlink(target, filepath.Join(home, link)))
		}
		spec.Confine.Writable = append(spec.Confine.Writable, c.writable)
		exit, out := run(t, s, spec)
		if denied := strings.Contains(out, "denied") || strings.Contains(out, "cross-device"); exit.Success() != c.allowed || denied == c.allowed {
			t.Errorf("with %q writable, %s: %v: %s", c.writable, c.script, exit, out)
		}
		must(t, os.WriteFile(home+"/src/repo/ours", nil, 0o600))
	}
}

func TestConfinementThroughALinkedHome(t *testing.T) {
	spec := confinedShell(t, "touch ok && ! touch ../2/new && ! cat ~/state/keys/device")
	link := t.TempDir() + "/home"
	must(t, os.Symlink(Getenv(spec.Env, "HOME"), link))
	spec.Env = append(spec.Env, "HOME="+link)
	spec.Confine = &Confinement{Writable: []string{"~", "~/state/work/1"}, Protected: []string{"~/state"}, Secret: []string{"~/state/keys"}}
	if exit, out := run(t, supervisor(t, t.TempDir()), spec); !exit.Success() {
		t.Error(exit, out)
	}
}

func TestFilesMadeBetweenChildrenAreReadable(t *testing.T) {
	s, spec := supervisor(t, t.TempDir()), confinedShell(t, "cat ~/state/new && ! cat ~/state/keys/device 2>&-")
	state := Getenv(spec.Env, "HOME") + "/state"
	for i := range 150 {
		text := strings.Repeat("x", i)
		writeFiles(t, state, map[string]string{"next": text})
		must(t, os.Rename(state+"/next", state+"/new"))
		if exit, out := run(t, s, spec); !exit.Success() || out != text {
			t.Fatal(i, exit, out)
		}
	}
}

func TestTheMainThreadIsNeverRestricted(t *testing.T) {
	var wg sync.WaitGroup
	for range 1000 {
		wg.Go(func() {
			_ = onDoomedThread(func() error {
				if unix.Gettid() == os.Getpid() {
					t.Error("ran on the main thread")
				}
				return nil
			})
		})
	}
	wg.Wait()
}

func TestRealToolsWorkConfined(t *testing.T) {
	for tool, c := range map[string]struct {
		script string
		files  map[string]string
	}{
		"git": {"git init -q && git add -A && git -c user.name=a -c user.email=a@example.invalid commit -qm a && git gc -q", nil},
		"go": {"go test ./...", map[string]string{
			"go.mod":    "module m\n",
			"m_test.go": `package m; import "testing"; func TestA(t *testing.T) { t.TempDir() }`,
		}},
		"npm": {"npm install --offline --no-audit && npm test && test -d ~/.npm/_logs", map[string]string{
			"package.json": `{"scripts": {"test": "node --test"}}`,
			".npmrc":       "update-notifier=false\n",
			"a.test.js":    `require("node:test")("a", () => { require("fs").mkdtempSync(require("os").tmpdir() + "/a") })`,
		}},
		"python3": {"python3 a.py", map[string]string{
			"a.py": "import multiprocessing, os, tempfile\nmultiprocessing.Lock()\nos.openpty()\nos.mkdir('d')\nos.rename(tempfile.mkstemp()[1], 'd/f')\n",
		}},
	} {
		t.Run(tool, func(t *testing.T) {
			spec := confinedShell(t, c.script)
			if _, err := LookPath(tool, "", spec.Env); err != nil {
				t.Skip(err)
			}
			if cache, err := os.UserCacheDir(); err == nil && tool == "go" { // an empty one takes long to fill
				spec.Env = append(spec.Env, "GOCACHE="+cache+"/go-build")
			}
			writeFiles(t, spec.Dir, c.files)
			spec.Confine.Writable = append(spec.Confine.Writable, BuildCaches(spec.Env)...)
			if exit, out := run(t, supervisor(t, t.TempDir()), spec); !exit.Success() {
				t.Error(exit, out)
			}
		})
	}
}

func TestBuildCaches(t *testing.T) {
	home := realPath(t.TempDir())
	writeFiles(t, home, map[string]string{
		"bin/go": "", "bin/cargo": "", "bin/uv": "", ".cache/env/bin/tool": "", ".cache/pip/x": "",
		".config/go/env": "GOMODCACHE=" + home + "/mods\nGOCACHE=off\n",
	})
	got := BuildCaches([]string{"HOME=" + home, "PATH=" + home + "/bin:" + home + "/.cache/env/bin", "CARGO_HOME=" + home + "/rust", "UV_CACHE_DIR=" + home})
	for i := range got {
		got[i] = strings.TrimPrefix(got[i], home)
	}
	if want := []string{"/.cache/pip", "/go/pkg", "/mods", "/rust/git", "/rust/registry"}; !slices.Equal(got, want) || paths.Exists(home+"/.npm") {
		t.Errorf("got %q, want %q and no .npm", got, want)
	}
	if got := BuildCaches(nil); got != nil {
		t.Errorf("with no home: %q", got)
	}
}
