package golden

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

var kills = flag.Int("kills", 6, "how many loops TestKills kills")

// TestKills kills drivers at random instants, as they run and as they resume. The seed fixes
// the plans and the instants as shares of a run's length; the scheduler decides the rest.
func TestKills(t *testing.T) {
	t.Parallel()
	from, counts, began := template(t, "kills.txtar"), tally{}, time.Now()
	// The length of an unharmed run is measured again and again, as the machine's load changes.
	var length time.Duration
	for n := 0; counts["loops killed"] < *kills && !t.Failed(); n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			random := rand.New(rand.NewPCG(*trialSeed, uint64(n)))
			// Two iterations make two lines in each lane's file, so tests that need three never pass.
			status, need := "completed", "NEED=2"
			if random.IntN(4) == 0 {
				status, need = "blocked", "NEED=3"
			}
			tr := newTrial(t, from, need)
			var delays []time.Duration
			for n%20 > 0 && (delays == nil || len(delays) < 4 && random.IntN(3) > 0) {
				delays = append(delays, time.Duration(random.Float64()*float64(length))/time.Duration(len(delays)+1))
			}
			started := time.Now()
			last, killed := tr.driveThroughKills(delays, counts)
			if killed {
				counts["loops killed"]++
				counts["loops killed that ended "+status]++
			} else {
				length = time.Since(started)
			}
			tr.judge(last, status, 4)
			for _, closed := range tr.cells("close") {
				counts["generations closed as "+closed.Verdict]++
			}
			tr.collect()
		})
		if length == 0 {
			t.Fatal("the first trial measures a run, and cannot be left out")
		}
	}
	counts.report(t, began)
}

// driveThroughKills kills a driver after each delay, and returns the one that lived to end the loop.
func (tr trial) driveThroughKills(delays []time.Duration, counts tally) (last *job, killed bool) {
	var settled []string
	var story []*job
	tr.Cleanup(func() {
		if tr.Failed() {
			tr.Log("the drivers that were killed: ", story)
		}
	})
	run := []string{"run", "plan.hcl", "--json"}
	for args := run; ; {
		last = tr.start("bclaw", args...)
		if process := last.Process; len(delays) > 0 {
			time.AfterFunc(delays[0], func() { _ = process.Kill() })
		}
		status, now := last.wait(), tr.settled()
		if slices.ContainsFunc(settled, func(g string) bool { return !slices.Contains(now, g) }) {
			tr.Fatalf("%q were settled, and now %q are", settled, now)
		}
		switch settled = now; {
		case status == -1 && len(delays) > 0:
			story = append(story, last)
			counts[fmt.Sprintf("kills of %s, with %d turns settled", args[0], len(settled))]++
			counts["kills"]++
			if slices.ContainsFunc(tr.processes(), isDaemon) {
				counts["kills that left a daemon"]++
			}
			args, delays, killed = []string{"resume", "--json"}, delays[1:], true
		case args[0] == "resume" && strings.Contains(last.stderr.String(), "no loops yet") && len(tr.launched()) == 0:
			counts["kills before the loop was opened"]++
			args = run
		default:
			return last, killed
		}
	}
}

func isDaemon(pid int) bool {
	argv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(argv) == "sleep\x00600\x00"
}

// collect requires that gc clears what a kill after the loop's last event has left.
func (tr trial) collect() {
	left := func() []os.DirEntry {
		entries, err := os.ReadDir(tr.path("state/work"))
		tr.check(err)
		return entries
	}
	if len(left()) > 0 {
		if said := tr.must("bclaw", "gc"); len(left()) > 0 {
			tr.Errorf("gc left %s, and said: %s", left(), said)
		}
	}
}
