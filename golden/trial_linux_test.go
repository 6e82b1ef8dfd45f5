package golden

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/tools/txtar"
)

var trialSeed = flag.Uint64("seed", 1, "the seed of TestKills and TestRaces")

// A trial is one loop in a repository and a home of its own. It is judged by what its workers wrote
// down, by git and by the store's files, and never by the runtime's own packages.
type trial struct {
	testing.TB
	dir string
	env []string
}

// template commits a file of testdata to a new repository, for trials to copy.
func template(t testing.TB, name string) string {
	dependOnSources(t)
	tr := trial{TB: t, dir: t.TempDir(), env: []string{"GIT_CONFIG_NOSYSTEM=1"}}
	archive, err := txtar.ParseFile(filepath.Join("testdata", name))
	tr.check(err)
	files, err := txtar.FS(archive)
	tr.check(err)
	tr.check(os.CopyFS(tr.path("repo"), files))
	tr.must("git", "init", "--quiet", "--initial-branch=main", "--template=")
	tr.commit()
	return tr.dir
}

func (tr trial) commit() {
	tr.must("git", "add", "--all")
	tr.must("git", "-c", "user.name=User", "-c", "user.email=user@example.com", "-c", "gc.auto=0", "commit", "--quiet", "--message=Work")
}

func newTrial(t testing.TB, template string, env ...string) trial {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	tr := trial{TB: t, dir: dir, env: env}
	tr.check(err)
	tr.check(os.CopyFS(dir, os.DirFS(template)))
	tr.check(os.MkdirAll(tr.seen(""), 0o755))
	tr.env = append(tr.env, "PATH="+os.Getenv("PATH"), "HOME="+tr.path("home"), "BCLAW_HOME="+tr.path("state"),
		"SEEN="+tr.seen(""), "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	t.Cleanup(func() {
		for _, pid := range tr.processes() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return tr
}

func (tr trial) path(name string) string { return filepath.Join(tr.dir, name) }

// seen names a file that a confined worker may write.
func (tr trial) seen(name string) string { return tr.path("home/.cache/seen/" + name) }

func (tr trial) check(err error) {
	tr.Helper()
	if err != nil {
		tr.Fatal(err)
	}
}

// job is a program that has been started.
type job struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (tr trial) start(program string, args ...string) *job {
	if program == "bclaw" {
		program = filepath.Join(binDir, program)
	}
	ctx, cancel := context.WithTimeout(tr.Context(), hang)
	tr.Cleanup(cancel)
	j := &job{Cmd: exec.CommandContext(ctx, program, args...)}
	j.Dir, j.Env, j.Stdout, j.Stderr = tr.path("repo"), tr.env, &j.stdout, &j.stderr
	tr.check(j.Start())
	return j
}

// wait returns the exit status, which is -1 after a kill.
func (j *job) wait() int {
	_ = j.Wait()
	return j.ProcessState.ExitCode()
}

func (j *job) String() string {
	return fmt.Sprintf("%s: %s\n%s%s", j.Args[1:], j.ProcessState, &j.stderr, &j.stdout)
}

func (tr trial) must(program string, args ...string) string {
	tr.Helper()
	j := tr.start(program, args...)
	if j.wait() != 0 {
		tr.Fatal(j)
	}
	return j.stdout.String()
}

// processes returns those that work in the trial's folders. A dead one has no folder.
func (tr trial) processes() (pids []int) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, tr.dir+"/") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// stored returns the loop's files that match a pattern.
func (tr trial) stored(pattern string) []string {
	names, err := filepath.Glob(tr.path("repo/.git/bclaw/loops/*/" + pattern))
	tr.check(err)
	return names
}

// cellBody is what trials read of a launch, close or late cell.
type cellBody struct {
	Verdict string    `json:"verdict"`
	Result  *struct{} `json:"result"`
	Kept    string    `json:"kept"`
}

// cells returns those of one kind by their generation, which is TURN.EPOCH.
func (tr trial) cells(kind string) map[string]cellBody {
	cells := map[string]cellBody{}
	for _, name := range tr.stored("cells/*." + kind) {
		var cell struct {
			Body cellBody `json:"body"`
		}
		data, err := os.ReadFile(name)
		tr.check(errors.Join(err, json.Unmarshal(data, &cell)))
		cells[strings.TrimSuffix(filepath.Base(name), "."+kind)] = cell.Body
	}
	return cells
}

func (tr trial) settled() []string {
	closes := tr.cells("close")
	maps.DeleteFunc(closes, func(_ string, c cellBody) bool { return c.Verdict != "settled" })
	return slices.Sorted(maps.Keys(closes))
}

// launched returns the generations that workers say they were, in order of starting.
func (tr trial) launched() []string {
	data, err := os.ReadFile(tr.seen("launched"))
	if !errors.Is(err, fs.ErrNotExist) {
		tr.check(err)
	}
	return strings.Fields(string(data))
}

// judge holds a closed loop to the promises. Each worker has added its generation to a file in work/,
// and the loop should have settled that many turns.
func (tr trial) judge(last *job, status string, turns int) {
	var outcome struct {
		Status string `json:"status"`
		Branch string `json:"branch"`
	}
	if json.Unmarshal(last.stdout.Bytes(), &outcome) != nil || outcome.Status != status || strconv.Itoa(last.ProcessState.ExitCode()) != exitOfStatus[status] {
		tr.Fatalf("the loop should be %s: %s", status, last)
	}

	launched, launches, closes, settled := tr.launched(), tr.cells("launch"), tr.cells("close"), tr.settled()
	for i, generation := range launched {
		if slices.Contains(launched[:i], generation) {
			tr.Errorf("%s was launched twice", generation)
		}
		if launches[generation].Verdict != "crossed" || closes[generation].Verdict == "" {
			tr.Errorf("%s ran, and its cells say %q and %q", generation, launches[generation].Verdict, closes[generation].Verdict)
		}
		turn, _, _ := strings.Cut(generation, ".")
		if slices.Contains(settled, generation) && slices.ContainsFunc(launched[i+1:], func(g string) bool { return strings.HasPrefix(g, turn) }) {
			tr.Errorf("%s was settled, and its turn ran again", generation)
		}
	}
	delivered := strings.Fields(tr.must("git", "grep", "-h", "", outcome.Branch, "--", "work"))
	if slices.Sort(delivered); !slices.Equal(delivered, settled) || len(settled) != turns {
		tr.Errorf("the branch holds the work of %q, and %q were settled; want %d, and the same", delivered, settled, turns)
	}
	if told := strings.Count(tr.must("bclaw", "log", "--json"), `"kind":"turn_completed"`); told != turns {
		tr.Errorf("the journal tells of %d completed turns, want %d", told, turns)
	}
	tr.must("bclaw", "audit")
	if changed := tr.must("git", "status", "--porcelain"); changed != "" {
		tr.Errorf("the checkout has changed:\n%s", changed)
	}
	// The git of a killed driver may need a moment to finish. What a worker leaves would outlast the wait.
	if !eventually(func() bool { return len(tr.processes()) == 0 }) {
		tr.Errorf("the processes %d are left", tr.processes())
	}
}

// tally counts how trials went.
type tally map[string]int

func (counts tally) report(t *testing.T, began time.Time) {
	t.Logf("seed %d, %s", *trialSeed, time.Since(began).Round(time.Second))
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[what], what)
	}
}
