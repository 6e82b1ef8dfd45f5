package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestPreCommit has the real pre-commit build the hook from a copy of this module, and guard real commits.
func TestPreCommit(t *testing.T) {
	t.Parallel()
	dependOnSources(t)
	if _, err := exec.LookPath("pre-commit"); err != nil {
		t.Skip(err)
	}
	offline := exec.Command("go", "list", "-deps", "../...")
	offline.Env = append(os.Environ(), "GOPROXY=off")
	if out, err := offline.CombinedOutput(); err != nil {
		t.Skipf("building the hook would need the network:\n%s", out)
	}
	settings, err := exec.Command("go", "env", "GOROOT", "GOMODCACHE", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	folders := strings.Split(string(settings), "\n")
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "pre-commit.txtar")},
		Cmds:  scriptCommands,
		Setup: func(env *testscript.Env) error {
			path := env.Getenv("PATH")
			if err := setup(env); err != nil {
				return err
			}
			// Without the binary under test: the hook must bring its own.
			env.Setenv("PATH", filepath.Join(folders[0], "bin")+string(os.PathListSeparator)+path)
			env.Setenv("GOMODCACHE", folders[1])
			env.Setenv("GOCACHE", folders[2])
			env.Setenv("GOPROXY", "off")
			module, err := filepath.Abs("..")
			env.Setenv("MODULE", module)
			return err
		},
	})
}
