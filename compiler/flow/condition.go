package flow

import (
	"cmp"
	"slices"

	"bclaw/compiler/plan"
)

// step is a step with its place in the protocol.
type step struct {
	*plan.Step
	parent *step
	// around is the nearest cycle or each that holds it.
	around *step
	inner  []*step
	// writes is set if it is a writing phase or holds one.
	writes bool
	// local holds the variables that start afresh with each of its iterations.
	local []variable

	when, gate, exit, stop, complete *Check
	// entry is where it starts to run.
	entry   point
	laidOut bool
	// leaving holds the edges that end it early.
	leaving []int
}

// index returns the tree of steps below s.
func (m *model) index(raw *plan.Step, parent *step) *step {
	s := &step{Step: raw, parent: parent, writes: raw.Phase != nil && raw.Phase.Writes}
	if parent != nil {
		if s.around = parent.around; parent.Iterates() {
			s.around = parent
		}
	}
	if raw.Phase != nil {
		m.phases = append(m.phases, s)
	}
	for _, child := range raw.Children() {
		inner := m.index(child, s)
		s.inner, s.writes = append(s.inner, inner), s.writes || inner.writes
	}
	return s
}

// nearest returns the innermost step of a kind around s, or nil.
func (s *step) nearest(is func(*step) bool) *step {
	around := s.around
	for around != nil && !is(around) {
		around = around.around
	}
	return around
}

func isCycle(s *step) bool { return s.Cycle != nil }
func isEach(s *step) bool  { return s.Each != nil }

func (s *step) within(window *step) bool {
	return window == nil || s.nearest(func(around *step) bool { return around == window }) != nil
}

// Attribute names the place of a condition in its step.
type Attribute string

// The places of conditions.
const (
	When         Attribute = "when"
	Gate         Attribute = "gate"
	ExitWhen     Attribute = "exit_when"
	StopWhen     Attribute = "stop_when"
	CompleteWhen Attribute = "complete_when"
	// Produces stands for the gate that it implies.
	Produces Attribute = "produces"
)

// Check is a condition in its place. For the whole protocol, Step is a use of it with no name.
type Check struct {
	Step      *plan.Step
	Attribute Attribute
	Condition *plan.Condition

	owner, window *step
	guard         guard
	// points holds where it is tested, in order.
	points []point
}

// Window returns the step whose current iteration is all that the condition sees, or nil.
func (c *Check) Window() *plan.Step {
	if c.window == nil {
		return nil
	}
	return c.window.Step
}

// placeChoices gives their places first to the names in a long condition of several choices.
// Its diagram is small if the names in each choice lie together, and vast if they do not.
func (m *model) placeChoices(conditions []*plan.Condition) {
	const many = 6
	for _, c := range conditions {
		operands := slices.Concat(c.All, c.Any)
		if choices := slices.DeleteFunc(operands, func(part *plan.Condition) bool { return part.Test != nil }); len(choices) >= many {
			for t := range c.Tests() {
				m.group(cmp.Or(t.Step, t.Command, t.Role, t.Type))
			}
		}
	}
}

// readConditions finds what the conditions in s depend on. Nothing else is kept in a state.
func (m *model) readConditions(s *step) {
	s.when = m.check(s, When, s.When, nil)
	switch {
	case s.Phase != nil && s.parent.Iterates():
		s.gate = m.check(s, Gate, s.Phase.Gate, s.parent)
	case s.Phase != nil:
		s.gate = m.check(s, Gate, s.Phase.Gate, nil)
	}
	for _, inner := range s.inner {
		m.readConditions(inner)
	}
	switch {
	case s.Cycle != nil:
		s.exit = m.check(s, ExitWhen, s.Cycle.ExitWhen, s)
		// A count that grows with each iteration is bounded by a small cap.
		for t := range s.Cycle.ExitWhen.Tests() {
			if t.WholeLoop && m.blur == exact && m.limit(s) <= exactUpTo {
				m.need(topic{series: rounds, step: s.Name}, m.limit(s))
			}
		}
	case s.Use != nil:
		s.stop, s.complete = m.check(s, StopWhen, s.Use.StopWhen, nil), m.check(s, CompleteWhen, s.Use.CompleteWhen, nil)
	}
}

func (m *model) check(s *step, attribute Attribute, condition *plan.Condition, window *step) *Check {
	if condition == nil {
		return nil
	}
	c := &Check{Step: s.Step, Attribute: attribute, Condition: condition, owner: s, window: window}
	c.guard, m.checks = m.formula(c, condition), append(m.checks, c)
	return c
}

func (m *model) formula(in *Check, c *plan.Condition) guard {
	switch {
	case m.blur > exact && (c.Not != nil || in.Attribute == When || c.Test != nil && !c.Test.Vouches()),
		m.blur == onlyConjunctions && c.Any != nil:
		return always
	case c.Test != nil:
		return m.test(*c.Test, in.owner, in.window)
	case c.Not != nil:
		return m.not(m.formula(in, c.Not))
	}
	operands, empty, combine := c.All, always, m.and
	if c.All == nil {
		operands, empty, combine = c.Any, never, m.or
	}
	parts := make([]guard, len(operands))
	for i, operand := range operands {
		parts[i] = m.formula(in, operand)
	}
	return fold(parts, empty, combine)
}

func (m *model) test(t plan.Test, at, window *step) guard {
	atLeast := func(n int, s series, name string, window *step) guard {
		return m.has(m.need(topic{s, name, t.Step, window}, n))
	}
	switch t.Is {
	case plan.CommandGreen:
		return atLeast(1, green, t.Command, window)
	case plan.CommandRed:
		return atLeast(1, red, t.Command, window)
	case plan.ReviewerGreen:
		return m.and(m.accepted(t, window), m.not(m.authoredBy(t.Role)))
	case plan.Approved:
		return atLeast(1, approval, "", window)
	case plan.TreeChanged:
		return atLeast(1, changed, "", at.nearest(isEach))
	case plan.ArtifactProduced, plan.MinArtifacts:
		if t.WholeLoop {
			window = nil
		}
		return atLeast(cmp.Or(t.N, 1), artifacts, t.Type, window)
	case plan.CriticSignal:
		return atLeast(1, signals, "", window)
	case plan.MinIterations:
		return atLeast(t.N, rounds, "", nil)
	case plan.PhaseReached:
		return atLeast(1, reached, "", window)
	default:
		return m.saturated(t.Type, window)
	}
}

// accepted is reviewer_green without its test of who wrote last.
func (m *model) accepted(t plan.Test, window *step) guard {
	return m.has(m.need(topic{accepts, t.Role, "", window}, cmp.Or(t.N, m.reviewers(t.Role))))
}

func (m *model) authoredBy(role string) guard {
	return m.has(m.need(topic{series: authored, name: role}, 1))
}

// reviewers is how many slots a role has. Where that is not known, it is enough to tell all of them from any n of them.
func (m *model) reviewers(role string) int { return cmp.Or(m.Slots[role], m.quorums[role]+1) }

// saturated is no_new_artifacts.
func (m *model) saturated(artifactType string, window *step) guard {
	var someQuiet, noneNoisy []guard
	m.fuel -= len(m.phases)
	for _, s := range m.phases {
		if s.Phase.Work == nil || s.Phase.Produces != artifactType || !s.within(window) {
			continue
		}
		if cycle := s.nearest(isCycle); cycle != nil {
			m.need(topic{series: rounds, step: cycle.Name}, 2)
			someQuiet = append(someQuiet, m.has(m.need(topic{quiet, "", s.Name, window}, 1)))
			noneNoisy = append(noneNoisy, m.lacks(m.need(topic{noisy, "", s.Name, window}, 1)))
		}
	}
	return m.and(fold(someQuiet, never, m.or), fold(noneNoisy, always, m.and))
}
