package golden

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"
)

// scriptCommands are added to those of testscript. Each is described at its function.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"commit":   command(commit, 0, ""),
	"delivers": command(delivers, 0, "[PATH=TEXT...]"),
	"ends":     command(ends, 2, "STATUS[/REASON] run|resume [ARG...]"),
	"exits":    command(exits, 2, "STATUS PROGRAM [ARG...]"),
	"loopid":   command(loopID, 0, "[VARIABLE]"),
	"project":  command(project, 0, ""),
	"replace":  command(replace, 3, "GLOB OLD NEW"),
	"repo":     command(repo, 0, ""),
	"scrub":    command(scrub, 0, "[FILE]"),
}

func command(run func(*testscript.TestScript, []string), minArgs int, usage string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < minArgs || usage == "" && len(args) > 0 {
			ts.Fatalf("this command cannot be negated, and its arguments are: %s", usage)
		}
		run(ts, args)
	}
}

// exits STATUS PROGRAM ARGS... runs a program and requires that exit status.
func exits(ts *testscript.TestScript, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func git(ts *testscript.TestScript, args ...string) string {
	ts.Check(ts.Exec("git", args...))
	return ts.ReadFile("stdout")
}

// repo makes the current folder a repository, and commits to main all but the script's want folder.
func repo(ts *testscript.TestScript, _ []string) {
	git(ts, "init", "--quiet", "--initial-branch=main", "--template=")
	write(ts, ".git/info/exclude", "/.tmp/\n/want/\n")
	commit(ts, nil)
}

// commit commits every change. Its identity is not kept, so bclaw always runs without one.
func commit(ts *testscript.TestScript, _ []string) {
	git(ts, "add", "--all")
	git(ts, "-c", "user.name=User", "-c", "user.email=user@example.com", "commit", "--quiet", "--allow-empty", "--message=Work")
}

// project is repo, after adding those files of testdata/project.txtar that the script does not have.
func project(ts *testscript.TestScript, _ []string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "project.txtar"))
	ts.Check(err)
	for _, file := range archive.Files {
		if _, err := os.Lstat(ts.MkAbs(file.Name)); errors.Is(err, fs.ErrNotExist) {
			write(ts, file.Name, string(file.Data))
		}
	}
	// A confined agent may write to the cache folder.
	ts.Setenv("SEEN", filepath.Join(ts.Getenv("HOME"), ".cache", "seen"))
	ts.Check(os.MkdirAll(ts.Getenv("SEEN"), 0o755))
	repo(ts, nil)
}

// write replaces a file, even one that is read-only.
func write(ts *testscript.TestScript, name, text string) {
	name = ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(name), 0o755))
	ts.Check(os.RemoveAll(name))
	ts.Check(os.WriteFile(name, []byte(text), 0o644))
}

// replace GLOB OLD NEW changes the first OLD in the first file that matches and holds one.
// That file's own name goes into $FILE.
func replace(ts *testscript.TestScript, args []string) {
	names, err := filepath.Glob(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, name := range names {
		if before, after, found := strings.Cut(ts.ReadFile(name), args[1]); found {
			write(ts, name, before+args[2]+after)
			ts.Setenv("FILE", filepath.Base(name))
			return
		}
	}
	ts.Fatalf("no file that matches %s holds %q", args[0], args[1])
}

// loopIDs returns the loops of every repository in the work folder, oldest first.
func loopIDs(ts *testscript.TestScript) (ids []string) {
	ts.Check(filepath.WalkDir(ts.Getenv("WORK"), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(filepath.ToSlash(filepath.Dir(name)), "/bclaw/loops") && entry.IsDir() {
			ids = append(ids, entry.Name())
			return filepath.SkipDir
		}
		return err
	}))
	slices.Sort(ids)
	return slices.Compact(ids)
}

// loopid puts the newest loop's id into $ID, or into the variable named. It leaves stdout and stderr alone.
func loopID(ts *testscript.TestScript, args []string) {
	ids := loopIDs(ts)
	if len(ids) == 0 {
		ts.Fatalf("there is no loop")
	}
	ts.Setenv(append(args, "ID")[0], ids[len(ids)-1])
}

var (
	exitOfStatus = map[string]string{"completed": "0", "blocked": "3", "paused": "4", "cancelled": "5"}
	wholeDigest  = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

// ends STATUS[/REASON] ARGS... runs bclaw ARGS --json, and requires what every ending owes: its
// exit status, its outcome, advice on what to type next, and a record that passes an audit.
// It sets $ID. What it leaves is scrubbed: the outcome in stdout, and the progress up to the advice in stderr.
func ends(ts *testscript.TestScript, args []string) {
	status, reason, _ := strings.Cut(args[0], "/")
	exits(ts, slices.Concat([]string{exitOfStatus[status], "bclaw"}, args[1:], []string{"--json"}))
	stdout := ts.ReadFile("stdout")
	progress, _, advised := strings.Cut(ts.ReadFile("stderr"), "\nNext:\n")
	var outcome struct {
		ID     string `json:"loop_id"`
		Status string `json:"status"`
		Reason string `json:"reason"`
		Detail string `json:"detail"`
		Branch string `json:"branch"`
		Digest string `json:"plan_digest"`
		Turns  *int   `json:"turns"`
	}
	ts.Check(json.Unmarshal([]byte(stdout), &outcome, json.RejectUnknownMembers(true)))
	switch {
	case outcome.Status != status || outcome.Reason != reason:
		ts.Fatalf("the loop is %s/%s, want %s", outcome.Status, outcome.Reason, args[0])
	case outcome.Branch != "bclaw/"+outcome.ID || !wholeDigest.MatchString(outcome.Digest) || outcome.Turns == nil:
		ts.Fatalf("the outcome lacks its branch, its digest or its turns")
	case !advised || reason != "" && outcome.Detail == "":
		ts.Fatalf("the ending does not say why, or what to type next")
	}
	ts.Setenv("ID", outcome.ID)
	ts.Check(ts.Exec("bclaw", "audit", outcome.ID))
	leaveScrubbed(ts, stdout, progress)
}

// delivers PATH=TEXT... requires that the branch of $ID differs from HEAD in just those files,
// and that they hold those lines, here joined by commas.
func delivers(ts *testscript.TestScript, want []string) {
	branch := "bclaw/" + ts.Getenv("ID")
	var got []string
	for name := range strings.Lines(git(ts, "-c", "core.quotePath=false", "diff", "--name-only", "--no-renames", "HEAD", branch, "--")) {
		name = strings.TrimSuffix(name, "\n")
		text := strings.TrimSuffix(git(ts, "show", branch+":"+name), "\n")
		got = append(got, fmt.Sprintf("%s=%s", name, strings.ReplaceAll(text, "\n", ",")))
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		ts.Fatalf("the branch delivers %q, want %q", got, want)
	}
}
