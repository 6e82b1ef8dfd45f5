package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
)

// mark is how a step went when the loop last came to it.
type mark int

const (
	ahead mark = iota
	current
	done
	// failed is a step that ended with a command not green, an objection, or its iterations used up.
	failed
	skipped
)

// progress follows a loop's events. Only observe reads the loop, which the driver changes at any other time.
type progress struct {
	loop    *loops.Loop
	plan    *plan.Plan
	parents map[*plan.Step]*plan.Step
	// went holds the steps that failed or were skipped, and shut why each cycle last went round again.
	went map[string]mark
	shut map[string]string
	// launches holds the latest of each slot.
	launches map[string]launch

	step   *plan.Step
	rounds []engine.Round
	latest standing
}

// standing is all that one frame shows.
type standing struct {
	engine.Ending
	spend  engine.Spend
	budget plan.Budget
	// launched counts the turns that run, which spend does not have yet.
	launched int
	// at is when spend was read.
	at time.Time
	// levels leads from the protocol in to the current step.
	levels  []level
	workers []worker
	gates   []gate
}

// level is a protocol, cycle, each or use that the loop is in, with its steps around the current one.
type level struct {
	name, round, item string
	steps             []step
	// current is an index of steps, and before and after count those that it leaves out.
	current, before, after int
}

type step struct {
	name string
	mark mark
}

// gate is a condition that the loop waits for.
type gate struct {
	step, text string
	shut       bool
}

func newProgress(l *loops.Loop, now time.Time) *progress {
	p := &progress{
		loop: l, plan: l.Plan, parents: map[*plan.Step]*plan.Step{},
		went: map[string]mark{}, shut: map[string]string{}, launches: map[string]launch{},
	}
	for parent := range l.Plan.Protocol.Walk() {
		for _, child := range parent.Children() {
			p.parents[child] = parent
		}
	}
	for _, e := range l.Events {
		p.fold(e, now)
	}
	p.read(now)
	return p
}

func (p *progress) observe(e engine.Event, now time.Time) {
	p.fold(e, now)
	p.read(now)
}

func (p *progress) fold(e engine.Event, now time.Time) {
	name := e.About()
	switch e.Kind {
	case engine.PhaseEntered, engine.StepEntered, engine.IterationStarted, engine.StepCompleted:
		delete(p.went, name)
		delete(p.shut, name)
	case engine.StepSkipped:
		p.went[name] = skipped
	case engine.MaxIterationsReached, engine.CycleStalled:
		p.went[name] = failed
	case engine.TurnDispatched:
		p.launches[e.Turn.Slot] = launch{began: now}
	case engine.TurnCompleted:
		if at := slices.IndexFunc(e.Evidence, func(item *evidence.Item) bool { return item.Type == plan.TypeVerdict }); at >= 0 {
			p.launches[e.Turn.Slot] = launch{verdict: e.Evidence[at].Outcome}
		}
	default:
	}
	objections := []evidence.Outcome{evidence.Red, evidence.Refused, evidence.Broken, evidence.ChangesRequested, evidence.Rejected}
	if slices.ContainsFunc(e.Evidence, func(item *evidence.Item) bool { return slices.Contains(objections, item.Outcome) }) {
		p.went[name] = failed
	} else if e.Kind == engine.PhaseAdvanceBlocked {
		// The phase will run again, and only that run counts.
		delete(p.went, name)
	}
	for _, d := range e.Gates {
		if terminal.KeptGoing(e, d) {
			p.shut[d.Step] = terminal.Unmet(d)
		}
	}
}

// read copies what frames need of the loop's state.
func (p *progress) read(now time.Time) {
	l := p.loop
	p.step, p.rounds = l.Current(), l.Rounds()
	p.latest = standing{Ending: l.Ending, spend: l.Spend, budget: l.Plan.Budget, at: now, workers: workers(l, p.launches, now)}
	p.latest.launched = len(l.Visit.At(engine.Dispatched))
	if shut := l.Visit.Shut; shut != nil {
		p.latest.gates = []gate{{p.step.Name, terminal.Unmet(*shut), true}}
	}
}

// standing shares nothing that progress will change.
func (p *progress) standing() standing {
	s := p.latest
	s.workers, s.gates = slices.Clone(s.workers), slices.Clone(s.gates)
	for _, round := range slices.Backward(p.rounds) {
		if unmet, was := p.shut[round.Step.Name]; was {
			s.gates = append(s.gates, gate{round.Step.Name, unmet, true})
		} else if cycle := round.Step.Cycle; cycle != nil {
			s.gates = append(s.gates, gate{round.Step.Name, "ends when " + cycle.ExitWhen.String(), false})
		}
	}
	for at := p.step; at != nil; at = p.parents[at] {
		s.levels = append(s.levels, p.level(at))
	}
	slices.Reverse(s.levels)
	return s
}

// level returns the one that holds a step. Before its first step, a loop is at one that is not in the protocol.
func (p *progress) level(at *plan.Step) level {
	v, siblings, parent := level{name: p.plan.Protocol.Name}, p.plan.Protocol.Steps, p.parents[at]
	if parent != nil {
		v.name, siblings = p.shortName(parent), parent.Children()
	}
	for _, round := range p.rounds {
		if round.Step == parent && parent.Cycle != nil {
			v.round = fmt.Sprintf("%d/%d", round.Iteration, parent.Cycle.MaxIterations)
		} else if round.Step == parent {
			v.round, v.item = fmt.Sprintf("%d/%d", round.Iteration, len(parent.Each.Items)), parent.Each.Items[round.Iteration-1]
		}
	}
	// No row has room for more on either side.
	const reach = 40
	index := slices.Index(siblings, at)
	from, to := max(0, index-reach), min(len(siblings), index+reach)
	v.current, v.before, v.after = max(0, index-from), from, len(siblings)-to
	for i, sibling := range siblings[from:to] {
		s := step{name: p.shortName(sibling)}
		if from+i < index {
			s.mark = cmp.Or(p.went[sibling.Name], done)
		} else if from+i == index {
			s.mark = current
		}
		v.steps = append(v.steps, s)
	}
	return v
}

// shortName leaves out the prefix that a use gives its steps, since the use has a row above.
func (p *progress) shortName(s *plan.Step) string {
	for around := p.parents[s]; around != nil; around = p.parents[around] {
		if around.Use != nil {
			return strings.TrimPrefix(s.Name, around.Name+".")
		}
	}
	return s.Name
}
