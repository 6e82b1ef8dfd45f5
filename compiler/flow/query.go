package flow

import (
	"slices"

	"bclaw/compiler/plan"
)

// Unverified returns the shortest run that completes with a changed tree for which nothing vouches.
func (a *Analysis) Unverified() (run Run, found bool) {
	strides, found := a.completes(a.unproven)
	return a.tell(strides), found
}

// Stale returns the shortest run that completes after commands passed on an older tree, and those commands.
func (a *Analysis) Stale() (run Run, commands []string) {
	strides, found := a.completes(a.stale)
	if !found {
		return nil, nil
	}
	end := a.filter(a.reach[a.at], a.stale)
	if len(strides) > 0 {
		end = strides[len(strides)-1].state
	}
	return a.tell(strides), slices.DeleteFunc(slices.Clone(a.judged), func(c string) bool { return a.filter(end, a.staleFor(c)) == none })
}

func (a *Analysis) completes(g guard) (strides []stride, found bool) {
	if a.filter(a.reach[a.at], g) == none {
		return nil, false
	}
	return a.path(goal{at: a.at, states: g}), true
}

func (a *Analysis) regular(s set) set { return a.filter(s, a.lacks(irregular)) }

// Checks returns every condition in its place.
func (a *Analysis) Checks() []*Check { return a.checks }

// can returns the last point at which a regular run tests the condition while g holds.
func (a *Analysis) can(c *Check, g guard) (at point, found bool) {
	for _, p := range slices.Backward(c.points) {
		if a.filter(a.regular(a.reach[p]), g) != none {
			return p, true
		}
	}
	return 0, false
}

// CanHold reports whether a part of a condition holds in some regular run where the condition is tested.
func (a *Analysis) CanHold(c *Check, part *plan.Condition) bool {
	g := c.guard
	if part != c.Condition {
		g = a.formula(c, part)
	}
	_, found := a.can(c, g)
	return found
}

// CanEndWith reports whether a regular run completes with a changed tree for which one of the protocol's proofs holds.
func (a *Analysis) CanEndWith(proof plan.Test) bool {
	root := new(step)
	return a.filter(a.regular(a.reach[a.at]), a.and(a.test(proof, root, nil), a.test(plan.Test{Is: plan.TreeChanged}, root, nil))) != none
}

// Preemption returns the stop_when that ends a regular run just as a part of an exit_when has come to hold, or nil.
func (a *Analysis) Preemption(c *Check, part *plan.Condition) *Check {
	for s := c.owner; s != nil && c.Attribute == ExitWhen; s = s.parent {
		if s.stop == nil {
			continue
		}
		within := Check{points: slices.DeleteFunc(slices.Clone(s.stop.points), func(p point) bool { return p <= c.owner.entry || p > slices.Max(c.points) })}
		if _, found := a.can(&within, a.and(s.stop.guard, a.formula(c, part))); found {
			return s.stop
		}
	}
	return nil
}

// Decisive reports whether a regular run gets to the last place where the condition is tested.
// If none does, some other condition is what holds the runs up.
func (a *Analysis) Decisive(c *Check) bool {
	return len(c.points) > 0 && a.regular(a.reach[c.points[len(c.points)-1]]) != none
}

// BestRun returns the shortest regular run to the last test of a condition, in which as much goes well as can.
func (a *Analysis) BestRun(c *Check) Run {
	at, _ := a.can(c, always)
	return a.tell(a.path(goal{at, always, true}))
}

// SelfApproval reports whether, wherever the condition is tested, the role in one
// of its reviewer_green tests has written last or else has not accepted.
func (a *Analysis) SelfApproval(c *Check, t plan.Test) (run Run, found bool) {
	if a.Blurred() {
		return nil, false
	}
	accepted, own := a.accepted(t, c.window), a.authoredBy(t.Role)
	for _, g := range []guard{accepted, always} {
		if _, fair := a.can(c, a.and(g, a.not(own))); fair {
			break
		}
		if at, found := a.can(c, g); found {
			return a.tell(a.path(goal{at, g, true})), true
		}
	}
	return nil, false
}

// Stretch is phases in a row that no regular run reaches, and the condition that turns every run away before them.
type Stretch struct {
	Phases []*plan.Step
	Cause  *Check
}

// Unreached returns the phases that no regular run reaches, but for those in an each with no items.
func (a *Analysis) Unreached() (stretches []Stretch) {
	var causes []*Check
	for _, s := range a.phases {
		if a.regular(a.reach[s.entry]) != none || s.nearest(func(around *step) bool { return a.limit(around) == 0 }) != nil {
			continue
		}
		if causes == nil {
			causes = a.lastTests()
		}
		if n := len(stretches); n > 0 && stretches[n-1].Cause == causes[s.entry] {
			stretches[n-1].Phases = append(stretches[n-1].Phases, s.Step)
		} else {
			stretches = append(stretches, Stretch{[]*plan.Step{s.Step}, causes[s.entry]})
		}
	}
	return stretches
}

// lastTests returns, for each point, the last condition up to there that a regular run tests.
func (a *Analysis) lastTests() []*Check {
	last := make([]*Check, a.points+1)
	for _, c := range a.checks {
		for _, p := range c.points {
			if a.regular(a.reach[p]) != none {
				last[p] = c
			}
		}
	}
	for p := range a.points {
		if last[p+1] == nil {
			last[p+1] = last[p]
		}
	}
	return last
}

// FewestTurns returns a number of launches that every completed run needs, or 0 if none completes.
func (a *Analysis) FewestTurns() int {
	fewest := slices.Repeat([]int{unbounded}, int(a.points)+1)
	fewest[0] = 0
	for i := range a.edges {
		if e := &a.edges[i]; e.to > e.from && a.image(a.reach[e.from], e) != none {
			fewest[e.to] = min(fewest[e.to], fewest[e.from]+a.turns(e))
		}
	}
	return fewest[a.at] % unbounded
}

// turns counts a phase's launches once for each item around it, unless a stop_when can cut the items short.
func (a *Analysis) turns(e *edge) int {
	if e.event != Ran || e.step.Phase.Work == nil {
		return 0
	}
	n := 1
	if !a.racing(e.step) {
		n = max(1, a.Slots[e.step.Phase.Work.Role])
	}
	certain := n
	for s := e.step.parent; s != nil; s = s.parent {
		if s.Each != nil {
			n = min(n*max(1, len(s.Each.Items)), 1<<30)
		} else if s.stop != nil {
			n = certain
		}
	}
	return n
}
