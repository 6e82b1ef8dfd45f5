package golden

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// These commands are for scripts that use bclaw at a terminal, which is a tmux server of the script's own.
func init() {
	scriptCommands["terminal"] = command(openTerminal, 2, "COLUMNS ROWS")
	scriptCommands["tmux"] = command(func(ts *testscript.TestScript, args []string) { fmt.Fprint(ts.Stdout(), tmux(ts, args...)) }, 1, "ARG...")
	scriptCommands["types"] = command(types, 1, "LINE")
	scriptCommands["sees"] = command(sees, 1, "PATTERN")
	scriptCommands["shows"] = command(shows, 1, "FILE")
}

func tmux(ts *testscript.TestScript, args ...string) string {
	cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", ts.Getenv("TMUX_SOCKET")}, args...)...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), []string{"LC_ALL=C.UTF-8", "SHELL=/bin/sh"}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "BCLAW_HOME", "GIT_CONFIG_NOSYSTEM", "GORACE", "SEEN"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		ts.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// terminal COLUMNS ROWS opens one with bash in it, whose prompt is the last exit status and a $.
func openTerminal(ts *testscript.TestScript, size []string) {
	// A socket's path must be short.
	dir, err := os.MkdirTemp("/tmp", "tmux")
	ts.Check(err)
	socket := filepath.Join(dir, "socket")
	ts.Setenv("TMUX_SOCKET", socket)
	ts.Defer(func() {
		_ = exec.Command("tmux", "-S", socket, "kill-server").Run()
		_ = os.RemoveAll(dir)
	})
	tmux(ts, "new-session", "-d", "-x", size[0], "-y", size[1], "env", "PS1=$?$ ", "HISTFILE=", "bash", "--norc")
	sees(ts, []string{`^0\$$`})
}

// types LINE types a line and Enter.
func types(ts *testscript.TestScript, args []string) {
	tmux(ts, "send-keys", "-l", args[0])
	tmux(ts, "send-keys", "Enter")
}

var moving = regexp.MustCompile(`[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]|\b0:\d\d\b`)

// watchScreen waits for the screen and its history, with * for a spinner and 0:00 for a time under a minute, and leaves them in stdout.
func watchScreen(ts *testscript.TestScript, wanted string, holds func(screen string) bool) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(30 * time.Millisecond) {
		screen := moving.ReplaceAllStringFunc(tmux(ts, "capture-pane", "-p", "-S", "-"), func(found string) string {
			if found[0] == '0' {
				return "0:00"
			}
			return "*"
		})
		if screen = strings.TrimRight(screen, "\n") + "\n"; holds(screen) {
			fmt.Fprint(ts.Stdout(), screen)
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("the terminal shows:\n%s\nand not:\n%s", screen, wanted)
		}
	}
}

// sees PATTERN waits for a match.
func sees(ts *testscript.TestScript, args []string) {
	watchScreen(ts, args[0], regexp.MustCompile("(?m)"+args[0]).MatchString)
}

// shows FILE waits until the screen ends in the file's lines.
func shows(ts *testscript.TestScript, args []string) {
	want := ts.ReadFile(args[0])
	watchScreen(ts, want, func(screen string) bool { return strings.HasSuffix(screen, "\n"+want) })
}
