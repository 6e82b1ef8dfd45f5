package golden

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"bclaw/runtime/process"
)

// These commands are for scripts about guards, and about what a loop does to the machine.
func init() {
	maps.Copy(scriptCommands, map[string]func(*testscript.TestScript, bool, []string){
		"fits":   command(fits, 3, "MB STATUS ARG..."),
		"judges": command(judges, 2, "green|red|refused|broken SHELL [ARG...]"),
	})
}

// condition adds [landlock], and [mounts] for a machine that lets us mount in a namespace of our own.
func condition(name string) (bool, error) {
	switch name {
	case "landlock":
		return process.CanConfine(), nil
	case "mounts":
		return exec.Command("unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "tmpfs", binDir).Run() == nil, nil
	}
	return false, fmt.Errorf("unknown condition %q", name)
}

const judgedPlan = `
imports = [%q]
agent "told" {
  harness = "command"
  argv    = ["sh", "-ec", "eval \"$TURN\""]
}
protocol "once" {
  complete_when = command_green("tests")
  phase "edit" {
    role     = "editor"
    writes   = true
    attempts = 1
  }
  phase "verify" { run = ["tests"] }
}
loop "once" {
  protocol = "once"
  goal     = "Make the tests pass"
  slot "editor" { agent = "told" }
}
`

// judges OUTCOME SHELL ARGS... runs a loop in which an agent runs that shell line, and then the command
// "tests" of tests.hcl is run once. It requires that outcome, and leaves the loop's log in stderr.
func judges(ts *testscript.TestScript, args []string) {
	file := filepath.Join(ts.Getenv("HOME"), "once.hcl")
	tests, err := filepath.Rel(filepath.Dir(file), ts.MkAbs("tests.hcl"))
	ts.Check(err)
	write(ts, file, fmt.Sprintf(judgedPlan, tests))
	ts.Setenv("TURN", args[1])
	ending := "blocked/incomplete"
	if args[0] == "green" {
		ending = "completed"
	}
	ends(ts, slices.Concat([]string{ending, "run", file}, args[2:]))
	ts.Check(ts.Exec("bclaw", "log", ts.Getenv("ID")))
	log := ts.ReadFile("stdout")
	if !strings.Contains(log, "tests: "+args[0]) {
		ts.Fatalf("the command is not %s", args[0])
	}
	leaveScrubbed(ts, "", log)
}

// plainBinary is built without the race detector, which takes memory of its own.
var plainBinary = sync.OnceValues(func() (string, error) {
	name := filepath.Join(binDir, "bclaw-plain")
	return name, exec.Command("go", "build", "-o", name, "../cmd/bclaw").Run()
})

// fits MB STATUS ARGS... runs bclaw ARGS, and requires that exit status and a peak resident size below that.
// GNU time measures it: a child of this process would be charged our own peak.
func fits(ts *testscript.TestScript, args []string) {
	binary, err := plainBinary()
	ts.Check(err)
	file := filepath.Join(ts.Getenv("HOME"), "peak")
	exits(ts, slices.Concat([]string{args[1], "time", "--quiet", "--format=%M", "--output=" + file, binary}, args[2:]))
	limit, err := strconv.Atoi(args[0])
	ts.Check(err)
	kibibytes, err := strconv.Atoi(strings.TrimSpace(ts.ReadFile(file)))
	ts.Check(err)
	peak := kibibytes << 10 / 1e6
	if ts.Logf("peak: %d MB", peak); peak >= limit {
		ts.Fatalf("bclaw took %d MB, and may take less than %d", peak, limit)
	}
}
