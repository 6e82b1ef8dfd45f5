package golden

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["taskset"] = command(taskSet, 1, "'ID [VERIFY WORDS...]'...")
	scriptCommands["observed"] = command(observedIn, 1, "DIR [PASS]")
}

// scriptedAdapter runs behave.sh in the task's folder, and then prints $result.
const scriptedAdapter = `#!/bin/sh
read -r request
field() { rest=${request#*\"$1\":}; rest=${rest#\"}; echo "${rest%%[\",]*}"; }
task=$(field task_id) pass=$(field pass) arm=$(field arm) top=$PWD
digest='"observed_capability_digest":"'$(field expected_capability_digest)'"'
done='"schema_version":1,"status":"completed"'
result="{$done,$digest}"
cd "$(field workspace_path)" || exit
. "$WORK/behave.sh"
printf %s "$result"
`

// taskset 'ID [VERIFY WORDS...]'... commits tasks.json, on the source at HEAD, and a scripted adapter.json.
// Verify is "test -f done" unless given. Prepare is $PREPARE or "true", and the time limit $LIMIT or a minute.
// It also sets $OUT to a place for output, and $SEEN to a folder for programs to write in.
func taskSet(ts *testscript.TestScript, specs []string) {
	argv := func(line string) string {
		words := strings.Fields(line)
		args, err := json.Marshal(words[1:])
		ts.Check(err)
		return fmt.Sprintf(`{"program": %q, "args": %s}`, words[0], args)
	}
	var tasks []string
	for _, spec := range specs {
		id, verify, _ := strings.Cut(spec, " ")
		tasks = append(tasks, fmt.Sprintf(`{"id": %q, "input": "Do %[1]s", "workspace": {"path": "."},
 "prepare": %s, "verify": %s,
 "limits": {"elapsed_ms": %s, "stdout_bytes": 4096}}`,
			id, argv(cmp.Or(ts.Getenv("PREPARE"), "true")), argv(cmp.Or(verify, "test -f done")), cmp.Or(ts.Getenv("LIMIT"), "60000")))
	}
	write(ts, ts.MkAbs("tasks.json"), fmt.Sprintf(`{"schema_version": 1, "id": "set",
"source": {"kind": "git", "repository": ".", "revision": %q},
"tasks": [
%s]}
`, strings.TrimSpace(git(ts, "rev-parse", "HEAD")), strings.Join(tasks, ",\n")))
	write(ts, ts.MkAbs("adapter.json"), `{"schema_version": 1, "id": "scripted", "command": {"program": "./adapter.sh", "args": []},
"turn_semantics": {"id": "step", "description": "One run of a script"}}
`)
	ts.Check(os.WriteFile(ts.MkAbs("adapter.sh"), []byte(scriptedAdapter), 0o755))
	commit(ts, nil)
	seen := filepath.Join(ts.Getenv("HOME"), "seen")
	ts.Check(os.MkdirAll(seen, 0o755))
	ts.Setenv("SEEN", seen)
	ts.Setenv("OUT", filepath.Join(ts.Getenv("HOME"), "out"))
}

// observed DIR [PASS] prints a line for each observation in the one report below DIR, and puts its path into $REPORT.
func observedIn(ts *testscript.TestScript, args []string) {
	files, _ := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "*", "report.json"))
	if len(files) != 1 {
		ts.Fatalf("want one report, and found %q", files)
	}
	ts.Setenv("REPORT", files[0])
	var report struct {
		Status       string
		Observations []struct {
			ID       string `json:"observation_id"`
			Pass     string
			Terminal string `json:"terminal_state"`
			Verdict  string `json:"pass_state"`
			Verifier struct{ State, Reason string }
			Missing  []string `json:"missing_reasons"`
		}
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(files[0])), &report))
	fmt.Fprintln(ts.Stdout(), report.Status)
	for _, o := range report.Observations {
		if len(args) == 1 || o.Pass == args[1] {
			fmt.Fprintf(ts.Stdout(), "%s %s/%s verifier=%s:%s %v\n", o.ID, o.Terminal, o.Verdict, o.Verifier.State, o.Verifier.Reason, o.Missing)
		}
	}
}
