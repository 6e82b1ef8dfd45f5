// Package flow works out every run of a protocol without running any.
//
// The protocol becomes a control-flow graph (route.go). A state holds only the
// facts that some condition reads (facts.go, condition.go): that a command is
// green in this iteration, that a role wrote last, that a count has reached a
// mark. Each outcome of a turn, a command or a question is an edge that sets
// some of those facts (phase.go). The states that can reach each point are then
// a least fixed point (search.go), so a cycle's cap costs nothing.
//
// Forty commands have 3^40 outcomes, so states are never listed: a set of them
// is a decision diagram (diagram.go, set.go), whose size depends on how the
// conditions tie the facts together, and not on how many states there are.
//
// Every real run has its path in the graph. The converse fails only where a
// count is known by its marks alone, so a protocol that passes is safe, and one
// that is refused almost always has the run that is shown. If the diagrams
// outgrow their fuel, the analysis is tried again, blurred: any step may
// then be skipped, any exit missed, and any test that proves nothing may hold.
// That only adds runs, so what it proves still stands.
//
// Safety is judged on all runs. What can hold, and what can be reached, is
// judged on the regular ones: those in which each writing phase changes the
// tree, and no one has to resume a shut gate.
package flow

import (
	"maps"
	"slices"
	"sync"

	"bclaw/compiler/plan"
)

// Setting is what is known of a protocol's surroundings. The zero value is for a protocol alone.
type Setting struct {
	// Slots says how many slots a role has.
	Slots map[string]int
	// Refused holds the channels whose artifacts the policy does not count.
	Refused map[plan.Channel]bool
	// Uncounted holds the cycles and eaches whose limit is not known yet.
	Uncounted map[*plan.Step]bool
}

// blur is how much of the conditions an analysis gives up.
type blur int

const (
	exact blur = iota
	onlyProofs
	// onlyConjunctions also lets every choice between proofs hold. What is left cannot tie facts together.
	onlyConjunctions
)

// model is a protocol as a graph.
type model struct {
	Setting
	diagram
	facts
	blur blur

	phases, asks []*step
	checks       []*Check
	// quorums holds the greatest n that a reviewer_green asks of each role.
	quorums map[string]int
	// replaceable holds the types of which a person may be shown one artifact, and another come later.
	replaceable []string
	// reemits is set if some phase emits the latest artifact.
	reemits bool

	edges []edge
	// points is the last point so far, and at the one from which the next edge leaves.
	points, at point
	// counted is set when the phase being laid out adds to a count by a bounded amount.
	counted bool
}

// Analysis holds the states that can reach each point of a protocol.
type Analysis struct {
	model
	reach []set
	// first holds the index of each point's first edge, in edges sorted by their start.
	first []int
	// unproven and stale pick out the unsafe states among those that reach the end.
	unproven, stale guard
	// judged holds the commands that a command_green names.
	judged []string
	// searchFuel is shared by all searches for a run, so that many faults cost no more than a few.
	searchFuel int
}

// fuelFor bounds each try: to about a second, and more only as the protocol is longer.
func fuelFor(protocol *plan.Protocol, conditions []*plan.Condition) int {
	const base, perPart = 4_000_000, 200
	fuel := base
	for range protocol.Walk() {
		fuel += perPart
	}
	for _, c := range conditions {
		for range c.Tests() {
			fuel += perPart
		}
	}
	return fuel
}

// spare keeps the tables of finished analyses: for a small protocol, making them is most of the work.
var spare = sync.Pool{New: func() any { return new(Analysis) }}

// Analyse passes the analysis of a valid protocol to use, which must not keep
// it. It reports false if the protocol is too intricate to judge; what use found is then void.
func Analyse(protocol *plan.Protocol, setting Setting, use func(*Analysis)) bool {
	a := spare.Get().(*Analysis)
	defer spare.Put(a)
	conditions := protocol.Conditions()
	fuel := fuelFor(protocol, conditions)
	for blur := range onlyConjunctions + 1 {
		*a = Analysis{model: model{Setting: setting, diagram: a.diagram, blur: blur, edges: a.edges[:0]}}
		a.reset(fuel)
		a.build(protocol, conditions)
		if a.solve(); a.fuel >= 0 {
			a.fuel, a.searchFuel = fuel, 2*fuel
			use(a)
			return a.fuel >= 0
		}
	}
	return false
}

// Blurred reports whether the protocol was too intricate for its conditions to be followed exactly.
func (a *Analysis) Blurred() bool { return a.blur > exact }

func (a *Analysis) build(protocol *plan.Protocol, conditions []*plan.Condition) {
	a.facts = facts{tallies: map[topic]tally{}, groups: map[string]variable{}, variables: map[slot]variable{}}
	a.quorums = map[string]int{}
	root, proofs := a.index(&plan.Step{Use: protocol}, nil), protocol.Proofs()
	for _, proof := range proofs {
		if proof.N > a.quorums[proof.Role] {
			a.quorums[proof.Role] = proof.N
		}
	}
	a.placeChoices(conditions)
	a.readConditions(root)
	a.readEnding(root, proofs)
	a.readArtifacts()
	a.route(root)
}

// readEnding states the two tests that the engine makes before it calls a changed tree a success.
func (a *Analysis) readEnding(root *step, proofs []plan.Test) {
	var proven, stale []guard
	for _, proof := range proofs {
		holds := a.test(proof, root, nil)
		if proven = append(proven, holds); proof.Is == plan.CommandGreen {
			a.judged = append(a.judged, proof.Command)
			stale = append(stale, a.staleFor(proof.Command))
		}
	}
	delivers := a.test(plan.Test{Is: plan.TreeChanged}, root, nil)
	if root.Use.Unverified == "" {
		a.unproven = a.and(delivers, a.not(fold(proven, never, a.or)))
	}
	a.stale = a.and(delivers, fold(stale, never, a.or))
}

func (m *model) staleFor(command string) guard {
	return m.and(m.has(m.need(topic{series: passed, name: command}, 1)), m.lacks(m.need(topic{series: green, name: command}, 1)))
}

// readArtifacts finds what must be known of the latest artifact.
func (m *model) readArtifacts() {
	for _, s := range m.phases {
		m.reemits = m.reemits || s.Phase.Emit == plan.EmitLatest
		if s.Phase.Ask != "" && m.approvalOf(s) != nil {
			m.asks = append(m.asks, s)
		}
	}
	if m.asks == nil {
		return
	}
	declares, repeats := map[string]bool{}, map[string]int{}
	for _, s := range m.phases {
		yields := s.Phase.Yields()
		declares[yields] = declares[yields] || s.Phase.Declares()
		if repeats[yields]++; s.around != nil || s.gate != nil {
			repeats[yields]++
		}
	}
	for _, yields := range slices.Sorted(maps.Keys(declares)) {
		if declares[yields] && repeats[yields] > 1 {
			m.need(topic{series: latest, name: yields}, 1)
			m.replaceable = append(m.replaceable, yields)
		}
	}
}
