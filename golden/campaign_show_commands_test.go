package golden

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["follows"] = command(follows, 2, "EXAMPLE HEADING") }

var (
	offeredDigest = regexp.MustCompile(`(?m)^  bclaw campaign approve \w+ (\S+)`)
	campaignStop  = regexp.MustCompile(`(?m)^Campaign \w+ (?:waits at the|ended as) (\w+)`)
)

// follows EXAMPLE HEADING types the commands under a heading of an example's README, starting in a copy of its folder.
// DIGEST is the one that was last printed, and a comment names the gate or the outcome at which its line must stop.
// The script is left in the folder where they end, with all that they printed in stdout.
func follows(ts *testscript.TestScript, args []string) {
	dir, err := os.MkdirTemp(ts.Getenv("HOME"), "an example")
	ts.Check(err)
	ts.Check(os.CopyFS(dir, os.DirFS(filepath.Join("..", "examples", args[0]))))
	ts.Check(ts.Chdir(dir))
	_, section, _ := strings.Cut(ts.ReadFile("README.md"), "\n## "+args[1]+"\n")
	_, block, found := strings.Cut(section, "```sh\n")
	if !found {
		ts.Fatalf("the README has no commands under %q", args[1])
	}
	block, _, _ = strings.Cut(block, "```")
	var transcript, digest string
	for line := range strings.Lines(block) {
		typed, stop, _ := strings.Cut(strings.TrimSpace(line), "# ")
		status := cmp.Or(map[string]string{"": "0", "accepted": "0", "rolled_back": "3"}[stop], "4")
		exits(ts, []string{status, "sh", "-c", `trap 'pwd > "$HOME/folder"' EXIT; ` + strings.ReplaceAll(typed, "DIGEST", digest)})
		printed := ts.ReadFile("stdout")
		if at := campaignStop.FindStringSubmatch(printed); stop != "" && (at == nil || at[1] != stop) {
			ts.Fatalf("%q did not stop at %s", typed, stop)
		}
		if offer := offeredDigest.FindStringSubmatch(printed); offer != nil {
			digest = offer[1]
		}
		transcript += printed
		ts.Check(ts.Chdir(strings.TrimSpace(ts.ReadFile(filepath.Join(ts.Getenv("HOME"), "folder")))))
	}
	fmt.Fprint(ts.Stdout(), transcript)
}
