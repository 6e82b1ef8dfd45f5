package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func requireFormatted(t *testing.T, dir, pattern string) {
	t.Helper()
	names, err := doublestar.Glob(os.DirFS(dir), pattern+"**/*.{hcl,cue}", doublestar.WithFailOnIOErrors())
	if err != nil || len(names) == 0 {
		t.Fatalf("no plan in %s: %v", dir, err)
	}
	cmd := exec.Command(filepath.Join(binDir, "bclaw"), append([]string{"-C", dir, "fmt", "--check", "--diff"}, names...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestShippedPlansAreFormatted(t *testing.T) {
	dependOnSources(t)
	requireFormatted(t, "..", "{protocols,policies,examples}/")
}

func TestInitWritesFormattedPlans(t *testing.T) {
	dependOnSources(t)
	projects := [][2]string{
		{"README", ""}, {"go.mod", "module m\n"}, {"package.json", `{"scripts": {"test": "node --test"}}`},
		{"pyproject.toml", "[tool.pytest.ini_options]\n"}, {"Cargo.toml", "[package]\nname = \"m\"\n"}, {"Makefile", "test:\n\ttrue\n"},
	}
	protocols := builtInProtocols(t)
	for i := range max(len(projects), len(protocols)) {
		for _, flags := range []string{"", "--cue", "--eject"} {
			project, protocol := projects[i%len(projects)], protocols[i%len(protocols)]
			t.Run(project[0]+"/"+protocol+flags, func(t *testing.T) {
				dir := t.TempDir()
				must(t, os.WriteFile(filepath.Join(dir, project[0]), []byte(project[1]), 0o644))
				must(t, exec.Command("git", "init", "--quiet", dir).Run())
				cmd := exec.Command(filepath.Join(binDir, "bclaw"), append([]string{"-C", dir, "init", "--protocol", protocol}, strings.Fields(flags)...)...)
				// With only git at hand, init finds no agent CLI to ask.
				git, err := exec.LookPath("git")
				must(t, err)
				tools := t.TempDir()
				if err := os.Symlink(git, filepath.Join(tools, filepath.Base(git))); err != nil {
					t.Skip(err)
				}
				cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + tools}
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
				requireFormatted(t, dir, "")
			})
		}
	}
}
