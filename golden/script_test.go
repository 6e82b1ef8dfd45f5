// Package golden tests the built bclaw binary from outside, with real git and real processes.
package golden

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

// binDir holds the binary under test.
var binDir string

func TestMain(m *testing.M) {
	flag.Parse()
	code, err := runWithBinary(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runWithBinary(m *testing.M) (code int, err error) {
	if binDir, err = os.MkdirTemp("", "bclaw-golden-"); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(binDir)) }()
	args := []string{"build", "-o", binDir}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "../cmd/bclaw")...).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("building bclaw: %w\n%s", err, out)
	}
	return m.Run(), nil
}

// dependOnSources makes go test's cache notice a change to the binary's
// sources: it tracks only what the test process itself looks at.
func dependOnSources(t testing.TB) {
	t.Helper()
	err := filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// TestScript runs script/GROUP/NAME.txtar as TestScript/GROUP/NAME.
func TestScript(t *testing.T) {
	dependOnSources(t)
	groups, err := os.ReadDir("script")
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		t.Run(group.Name(), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir:           filepath.Join("script", group.Name()),
				UpdateScripts: *update,
				Setup:         setup,
				Cmds:          scriptCommands,
				Condition:     condition,
			})
		})
	}
}

var goCache = sync.OnceValues(exec.Command("go", "env", "GOCACHE").Output)

// setup gives a script the binary, and a home of its own beside its work folder.
func setup(env *testscript.Env) error {
	home := env.WorkDir + ".home"
	env.Defer(func() { _ = os.RemoveAll(home) })
	env.Setenv("PATH", binDir+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Setenv("HOME", home)
	env.Setenv("BCLAW_HOME", filepath.Join(home, "bclaw"))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	formats, err := filepath.Abs("formats")
	if err != nil {
		return err
	}
	env.Setenv("FORMATS", formats)
	// A script that builds Go sets GOCACHE to this, or it would compile the standard library again.
	cache, err := goCache()
	if err != nil {
		return err
	}
	env.Setenv("OUTER_GOCACHE", string(bytes.TrimSpace(cache)))
	// The race detector otherwise sleeps for a second at every exit.
	env.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")
	return os.Mkdir(home, 0o755)
}
