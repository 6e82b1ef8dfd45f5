package golden

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"bclaw/compiler/plan"
	"bclaw/runtime/authority"
	"bclaw/runtime/store"
)

// These commands are for scripts that act on a loop while it runs.
func init() {
	maps.Copy(scriptCommands, map[string]func(*testscript.TestScript, bool, []string){
		"await":    command(await, 1, "GLOB..."),
		"control":  command(control, 0, ""),
		"device":   command(device, 1, "NAME"),
		"drive":    command(drive, 1, "run|resume [ARG...]"),
		"driven":   command(driven, 1, "STATUS"),
		"laterack": command(laterAck, 1, "VERSION"),
		"running":  running,
		"signal":   command(signalDriver, 1, "NAME"),
	})
}

// hang is how long anything may take before it counts as stuck.
const hang = time.Minute

func eventually(holds func() bool) bool {
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > hang {
			return false
		}
	}
	return true
}

// control is project, with the files of testdata/control.txtar too.
func control(ts *testscript.TestScript, _ []string) { projectWith(ts, "control.txtar") }

func projectWith(ts *testscript.TestScript, name string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", name))
	ts.Check(err)
	for _, file := range archive.Files {
		if _, err := os.Lstat(ts.MkAbs(file.Name)); err != nil {
			write(ts, file.Name, string(file.Data))
		}
	}
	project(ts, nil)
}

// await GLOB... waits until each matches a file.
func await(ts *testscript.TestScript, globs []string) {
	for _, glob := range globs {
		if !eventually(func() bool { names, _ := filepath.Glob(ts.MkAbs(glob)); return names != nil }) {
			said, _ := os.ReadFile(driverFile(ts, "stderr"))
			ts.Fatalf("nothing matches %s, and the driver has said:\n%s", glob, said)
		}
	}
}

func driverFile(ts *testscript.TestScript, name string) string {
	return filepath.Join(ts.Getenv("DRIVER_FILES"), name)
}

// drive ARGS... starts bclaw ARGS --json in the background, and puts its process id into $DRIVER.
// Unlike a background exec, it can be stopped, and its exit status is known.
func drive(ts *testscript.TestScript, args []string) {
	dir, err := os.MkdirTemp(ts.Getenv("HOME"), "driver")
	ts.Check(err)
	ts.Setenv("DRIVER_FILES", dir)
	const script = `d=$DRIVER_FILES
		{ bclaw "$@" --json >"$d/stdout" 2>"$d/stderr" & echo $!; exec >&-; wait $!; echo $? >"$d/draft"; mv "$d/draft" "$d/status"; } 2>&- &`
	ts.Check(ts.Exec("sh", append([]string{"-c", script, "sh"}, args...)...))
	pid, status := strings.TrimSpace(ts.ReadFile("stdout")), driverFile(ts, "status")
	ts.Setenv("DRIVER", pid)
	ts.Defer(func() {
		if _, err := os.Stat(status); err != nil {
			_ = exec.Command("sh", "-c", "kill -KILL "+pid).Run()
		}
	})
}

// driven STATUS waits for the driver, and requires that exit status. It sets $ID, and leaves
// the driver's output as ends does.
func driven(ts *testscript.TestScript, args []string) {
	await(ts, []string{driverFile(ts, "status")})
	stderr := ts.ReadFile(driverFile(ts, "stderr"))
	if got := strings.TrimSpace(ts.ReadFile(driverFile(ts, "status"))); got != args[0] {
		ts.Fatalf("exit status %s, want %s:\n%s", got, args[0], stderr)
	}
	loopID(ts, nil)
	progress, _, _ := strings.Cut(stderr, "\nNext:\n")
	leaveScrubbed(ts, ts.ReadFile(driverFile(ts, "stdout")), progress)
}

// signal NAME sends the driver a signal, and for KILL and STOP waits until that has taken effect.
func signalDriver(ts *testscript.TestScript, args []string) {
	ts.Check(ts.Exec("sh", "-c", `kill -"$0" "$DRIVER"`, args[0]))
	if args[0] == "KILL" {
		driven(ts, []string{"137"})
	} else if args[0] == "STOP" && !eventually(func() bool { return stateOf(ts.Getenv("DRIVER")) == 'T' }) {
		ts.Fatalf("the driver has not stopped")
	}
}

// stateOf returns the letter by which ps gives a process's state, which is Z for any that is dead.
func stateOf(pid string) byte {
	out, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return (strings.TrimSpace(string(out)) + "Z")[0]
}

// running FILE requires that each process whose id is in the file is alive; negated, that none is.
func running(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 1 || strings.TrimSpace(ts.ReadFile(args[0])) == "" || stateOf(strconv.Itoa(os.Getpid())) == 'Z' {
		ts.Fatalf("running needs ps, and a file of process ids")
	}
	for pid := range strings.FieldsSeq(ts.ReadFile(args[0])) {
		if state := stateOf(pid); (state == 'Z') != negated {
			ts.Fatalf("the process %s is in state %c", pid, state)
		}
	}
}

// device NAME goes on as the device of that name, and puts its public key into $NAME.
func device(ts *testscript.TestScript, args []string) {
	ts.Setenv("BCLAW_HOME", filepath.Join(ts.Getenv("HOME"), "devices", args[0]))
	ts.Check(ts.Exec("bclaw", "rollout", "key"))
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// laterack VERSION acknowledges the prepared rollout as a later release on this device would.
func laterAck(ts *testscript.TestScript, args []string) {
	version, err := strconv.Atoi(args[0])
	ts.Check(err)
	key, err := authority.Device{Dir: ts.Getenv("BCLAW_HOME")}.Key()
	ts.Check(err)
	root := store.Root(store.Disk(ts.MkAbs(".git/bclaw")))
	read, err := authority.Read(root)
	ts.Check(err)
	pending, err := read.Pending()
	ts.Check(err)
	type ack struct {
		Guard   plan.Digest    `json:"guard"`
		Writer  plan.PublicKey `json:"writer"`
		Version int            `json:"version"`
	}
	name := fmt.Sprintf("%d.%.16s.ack", pending.Epoch, plan.Sum([]byte(key.Public())).Hex())
	cell := store.Cell[ack]{Dir: root.Sub("rollouts"), Name: name, Keys: store.Keys{Signer: key}}
	_, err = cell.Publish(&ack{plan.DigestOf(pending.Guard), key.Public(), version})
	ts.Check(err)
}
