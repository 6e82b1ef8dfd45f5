package golden

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var races = flag.Int("races", 10, "how many races TestRaces runs")

// TestRaces lets a worker finish just as a person takes its turn over. After each race the
// loser gets more of a lead, so the races gather where they are closest, on any machine.
func TestRaces(t *testing.T) {
	t.Parallel()
	from, counts, began := template(t, "races.txtar"), tally{}, time.Now()
	const byTakeover, bySettlement, leastStep = "won by the takeover", "won by the settlement", time.Millisecond
	var lead time.Duration // the worker's
	step, previous := 4*leastStep, false
	for n := 0; (n < *races || counts[byTakeover] == 0 || counts[bySettlement] == 0) && !t.Failed(); n++ {
		if lead.Abs() > hang/4 {
			t.Fatalf("one side wins whatever the lead: %v", counts)
		}
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			jitter := time.Duration(rand.New(rand.NewPCG(*trialSeed, uint64(n))).NormFloat64() * float64(leastStep))
			taken, how := newTrial(t, from).race(lead + jitter)
			if taken == previous {
				step += step / 2
			} else {
				step = max(leastStep, step/4)
			}
			winner := bySettlement
			if previous = taken; taken {
				winner, lead = byTakeover, lead+step
			} else {
				lead -= step
			}
			counts[winner]++
			counts[winner+", "+how]++
		})
	}
	counts.report(t, began)
}

// race reports whether the takeover won, and how close that was.
func (tr trial) race(lead time.Duration) (taken bool, how string) {
	// The first generation waits for a line from this pipe.
	tr.check(syscall.Mkfifo(tr.seen("go"), 0o600))
	pipe, err := os.OpenFile(tr.seen("go"), os.O_RDWR, 0)
	tr.check(err)
	defer func() { tr.check(pipe.Close()) }()
	driver := tr.start("bclaw", "run", "plan.hcl", "--json")
	if !eventually(func() bool { return len(tr.launched()) > 0 }) {
		driver.wait()
		tr.Fatalf("no worker started: %s", driver)
	}
	first, id := tr.launched()[0], strings.TrimPrefix(tr.stored("")[0], tr.path("repo/.git/bclaw/loops")+"/")
	release := time.AfterFunc(-lead, func() { _, _ = pipe.WriteString("\n") })
	defer release.Stop()
	time.Sleep(lead)
	takeover := tr.start("bclaw", "takeover", id, "--expected-epoch=0", "--cause=a race", "--liveness-evidence=none")
	taken = takeover.wait() == 0
	driver.wait()
	tr.judge(driver, "completed", 1)

	want, verdict := []string{first}, "settled"
	if taken {
		want, verdict = append(want, strings.TrimSuffix(first, "0")+"1"), "takeover"
	}
	late, isLate := tr.cells("late")[first]
	if closed := tr.cells("close")[first]; closed.Verdict != verdict || !slices.Equal(tr.launched(), want) || isLate != taken {
		tr.Fatalf("%q ran, the first was closed as %s, and its late cell is %v: %s%s", tr.launched(), closed.Verdict, late, takeover, driver)
	}
	switch refusal := takeover.stderr.String(); {
	case taken && tr.must("git", "grep", "-h", "", late.Kept, "--", "work") != first+"\n":
		tr.Fatalf("%s does not hold the fenced worker's changes", late.Kept)
	case taken && late.Result != nil:
		how = "against a finished result"
	case taken:
		how = "before the worker had finished"
	case strings.Contains(refusal, "too late"):
		how = "at the close cell"
	case strings.Contains(refusal, "no turn to take over"):
		how = "before the takeover had read the journal"
	default:
		tr.Fatal(takeover)
	}
	return taken, how
}
