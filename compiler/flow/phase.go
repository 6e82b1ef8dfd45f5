package flow

import (
	"cmp"
	"slices"

	"bclaw/compiler/plan"
)

// phase lays out every way in which a phase can go, up to its open gate.
func (m *model) phase(s *step) {
	p := s.Phase
	if s.laidOut = true; p.Emit == plan.EmitLatest && p.Produces != "" && p.Gate == nil {
		implied := &Check{Step: s.Step, Attribute: Produces, owner: s, guard: m.has(declared)}
		holds, _ := m.tests(implied)
		m.checks = append(m.checks, implied)
		m.choose(holds)
	}
	m.choose(m.raise(every(m.seenFrom(s, topic{series: reached, step: s.Name})...)...).telling(Ran, s))
	start := m.at
	m.counted = false
	switch {
	case p.Work != nil:
		m.verdicts(s)
		m.signal(s)
		m.novelty(s)
	case p.Ask != "":
		m.decision(s)
	case !p.Writes:
		m.commands(s)
	}
	m.yield(s)
	// What a turn returns is bound to the tree that it was given, so its change comes last.
	if p.Writes {
		m.write(s)
	}

	// One run of a phase stands for several, but for the counts that each adds to by little.
	again := func(g guard) {
		if m.counted {
			m.jump(m.raise(irregular).only(g).telling(Resumed, s), start)
		}
	}
	if m.racing(s) {
		again(always)
	}
	if s.gate != nil {
		holds, fails := m.tests(s.gate)
		again(fails.guard)
		m.choose(holds)
	}
}

// racing reports whether a phase may end before all its slots have settled.
func (m *model) racing(s *step) bool {
	work := s.Phase.Work
	return work != nil && work.AdvanceWhen == plan.AdvanceAny && m.Slots[work.Role] != 1
}

func (m *model) commands(s *step) {
	var clears []variable
	var outcomes []set
	for _, name := range slices.Compact(slices.Sorted(slices.Values(s.Phase.Run))) {
		passes := every(append(m.seenFrom(s, topic{series: green, name: name}), m.tallies[topic{series: passed, name: name}])...)
		fails := every(m.seenFrom(s, topic{series: red, name: name})...)
		// A run that is refused or broken is neither.
		outcomes = append(outcomes, m.union(blank, m.union(m.state(passes...), m.state(fails...))))
		clears = append(append(clears, passes...), fails...)
	}
	m.choose(m.assign(clears, fold(outcomes, blank, m.join)))
}

func (m *model) verdicts(s *step) {
	role := s.Phase.Work.Role
	counts, slots := m.seenFrom(s, topic{series: accepts, name: role}), m.reviewers(role)
	if s.Phase.Produces != plan.TypeVerdict || counts == nil {
		return
	}
	if m.racing(s) {
		// One slot gives a verdict, and those that the others gave before still stand.
		m.counted = true
		m.either(func() { m.add(counts, 0, 1, slots) }, func() {
			m.choose(pass(always).telling(objected, s))
			m.add(counts, -1, 0, slots)
		})
		return
	}
	outcomes := blank
	for _, mark := range slices.Concat(counts...) {
		outcomes = m.union(outcomes, m.state(upTo(min(mark.n, slots), counts...)...))
	}
	m.choose(m.assign(every(counts...), outcomes))
}

func (m *model) add(counts []tally, lo, hi, ceiling int) {
	for _, count := range counts {
		m.choose(m.shift(count, lo, hi, ceiling)...)
	}
	// The counts go from the innermost window outwards, and a wider window never holds less.
	consistent := always
	for i, inner := range counts {
		for _, outer := range counts[i+1:] {
			for _, mark := range inner {
				consistent = m.and(consistent, m.or(m.lacks(mark.variable), m.mayBe(mark.n, outer)))
			}
		}
		m.fuel -= len(counts)
	}
	m.choose(pass(consistent))
}

// mayBe holds where a count may be n or more.
func (m *model) mayBe(n int, count tally) guard {
	if marks := upTo(n, count); len(marks) > 0 {
		return m.has(marks[len(marks)-1])
	}
	return always
}

// either goes on by one of two ways.
func (m *model) either(first, second func()) {
	start := m.at
	first()
	done := m.leave(pass(always))
	m.at = start
	second()
	m.rejoin(done)
}

// tallied returns the counts to which a phase's evidence adds: its own, and those of all phases.
func (m *model) tallied(s *step, of series, name string) (own, all []tally) {
	if m.Refused[s.Phase.Channel()] {
		return nil, nil
	}
	return m.seenFrom(s, topic{series: of, name: name, step: s.Name}), m.seenFrom(s, topic{series: of, name: name})
}

func (m *model) signal(s *step) {
	if counts := slices.Concat(m.tallied(s, signals, "")); len(counts) > 0 {
		m.choose(pass(always), m.raise(every(counts...)...).telling(signalled, s))
	}
}

// novelty decides whether the phase has brought anything new. In a cycle's first iteration it counts as if it had.
func (m *model) novelty(s *step) {
	isQuiet, isNoisy := every(m.seenFrom(s, topic{series: quiet, step: s.Name})...), every(m.seenFrom(s, topic{series: noisy, step: s.Name})...)
	if isQuiet == nil {
		return
	}
	both, second := slices.Concat(isQuiet, isNoisy), m.need(topic{series: rounds, step: s.nearest(isCycle).Name}, 2)
	m.choose(m.assign(both, m.state(isNoisy...)), m.assign(both, m.state(isQuiet...)).only(m.has(second)).telling(saturated, s))
}

// approvalOf returns the variables of an ask phase's approval in every window.
func (m *model) approvalOf(s *step) []variable {
	return every(m.seenFrom(s, topic{series: approval, step: s.Name})...)
}

func (m *model) decision(s *step) {
	approves := m.approvalOf(s)
	if approves == nil {
		return
	}
	m.choose(m.assign(approves, m.union(blank, m.state(approves...))))
	for _, artifactType := range m.replaceable {
		isLatest, isShown := m.need(topic{series: latest, name: artifactType}, 1), m.need(topic{series: shown, name: artifactType, step: s.Name}, 1)
		m.choose(m.raise(isShown).only(m.has(isLatest)), m.assign([]variable{isShown}, blank).only(m.lacks(isLatest)))
	}
}

// yield lays out whether the phase adds artifacts.
func (m *model) yield(s *step) {
	p := s.Phase
	own, all := m.tallied(s, artifacts, p.Yields())
	if p.Yields() == "" || own == nil && all == nil && m.replaceable == nil && !m.reemits {
		return
	}
	some := func() { m.artifacts(s, own, all) }
	nothing := func(g guard) func() { return func() { m.choose(pass(g).telling(barren, s)) } }
	optional := p.Produces == "" || p.Gate != nil
	switch {
	case p.Emit == plan.EmitLatest:
		m.either(func() { m.choose(pass(m.has(declared))); some() }, nothing(m.lacks(declared)))
	case optional && (p.Emit == plan.EmitDiff || p.Work != nil && p.Produces != plan.TypeVerdict):
		m.either(some, nothing(always))
	default:
		some()
	}
}

func (m *model) artifacts(s *step, own, all []tally) {
	p, most := s.Phase, max(1, len(s.Phase.Run))
	switch {
	case p.Work == nil:
	case p.Produces != plan.TypeVerdict:
		most = unbounded
	case !m.racing(s):
		most = cmp.Or(m.Slots[p.Work.Role], unbounded)
	}
	m.counted = m.counted || most < unbounded && slices.ContainsFunc(all, func(count tally) bool { return len(count) > 1 })
	m.add(own, 0, most, unbounded)
	m.add(all, 0, most, unbounded)

	isLatest := every(m.tallies[topic{series: latest, name: p.Yields()}])
	if isLatest != nil {
		for _, ask := range m.asks {
			// Outside a loop, a question that is not laid out yet has not been asked.
			if s.around == nil && !ask.laidOut {
				break
			}
			isShown := m.need(topic{series: shown, name: p.Yields(), step: ask.Name}, 1)
			approves := m.approvalOf(ask)
			m.choose(pass(always), m.assign(approves, blank).only(m.has(isShown)).telling(replaced, ask))
		}
	}
	if p.Declares() {
		if m.reemits {
			isLatest = append(isLatest, declared)
		}
		m.choose(m.assign(slices.Concat(m.all[latest], isLatest), m.state(isLatest...)))
	}
}

// write changes the tree, or does not. A change may bring back a tree from before.
func (m *model) write(s *step) {
	change := pass(always)
	if work := s.Phase.Work; work != nil {
		change = m.assign(slices.Clone(m.all[authored]), m.state(every(m.tallies[topic{series: authored, name: work.Role}])...))
	}
	change.voids = true
	m.either(func() {
		m.choose(change.telling(wrote, s))
		for _, differs := range every(m.seenFrom(s, topic{series: changed})...) {
			m.choose(m.raise(differs), m.assign([]variable{differs}, blank).only(m.has(differs)).telling(reverted, s))
		}
	}, func() { m.choose(m.raise(irregular).telling(idled, s)) })
}
