package compiler

import (
	"iter"
	"maps"

	"bclaw/compiler/flow"
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// subject is what the rules examine: a resolved protocol, alone or in a loop.
type subject struct {
	protocol *plan.Protocol
	// plan is nil for a protocol alone, whose slots and policy are not known.
	plan *plan.Plan
	*positions
	// policyInDoubt is set if the loop's policy is faulty or has unknown parts.
	policyInDoubt bool
	// refused holds the channels whose artifacts the policy does not count, unless that is reported already.
	refused map[plan.Channel]bool

	// The rest is an index, in source order.
	allSteps      []step
	allConditions []condition
	allTests      []test
	stepNamed     map[string]step
	// roles, commands and types hold what the phases use and yield.
	roles, commands, types nameSet
}

type step struct {
	*plan.Step
	site
}

// condition is the whole value of one attribute. It is nil if that is not set.
type condition struct {
	*plan.Condition
	owner site
	attr  flow.Attribute
}

type test struct {
	*plan.Test
	owner site
	// written is nil in a compiled plan.
	written *lang.Condition
	// essential is set if the loop must pass the condition, and cannot without this test.
	essential bool
}

// nameSet is open if it may have members that are not known.
type nameSet struct {
	members map[string]bool
	open    bool
}

func (s *nameSet) add(name string, at place) {
	if at.unknown {
		s.open = true
	} else if name != "" {
		if s.members == nil {
			s.members = map[string]bool{}
		}
		s.members[name] = true
	}
}

func (s *nameSet) lacks(name string) bool { return !s.open && !s.members[name] }

func (s *nameSet) all() iter.Seq[string] { return maps.Keys(s.members) }

func newSubject(protocol *plan.Protocol, p *plan.Plan, pos *positions) *subject {
	s := &subject{protocol: protocol, plan: p, positions: pos, stepNamed: map[string]step{}}
	s.roles.open, s.commands.open, s.types.open = pos.partial, pos.partial, pos.partial
	s.indexEndings(protocol)
	for raw := range protocol.Walk() {
		st := step{raw, siteOf(kindOf(raw), raw.Name, pos.steps[raw])}
		s.allSteps = append(s.allSteps, st)
		if _, taken := s.stepNamed[st.Name]; !taken {
			s.stepNamed[st.Name] = st
		}
		s.indexCondition(st.When, st.site, flow.When)
		switch {
		case st.Phase != nil:
			s.indexPhase(st)
		case st.Cycle != nil:
			s.indexCondition(st.Cycle.ExitWhen, st.site, flow.ExitWhen)
		case st.Use != nil:
			s.indexEndings(st.Use)
		}
	}
	return s
}

func kindOf(s *plan.Step) lang.Kind {
	switch {
	case s.Phase != nil:
		return lang.Phase
	case s.Cycle != nil:
		return lang.Cycle
	case s.Each != nil:
		return lang.Each
	}
	return lang.Use
}

func (s *subject) indexEndings(p *plan.Protocol) {
	s.indexCondition(p.CompleteWhen, s.protocolSite(p), flow.CompleteWhen)
	s.indexCondition(p.StopWhen, s.protocolSite(p), flow.StopWhen)
}

func (s *subject) indexPhase(st step) {
	phase := st.Phase
	s.indexCondition(phase.Gate, st.site, flow.Gate)
	if phase.Work != nil {
		s.roles.add(phase.Work.Role, st.at("role"))
	}
	for i, name := range phase.Run {
		s.commands.add(name, st.item("run", i))
	}
	if phase.Produces == "" && phase.Emit != "" {
		s.types.add(phase.Yields(), st.at("emit"))
	} else {
		s.types.add(phase.Yields(), st.at("produces"))
	}
	if len(actionsOf(st)) == 0 {
		s.roles.open, s.commands.open, s.types.open = true, true, true
	}
}

func (s *subject) indexCondition(c *plan.Condition, owner site, attr flow.Attribute) {
	if c == nil && !owner.has(string(attr)) {
		return
	}
	s.allConditions = append(s.allConditions, condition{c, owner, attr})
	s.indexTests(c, owner, mustHold(attr))
}

func (s *subject) indexTests(c *plan.Condition, owner site, essential bool) {
	if c == nil {
		return
	}
	if c.Test != nil {
		s.allTests = append(s.allTests, test{c.Test, owner, s.conditions[c], essential})
	}
	for _, part := range c.All {
		s.indexTests(part, owner, essential)
	}
	for _, part := range c.Any {
		s.indexTests(part, owner, false)
	}
	s.indexTests(c.Not, owner, false)
}

// rolePhases yields each phase that gives turns to a role.
func (s *subject) rolePhases() iter.Seq2[step, *plan.Work] {
	return func(yield func(step, *plan.Work) bool) {
		for _, st := range s.allSteps {
			if st.Phase != nil && st.Phase.Work != nil && !yield(st, st.Phase.Work) {
				return
			}
		}
	}
}

func (s *subject) protocolSite(p *plan.Protocol) site {
	return siteOf(lang.Protocol, p.Name, s.protocols[p])
}

func (s *subject) loopSite() site { return siteOf(lang.Loop, s.plan.Loop, s.loop) }

// innerSite is that of the loop's budget or workspace.
func (s *subject) innerSite(kind lang.Kind) site {
	if s.loop == nil {
		return siteOf(kind, "", nil)
	}
	return blockSite(s.loop.Only(kind))
}

func (s *subject) slotSite(role string, i int) site {
	if s.loop == nil {
		return siteOf(lang.Slot, role, nil)
	}
	return blockSite(s.slots[role][i])
}

// blame places a fault that lies between attributes of a step: at the one that an override set, or else at the first.
func (s *subject) blame(st step, attrs ...string) place {
	chosen := attrs[0]
	for _, attr := range attrs {
		if st.at(attr).unknown {
			return st.at(attr)
		}
		if s.overrides[st.Step].Written(attr) != nil && s.overrides[st.Step].Written(chosen) == nil {
			chosen = attr
		}
	}
	return st.at(chosen)
}

func (t test) at() place {
	if t.written == nil {
		return place{}
	}
	return place{Range: t.written.Range}
}

// arg returns the i-th argument if it was written.
func (t test) arg(i int) *lang.Value {
	if t.written == nil || i >= len(t.written.Args) {
		return nil
	}
	return t.written.Args[i]
}

// nameIn returns the field of t that holds a parameter, or nil if that is not a name.
func nameIn(t *plan.Test, param string) *string {
	switch param {
	case lang.ParamCommand:
		return &t.Command
	case lang.ParamRole:
		return &t.Role
	case lang.ParamType:
		return &t.Type
	case lang.ParamPhase, lang.ParamAskPhase, lang.ParamRolePhase, lang.ParamCycle:
		return &t.Step
	}
	return nil
}
