package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"bclaw/cmd/bclaw/scaffold"
	"bclaw/compiler"
)

// These commands are for scripts about init and doctor.
func init() {
	scriptCommands["onlypath"] = command(onlyPath, 0, "[PROGRAM...]")
	scriptCommands["scripted"] = command(scripted, 0, "[PLAN]")
	scriptCommands["eachprotocol"] = command(eachProtocol, 0, "[FLAG...]")
}

// onlypath PROGRAMS... leaves on PATH just bclaw, git, a few shell tools and those programs, so that no
// agent CLI of this machine can be reached. A script puts its stand-ins into $BIN.
func onlyPath(ts *testscript.TestScript, programs []string) {
	bin, err := os.MkdirTemp(ts.Getenv("HOME"), "bin")
	ts.Check(err)
	for _, program := range append([]string{"git", "sh", "cat", "find"}, programs...) {
		name, err := exec.LookPath(program)
		if err != nil {
			ts.Fatalf("the script must skip without %s", program)
		}
		ts.Check(os.Symlink(name, filepath.Join(bin, program)))
	}
	ts.Setenv("BIN", bin)
	ts.Setenv("PATH", binDir+string(os.PathListSeparator)+bin)
	// rustup would look for its toolchains in the script's home.
	if home, err := os.UserHomeDir(); err == nil && os.Getenv("RUSTUP_HOME") == "" {
		ts.Setenv("RUSTUP_HOME", filepath.Join(home, ".rustup"))
	} else {
		ts.Setenv("RUSTUP_HOME", os.Getenv("RUSTUP_HOME"))
	}
}

// scripted [PLAN] fills in the agent of a new plan with one that runs the shell line in $TURN.
func scripted(ts *testscript.TestScript, args []string) {
	name := append(args, "plan.hcl")[0]
	write(ts, name, strings.Replace(ts.ReadFile(name), strconv.Quote(scaffold.NoAgent), `"sh", "-ec", "eval \"$TURN\""`, 1))
}

// eachprotocol FLAGS... runs init with each built-in protocol, in both syntaxes. It requires plans
// that pass a strict check, and that compile to the same bytes.
func eachProtocol(ts *testscript.TestScript, flags []string) {
	for _, protocol := range compiler.BuiltinProtocols() {
		var compiled []string
		for _, file := range []string{"plan.hcl", "plan.cue"} {
			cue := "--cue=" + strconv.FormatBool(file == "plan.cue")
			ts.Check(ts.Exec("bclaw", append([]string{"init", "--protocol", protocol, cue}, flags...)...))
			ts.Check(ts.Exec("bclaw", "check", "--strict", file))
			ts.Check(ts.Exec("bclaw", "compile", file, "--goal", "Any"))
			compiled = append(compiled, ts.ReadFile("stdout"))
			ts.Check(os.Remove(ts.MkAbs(file)))
			ts.Check(os.RemoveAll(ts.MkAbs(".bclaw")))
		}
		if compiled[0] != compiled[1] {
			ts.Fatalf("the plans for %s differ between the syntaxes", protocol)
		}
	}
}
