// Package simulation runs the real store, authority, loops, driver and engine
// on a simulated disk, repository and launcher, and breaks things at every step.
//
//	go test ./runtime/simulation                        a sample of the schedules
//	go test ./runtime/simulation -v -long -timeout 0    over 100,000; -seed N picks others
//	go test ./runtime/simulation -v -replay SCHEDULE    one schedule, with every operation
//
// schedule_test.go says what can happen, and witness_test.go names the checks.
package simulation

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"bclaw/compiler"
	"bclaw/compiler/plan"
)

var (
	long      = flag.Bool("long", false, "strike at every operation, and at every pair of them in the shortest runs")
	firstSeed = flag.Uint64("seed", 1, "where the seeds start")
	replay    = flag.String("replay", "", "run this one schedule, and log every operation")
)

func TestMain(m *testing.M) {
	// Next to nothing stays live, so by default most of the time would go to collecting.
	debug.SetGCPercent(1600)
	// Only one goroutine runs at a time, and handing over is cheaper within a thread.
	runtime.GOMAXPROCS(1)
	if flag.Parse(); *replay != "" {
		_ = flag.Set("test.run", "^TestReplay$")
	}
	os.Exit(m.Run())
}

// scenario is a job for a person: by default, to see some loops through, each continuing the one before.
type scenario struct {
	// loops are in testdata/loops.hcl.
	loops []string
	// exact means that the ending depends on the seed alone, and not on which lane is first or how often a command runs.
	exact bool
	// clash makes every lane write the same file.
	clash bool
	// script, if set, takes the place of the default, and returns the loops that it closed.
	script func(*world) []string

	plans []*plan.Plan
}

const maxLanes = 3

var scenarios = sync.OnceValue(func() map[string]*scenario {
	all := map[string]*scenario{
		"lanes":       {exact: true},
		"clash":       {loops: []string{"lanes"}, clash: true},
		"first":       {},
		"polish":      {exact: true},
		"signoff":     {},
		"deploy":      {exact: true},
		"deploy-pair": {},
		"continue":    {loops: []string{"implementation", "review"}, exact: true},
		"rollout":     {loops: []string{"implementation"}, exact: true, script: rollOut},
		"pass-over":   {loops: []string{"implementation"}, exact: true, script: passOver},
		"restore":     {loops: []string{"implementation"}, exact: true, script: restore},
	}
	// A new built-in protocol fails here until it has a loop of its name.
	builtIn, err := fs.Glob(os.DirFS("../../protocols"), "*.hcl")
	if len(builtIn) == 0 {
		panic(fmt.Sprint("found no built-in protocols: ", err))
	}
	for _, file := range builtIn {
		all[strings.TrimSuffix(file, ".hcl")] = &scenario{exact: true}
	}
	for name, sc := range all {
		if sc.loops == nil {
			sc.loops = []string{name}
		}
		for _, loop := range sc.loops {
			compiled, faults := compiler.Compile("testdata/loops.hcl", compiler.Options{Loop: loop})
			if compiled == nil {
				panic(fmt.Sprintf("%s: %+v", loop, faults))
			}
			sc.plans = append(sc.plans, compiled.Plan)
		}
	}
	return all
})

// outcome is what is kept of a schedule that broke nothing.
type outcome struct {
	ending string
	trace  []op
	struck []int
	signed bool
	phases []string
}

// play runs a schedule. calm is the ending of its seed without strikes, or empty.
func play(t *testing.T, s schedule, calm string, log func(string, ...any)) outcome {
	t.Helper()
	w := newWorld(s, scenarios()[s.scenario])
	w.log = log
	var ids []string
	if w.script != nil {
		ids = w.script(w)
	} else {
		after := ""
		for _, frozen := range w.plans {
			after = w.finish(laptop, frozen, after)
			ids = append(ids, after)
		}
	}
	out := outcome{trace: w.trace, struck: w.struck, signed: w.realSeals()}
	if w.broken == nil {
		out.ending, out.phases = w.verify(ids)
	}
	if calm != "" && w.exact && !s.has(cancel, decide) {
		w.require(out.ending == calm, i17, "it ends\n%sand without strikes\n%s", out.ending, calm)
	}
	if w.broken != nil {
		t.Fatalf("%v\nreplay it with: go test ./runtime/simulation -v -replay %s", w.broken, s)
	}
	return out
}

func mustParse(t *testing.T, text string) schedule {
	t.Helper()
	s, err := parseSchedule(text)
	if err != nil || scenarios()[s.scenario] == nil {
		t.Fatalf("%s is no schedule of a known scenario: %v", text, err)
	}
	return s
}

func (s schedule) calm(t *testing.T) string {
	t.Helper()
	s.strikes = nil
	return play(t, s, "", nil).ending
}

func TestReplay(t *testing.T) {
	if *replay == "" {
		t.Skip("name a schedule with -replay")
	}
	s := mustParse(t, *replay)
	synctest.Test(t, func(t *testing.T) { t.Log(play(t, s, s.calm(t), t.Logf).ending) })
}

func TestAScheduleRunsTheSameEveryTime(t *testing.T) {
	for _, text := range []string{
		"clash/3/takeover@spawn:2/power@change:25/pause@reap:1/kill@any:40",
		"deploy-pair/8/resume@prepare:1/forget@sync.journal:1/cancel@spawn:2",
		"rollout/1/power@link.ack:2",
	} {
		s := mustParse(t, text)
		synctest.Test(t, func(t *testing.T) {
			first := play(t, s, "", nil)
			for range 10 {
				if again := play(t, s, "", nil); s.String() != text || !slices.Equal(again.trace, first.trace) || again.ending != first.ending {
					t.Fatalf("%s ran in two ways", text)
				}
			}
		})
	}
}
