package golden

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bclaw/runtime/store"
)

// These time whole processes beside a peer or a floor, in turn, and report medians and their ratio:
//
//	go test ./golden -run '^$' -bench Speed -benchtime 15x

func newBench(b *testing.B, peers ...string) trial {
	for _, peer := range peers {
		if _, err := exec.LookPath(peer); err != nil {
			b.Skip("needs " + peer)
		}
	}
	return newTrial(b, template(b, "speed.txtar"))
}

func (tr trial) put(name, text string) {
	tr.check(os.WriteFile(tr.path("repo/"+name), []byte(text), 0o600))
}

// timed is a command, and the exit status that it must have.
type timed struct {
	argv   []string
	status int
}

func succeeds(argv ...string) timed { return timed{argv: argv} }

// medians runs the commands in turn, and returns each one's median in milliseconds.
func (tr trial) medians(b *testing.B, commands ...timed) []float64 {
	times := make([][]float64, len(commands))
	for b.Loop() {
		for i, c := range commands {
			began := time.Now()
			if j := tr.start(c.argv[0], c.argv[1:]...); j.wait() != c.status {
				b.Fatal(j)
			}
			times[i] = append(times[i], time.Since(began).Seconds()*1000)
		}
	}
	middle := make([]float64, len(times))
	for i, seen := range times {
		slices.Sort(seen)
		middle[i] = seen[len(seen)/2]
	}
	return middle
}

func compare(b *testing.B, ours, theirs float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, "ms")
	b.ReportMetric(theirs, "peer-ms")
	b.ReportMetric(ours/theirs, "ratio")
}

func (tr trial) versus(b *testing.B, ours, theirs timed) {
	ms := tr.medians(b, ours, theirs)
	compare(b, ms[0], ms[1])
}

func BenchmarkSpeedCheck(b *testing.B) {
	for _, files := range []int{1, 1000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			tr := newBench(b, "actionlint")
			copies := func(kind string, argv ...string) timed {
				sample, err := os.ReadFile(tr.path("repo/sample" + kind))
				tr.check(err)
				for n := range files {
					argv = append(argv, fmt.Sprint("copy", n, kind))
					tr.put(argv[len(argv)-1], strings.ReplaceAll(string(sample), "NAME", fmt.Sprint("copy", n)))
				}
				return succeeds(argv...)
			}
			tr.versus(b, copies(".hcl", "bclaw", "check"), copies(".yml", "actionlint", "-shellcheck=", "-pyflakes="))
		})
	}
}

func turns(n int, writes bool) timed {
	return succeeds("bclaw", "run", "turns.hcl", "--var", fmt.Sprint("turns=", n), "--var", fmt.Sprint("writes=", writes))
}

func BenchmarkSpeedTurns(b *testing.B) {
	tr := newBench(b, "task")
	tr.put("Taskfile.yml", "version: 3\ntasks:\n  default:\n"+strings.Repeat("    - /bin/true\n", 100))
	tr.versus(b, turns(100, false), succeeds("task", "--silent"))
	b.ReportMetric(floorOfTurns(tr), "floor-ms")
}

// floorOfTurns times what no 100 durable turns can do without: for each, a synced append, two cells and a bare spawn.
func floorOfTurns(tr trial) (ms float64) {
	dir, record := store.Root(store.Disk(tr.path("repo/.git/bclaw"))).Sub("floor"), make([]byte, 700)
	tr.check(dir.Make())
	journal, err := os.Create(dir.Path("journal"))
	tr.check(err)
	began := time.Now()
	for n := range 100 {
		_, appendErr := journal.Write(record)
		syncErr := journal.Sync()
		_, launchErr := dir.Publish(fmt.Sprint("launch", n), record)
		runErr := exec.Command("/bin/true").Run()
		_, closeErr := dir.Publish(fmt.Sprint("close", n), record)
		tr.check(errors.Join(appendErr, syncErr, launchErr, runErr, closeErr))
	}
	tr.check(journal.Close())
	return time.Since(began).Seconds() * 1000
}

// largeBench has Go's own sources in its repository.
func largeBench(b *testing.B) trial {
	tr := newBench(b)
	root, err := exec.Command("go", "env", "GOROOT").Output()
	tr.check(err)
	tr.check(os.CopyFS(tr.path("repo/src"), os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))))
	tr.commit()
	return tr
}

func BenchmarkSpeedWritingTurn(b *testing.B) {
	const more = 60
	ms := largeBench(b).medians(b, turns(1, true), turns(1+more, true), succeeds("sh", "-c", "echo >> notes.txt; git add -A; git write-tree"))
	compare(b, (ms[1]-ms[0])/more, ms[2])
}

func BenchmarkSpeedSecondLoop(b *testing.B) {
	tr := largeBench(b)
	tr.must("bclaw", turns(1, true).argv[1:]...)
	ms := tr.medians(b, turns(1, true), succeeds("git", "worktree", "add", "--detach", "../peer"), succeeds("git", "worktree", "remove", "../peer"))
	compare(b, ms[0], ms[1])
}

var version = succeeds("bclaw", "--version")

// BenchmarkSpeedList copies one closed loop's summary, which is all that list reads of it.
func BenchmarkSpeedList(b *testing.B) {
	tr := newBench(b)
	tr.must("bclaw", turns(1, false).argv[1:]...)
	first := tr.stored("")[0]
	head, err := os.ReadFile(filepath.Join(first, "head.json"))
	tr.check(err)
	for n := range 9999 {
		dir := fmt.Sprint(first, n)
		tr.check(os.Mkdir(dir, 0o700))
		tr.check(os.WriteFile(filepath.Join(dir, "head.json"), head, 0o600))
	}
	tr.versus(b, succeeds("bclaw", "list"), version)
}

func BenchmarkSpeedLongLoop(b *testing.B) {
	for command, status := range map[string]int{"show": 0, "resume": 4} {
		b.Run(command, func(b *testing.B) {
			tr := newBench(b)
			if j := tr.start("bclaw", "run", "long.hcl"); j.wait() != 4 || strings.Count(tr.must("bclaw", "log", "--json"), "\n") < 10_000 {
				b.Fatal(j)
			}
			tr.versus(b, timed{[]string{"bclaw", command}, status}, version)
		})
	}
}

// BenchmarkSpeedCrowd runs 50 loops at once. The kernel's figure for a process's peak starts from its parent's, so /proc is read.
func BenchmarkSpeedCrowd(b *testing.B) {
	tr, peak := newBench(b), 0
	for b.Loop() {
		var jobs []*job
		for range 50 {
			jobs = append(jobs, tr.start("bclaw", turns(5, true).argv[1:]...))
		}
		for alive := true; alive; time.Sleep(10 * time.Millisecond) {
			alive = false
			for _, j := range jobs {
				status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", j.Process.Pid))
				_, figure, running := strings.Cut(string(status), "VmHWM:")
				var kB int
				_, _ = fmt.Sscan(figure, &kB)
				alive, peak = alive || running, max(peak, kB)
			}
		}
		for _, j := range jobs {
			if j.wait() != 0 {
				b.Fatal(j)
			}
		}
	}
	b.ReportMetric(float64(peak)/1024, "peak-MB")
}
