package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler"
	"bclaw/compiler/script"
	"bclaw/lang"
	"bclaw/runtime/engine"
)

// Result is what came of one test.
type Result struct {
	*compiler.Test
	// Ran holds the phases that ran, in order.
	Ran    []string
	Ending engine.Ending
	Turns  int
	// Failures is empty if the test passed.
	Failures []Failure
	taken    map[choice]bool
}

// Failure is one way in which a run was not as its test says.
type Failure struct {
	Message string
	Range   lang.Range
}

func (r *Result) failf(at lang.Range, format string, args ...any) {
	r.Failures = append(r.Failures, Failure{fmt.Sprintf(format, args...), at})
}

// Run plays a test's script, and compares what happens with what it expects.
func Run(test *compiler.Test) *Result {
	r := &Result{Test: test, taken: map[choice]bool{}}
	p := newPlayer(test.Target.Plan, nil, func(event engine.Event) {
		if event.Kind == engine.PhaseEntered {
			r.Ran = append(r.Ran, event.Phase)
		}
		r.cover(event)
	})
	p.resumes = test.Resumes.Value
	whole := r.follow(p)
	r.Ending, r.Turns = p.Ending, p.Spend.Turns
	r.compareRoute(whole)
	if !whole {
		return r
	}
	status, reason, _ := strings.Cut(test.Ends.Value, "/")
	if status != string(p.Status) || reason != "" && reason != string(p.Reason) {
		r.failf(test.Ends.Range, "it ends %q, not %q", Ends(p.Ending), test.Ends.Value)
	}
	if p.resumes > 0 {
		r.failf(test.Resumes.Range, "the loop has no pause for %s", terminal.Count(p.resumes, "resume"))
	}
	return r
}

// Ends writes an ending as a test does.
func Ends(e engine.Ending) string {
	return strings.TrimSuffix(string(e.Status)+"/"+string(e.Reason), "/")
}

// follow reports whether the script took the loop all the way to a stop.
func (r *Result) follow(p *player) bool {
	lines := map[script.Part]*compiler.Line{}
	for i, line := range r.Script {
		lines[line.Part] = &r.Script[i]
	}
	// Each slot or command reads a shared line by itself. The line is used as far as any of them gets.
	read, used := map[script.Part]int{}, map[script.Part]int{}
	for c, more := p.next(); more; c, more = p.next() {
		line := lines[c.Part]
		if line == nil {
			line = lines[script.Part{Phase: c.Phase}]
		}
		switch n := read[c.Part]; {
		case line == nil:
			p.play(c, script.Good(c.phase))
		case n == len(line.Outcomes):
			r.failf(line.Range, "the script of %q is too short: it has %s, and the run needs more", line.Part, terminal.Count(n, "outcome"))
			return false
		default:
			read[c.Part], used[line.Part] = n+1, max(used[line.Part], n+1)
			p.play(c, line.Outcomes[n].Value)
		}
	}
	if p.events >= maxEvents && !p.Status.Closed() {
		r.failf(r.Range, "the loop has not stopped after %d events: script a way out, or test a loop that overrides the cycles' caps", maxEvents)
		return false
	}
	for _, line := range r.Script {
		if left := line.Outcomes[used[line.Part]:]; len(left) > 0 {
			r.failf(left[0].Range, "the script of %q has %s left over", line.Part, terminal.Count(len(left), "outcome"))
		}
	}
	return true
}

// compareRoute puts its failure first, since a wrong turn is the cause of any other.
func (r *Result) compareRoute(whole bool) {
	if r.Route == nil {
		return
	}
	want, others := r.Route.Value, r.Failures
	r.Failures = nil
	switch i := r.fork(); {
	case i < len(want) && i < len(r.Ran):
		r.failf(want[i].Range, "phase %d of the route is %q, not %q", i+1, r.Ran[i], want[i].Value)
	case i < len(r.Ran):
		r.failf(r.Route.Range, "the route goes on to %q", r.Ran[i])
	case i < len(want) && whole:
		r.failf(want[i].Range, "the route ends before %q", want[i].Value)
	}
	r.Failures = slices.Concat(r.Failures, others)
}

// expected returns the route that the test states, if any.
func (r *Result) expected() (phases []string) {
	if r.Route != nil {
		for _, phase := range r.Route.Value {
			phases = append(phases, phase.Value)
		}
	}
	return phases
}

// fork counts the phases for which the two routes agree.
func (r *Result) fork() (i int) {
	for want := r.expected(); i < min(len(want), len(r.Ran)) && want[i] == r.Ran[i]; {
		i++
	}
	return i
}
