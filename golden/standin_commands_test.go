package golden

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["standin"] = command(standIn, 0, "") }

// standin is project, with testdata/agents.hcl as plan.hcl, and testdata/claude.sh first on PATH as claude.
func standIn(ts *testscript.TestScript, _ []string) {
	bin := filepath.Join(ts.Getenv("HOME"), "bin")
	for from, to := range map[string]string{"agents.hcl": "plan.hcl", "claude.sh": filepath.Join(bin, "claude")} {
		text, err := os.ReadFile(filepath.Join("testdata", from))
		ts.Check(err)
		write(ts, to, string(text))
	}
	ts.Check(os.Chmod(filepath.Join(bin, "claude"), 0o755))
	ts.Setenv("PATH", bin+string(os.PathListSeparator)+ts.Getenv("PATH"))
	project(ts, nil)
}
