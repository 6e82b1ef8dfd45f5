package flow

import (
	"slices"

	"bclaw/compiler/plan"
)

// point is a place in the control flow. Points are numbered in the order of the source.
type point int

// edge takes each state that passes its guard, clears some variables, and gives them each of its outcomes.
type edge struct {
	from, to point
	guard    guard
	// voids clears all that is bound to the tree as well.
	voids bool
	// clears is one state, with every variable that an outcome may have.
	clears, outcomes set
	// event is what a person should be told of it, and step whom that is about.
	event Event
	step  *step
}

func pass(g guard) edge { return edge{guard: g, clears: blank, outcomes: blank} }

func (m *model) assign(clears []variable, outcomes set) edge {
	return edge{guard: always, clears: m.state(clears...), outcomes: outcomes}
}

// raise makes variables true.
func (m *model) raise(variables ...variable) edge { return m.assign(variables, m.state(variables...)) }

func (e edge) only(g guard) edge {
	e.guard = g
	return e
}

func (e edge) telling(event Event, s *step) edge {
	e.event, e.step = event, s
	return e
}

// leave adds an edge from the current point. Its end is given later, by arrive.
func (m *model) leave(e edge) int {
	e.from = m.at
	m.edges = append(m.edges, e)
	m.fuel -= 10
	return len(m.edges) - 1
}

func (m *model) jump(e edge, to point) {
	e.to = to
	m.leave(e)
}

// arrive makes a new current point, at which the edges end.
func (m *model) arrive(edges ...int) {
	m.points++
	m.at = m.points
	for _, i := range edges {
		m.edges[i].to = m.at
	}
}

// choose goes on by any one of the edges.
func (m *model) choose(edges ...edge) {
	if !slices.ContainsFunc(edges, func(e edge) bool { return e != pass(always) }) && len(edges) > 0 {
		return
	}
	for _, e := range edges {
		m.jump(e, m.points+1)
	}
	m.arrive()
}

// rejoin lets edges that were left earlier end here.
func (m *model) rejoin(edges ...int) {
	if len(edges) > 0 {
		m.arrive(append(edges, m.leave(pass(always)))...)
	}
}

// tests notes that a condition is tested here, and returns the edges for its two values.
func (m *model) tests(c *Check) (holds, fails edge) {
	c.points = append(c.points, m.at)
	if m.blur > exact {
		return pass(c.guard), pass(always)
	}
	return pass(c.guard), pass(m.not(c.guard))
}

// route lays a step out, in the order in which the engine does things.
func (m *model) route(s *step) {
	var skips []int
	if s.when != nil {
		holds, fails := m.tests(s.when)
		skips = append(skips, m.leave(fails.telling(Skipped, s)))
		m.choose(holds)
	}
	s.entry = m.at
	switch {
	case m.fuel < 0:
	case s.Phase != nil:
		m.phase(s)
		m.stops(s.parent)
	case s.Use != nil:
		m.body(s)
		m.rejoin(s.leaving...)
		if s.complete != nil {
			holds, _ := m.tests(s.complete)
			m.choose(holds)
		}
	default:
		m.iterate(s)
	}
	m.rejoin(skips...)
}

func (m *model) body(s *step) {
	for _, inner := range s.inner {
		if m.route(inner); s.exit != nil {
			m.mayLeave(s, s.exit, Exited)
		}
	}
}

// stops tests the stop_when of each protocol around a phase, outermost first.
func (m *model) stops(s *step) {
	if s.parent != nil {
		m.stops(s.parent)
	}
	if s.stop != nil {
		m.mayLeave(s, s.stop, Stopped)
	}
}

func (m *model) mayLeave(s *step, c *Check, event Event) {
	holds, fails := m.tests(c)
	s.leaving = append(s.leaving, m.leave(holds.telling(event, s)))
	m.choose(fails)
}

// limit is the most iterations that a cycle or an each can have.
func (m *model) limit(s *step) int {
	switch {
	case m.Uncounted[s.Step]:
		return unbounded
	case s.Each != nil:
		return len(s.Each.Items)
	}
	return s.Cycle.MaxIterations
}

// iterate lays a cycle or an each out as a loop, whatever its limit. Only the marks of its count bound that.
func (m *model) iterate(s *step) {
	limit, count := m.limit(s), m.tallies[topic{series: rounds, step: s.Name}]
	if limit == 0 {
		return
	}
	afresh := m.assign(s.local, blank)
	m.choose(m.assign(append(every(count), s.local...), m.state(upTo(1, count)...)))
	// The loop needs a point of its own, which no earlier test shares.
	m.arrive(m.leave(pass(always)))
	head := m.at
	m.body(s)

	if limit > 1 {
		end := m.at
		m.arrive(m.leave(afresh))
		for _, e := range m.shift(count, 1, 1, limit) {
			m.jump(e.telling(Repeated, s), head)
		}
		m.at = end
	}
	mayBe := func(n int) guard { return m.mayBe(n, count) }
	if cycle := s.Cycle; cycle == nil || cycle.OnExhausted == plan.ExhaustedContinue {
		s.leaving = append(s.leaving, m.leave(pass(mayBe(limit)).telling(Exhausted, s)))
		if cycle != nil && s.writes && 0 < cycle.StallAfter && mayBe(cycle.StallAfter) != mayBe(limit) && cycle.StallAfter < limit {
			s.leaving = append(s.leaving, m.leave(pass(mayBe(cycle.StallAfter)).telling(Stalled, s)))
		}
	}
	m.arrive(s.leaving...)
	m.choose(afresh)
}

// shift returns the edges that add from lo to hi to a count, which stays within 0 and ceiling.
// A count that rises from nothing rises by at least one: only a repeat goes uncounted.
func (m *model) shift(count tally, lo, hi, ceiling int) (edges []edge) {
	for level := range len(count) + 1 {
		least, greatest := count.span(level, ceiling)
		if least > greatest || m.fuel < 0 {
			break
		}
		least, greatest = least+lo, greatest+hi
		if hi > 0 {
			least = max(least, 1)
		}
		outcomes := none
		for next := range len(count) + 1 {
			if from, to := count.span(next, ceiling); from <= to && from <= greatest && least <= to {
				outcomes = m.union(outcomes, m.state(upTo(from, count)...))
			}
		}
		g := always
		if level > 0 {
			g = m.has(count[level-1].variable)
		}
		if level < len(count) {
			g = m.and(g, m.lacks(count[level].variable))
		}
		edges = append(edges, m.assign(every(count), outcomes).only(g))
	}
	return edges
}
