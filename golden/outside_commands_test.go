package golden

import (
	"maps"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/testscript"
)

// These commands are for scripts that play an outside worker.
func init() {
	maps.Copy(scriptCommands, map[string]func(*testscript.TestScript, bool, []string){
		"outside": command(func(ts *testscript.TestScript, _ []string) { projectWith(ts, "outside.txtar") }, 0, ""),
		"take":    command(take, 0, "[ARG...]"),
	})
}

// take ARGS... takes the latest loop's next turn. It sets $ID and $DIR, and $RESULT to a file with a result that has only the fence.
func take(ts *testscript.TestScript, args []string) {
	if !eventually(func() bool { return ts.Exec("bclaw", "show") == nil }) {
		ts.Fatalf("no loop was opened")
	}
	ts.Check(ts.Exec("bclaw", append([]string{"turn", "--wait", "--json"}, args...)...))
	var taken struct {
		Loop  string         `json:"loop_id"`
		Dir   string         `json:"directory"`
		Fence jsontext.Value `json:"fence"`
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &taken))
	ts.Setenv("ID", taken.Loop)
	ts.Setenv("DIR", taken.Dir)
	ts.Setenv("RESULT", filepath.Join(ts.Getenv("HOME"), "result.json"))
	write(ts, ts.Getenv("RESULT"), `{"fence":`+string(taken.Fence)+`}`)
}
