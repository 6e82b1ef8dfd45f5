package golden

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
	"golang.org/x/tools/txtar"
)

// These commands are for scripts about the examples.
func init() {
	scriptCommands["example"] = command(example, 1, "NAME [PROGRAM...]")
	scriptCommands["workflowstep"] = command(workflowStep, 3, "STATUS FILE NAME")
}

// example NAME PROGRAMS... is repo, after adding the files of examples/NAME and of testdata/examples.txtar.
// PATH is then that of onlypath, with the stand-ins.
func example(ts *testscript.TestScript, args []string) {
	onlyPath(ts, append(args[1:], "sed", "grep"))
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(filepath.Join("..", "examples", args[0]))))
	archive, err := txtar.ParseFile(filepath.Join("testdata", "examples.txtar"))
	ts.Check(err)
	for _, file := range archive.Files {
		if dir, name := filepath.Split(file.Name); dir == "bin/" {
			ts.Check(os.WriteFile(filepath.Join(ts.Getenv("BIN"), name), file.Data, 0o755))
		} else {
			write(ts, file.Name, string(file.Data))
		}
	}
	seen := filepath.Join(ts.Getenv("HOME"), ".cache", "seen")
	ts.Check(os.MkdirAll(seen, 0o755))
	ts.Setenv("SEEN", seen)
	ts.Setenv("GOCACHE", ts.Getenv("OUTER_GOCACHE"))
	ts.Setenv("CGO_ENABLED", "0")
	ts.Setenv("GIT_ALLOW_PROTOCOL", "file")
	repo(ts, nil)
}

// workflowstep STATUS FILE NAME runs the script of a workflow's step, and requires that exit status.
func workflowStep(ts *testscript.TestScript, args []string) {
	type step struct{ Name, Run string }
	var workflow struct {
		Jobs map[string]struct{ Steps []step }
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(args[1])), &workflow))
	for _, job := range workflow.Jobs {
		if at := slices.IndexFunc(job.Steps, func(s step) bool { return s.Name == args[2] }); at >= 0 {
			exits(ts, []string{args[0], "sh", "-ec", job.Steps[at].Run})
			return
		}
	}
	ts.Fatalf("the workflow has no step %q", args[2])
}
