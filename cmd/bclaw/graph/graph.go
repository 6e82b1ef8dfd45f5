// Package graph draws a protocol. One model, which holds all the wording, feeds every format.
//
// The model is a tree, as a protocol is. Text and SVG keep its nesting; dot and
// Mermaid get it flattened into vertices and edges.
package graph

import (
	"fmt"
	"strings"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/engine"
)

// kind is what a node is. It also names the node's class in SVG.
type kind string

const (
	turn     kind = "turn"
	command  kind = "command"
	question kind = "question"
	emission kind = "emit"
	cycle    kind = "cycle"
	each     kind = "each"
	protocol kind = "protocol"
)

// node is a step, or the whole protocol. All its text but name is printable, and fits on one line.
type node struct {
	kind kind
	// name is the step's, and is empty for the whole protocol.
	name  string
	title string
	// facts say what the step does.
	facts []string
	// when, exit, stop and complete are conditions, or empty.
	when, exit, stop, complete string
	// again says when a cycle or an each goes round, and exhausted when a cycle no longer does.
	again, exhausted string
	// halts are the ways in which the step itself stops the loop. An exhausted cycle without one goes on.
	halts []halt
	steps []*node
}

type halt struct {
	cause  string
	status engine.Status
	reason string
}

func (h halt) ending() string { return fmt.Sprintf("%s (%s)", h.status, h.reason) }

func (h halt) String() string { return h.cause + " → " + h.ending() }

var incomplete = halt{"otherwise", engine.Blocked, string(engine.Incomplete)}

// Anywhere names the endings that belong to no one step.
const Anywhere = "Any turn may also pause the loop, and a spent budget blocks it."

// Graph is a protocol, ready to draw.
type Graph struct{ root *node }

// New makes the graph of a protocol. roles is nil if no loop has filled its slots.
func New(p *plan.Protocol, roles map[string][]plan.Slot) Graph {
	b := builder{roles: roles, named: map[plan.Test]bool{}}
	for _, condition := range p.Conditions() {
		for test := range condition.Tests() {
			b.named[test] = true
		}
	}
	root := b.step(&plan.Step{Use: p})
	root.title = line("protocol %s", p.Name)
	if p.Unverified != "" {
		root.facts = append(root.facts, line("unverified: %s", p.Unverified))
	}
	return Graph{root}
}

type builder struct {
	roles map[string][]plan.Slot
	named map[plan.Test]bool
}

// maxLine keeps a label below what Graphviz takes in one string.
const maxLine = 600

func line(format string, args ...any) string {
	return terminal.Brief(fmt.Sprintf(format, args...), maxLine)
}

func (b builder) step(s *plan.Step) *node {
	n := &node{name: s.Name, when: line("%s", s.When)}
	switch {
	case s.Phase != nil:
		n.title = line("%s", s.Name)
		b.phase(n, s.Phase)
	case s.Cycle != nil:
		n.kind, n.title = cycle, line("cycle %s", s.Name)
		describeCycle(n, s.Cycle)
	case s.Each != nil:
		n.kind, n.title = each, line("each %s", s.Name)
		n.facts = []string{terminal.Count(len(s.Each.Items), "item")}
		if len(s.Each.Items) > 0 {
			n.facts[0] += ": " + terminal.Brief(strings.Join(s.Each.Items, ", "), 120)
		}
		if len(s.Each.Items) > 1 {
			n.again = "next item"
		}
	default:
		n.kind, n.title = protocol, line("use %s: protocol %s", s.Name, s.Use.Name)
		n.stop, n.complete = line("%s", s.Use.StopWhen), line("%s", s.Use.CompleteWhen)
	}
	// The steps of an each without items never run.
	if s.Each == nil || len(s.Each.Items) > 0 {
		for _, child := range s.Children() {
			n.steps = append(n.steps, b.step(child))
		}
	}
	return n
}

func describeCycle(n *node, c *plan.Cycle) {
	iterations := terminal.Count(c.MaxIterations, "iteration")
	n.exit, n.facts, n.exhausted = line("%s", c.ExitWhen), []string{"at most " + iterations}, "after "+iterations
	if c.MaxIterations > 1 {
		n.again = "again"
	}
	reason := string(engine.MaxIterations)
	if c.CanStall() {
		n.exhausted += fmt.Sprintf(", or %d in a row with no new tree", c.StallAfter)
		reason += ", " + string(engine.Stalled)
	}
	if c.OnExhausted != plan.ExhaustedContinue {
		n.halts = []halt{{n.exhausted, engine.Blocked, reason}}
	}
}

func (b builder) phase(n *node, p *plan.Phase) {
	fact := func(format string, args ...any) { n.facts = append(n.facts, line(format, args...)) }
	shut := engine.GateShut
	switch {
	case p.Work != nil:
		n.kind = turn
		fact("%s", b.work(p))
		if p.Work.Effects == plan.EffectsExternal {
			shut = engine.ExternalEffects
			fact("acts outside the repository")
		}
	case p.Ask != "":
		n.kind = question
		fact("asks a person: %s", terminal.Brief(p.Ask, 120))
		if !b.named[plan.Test{Is: plan.Approved, Step: n.name}] {
			n.halts = append(n.halts, halt{"if rejected", engine.Blocked, string(engine.Rejected)})
		}
	case p.Emit != "":
		n.kind = emission
		fact("emits %s", p.Emit)
	case p.Writes:
		n.kind = command
		fact("runs %s; writes", strings.Join(p.Run, ", "))
		n.halts = append(n.halts, halt{"if it fails", engine.Paused, string(engine.GateShut)})
	default:
		n.kind = command
		fact("runs %s", strings.Join(p.Run, ", "))
	}
	if p.Produces != "" {
		fact("produces %s", p.Produces)
	}
	if p.Gate != nil {
		fact("gate: %s", p.Gate)
		n.halts = append(n.halts, halt{"if it stays shut", engine.Paused, string(shut)})
	} else if p.Produces != "" {
		n.halts = append(n.halts, halt{line("if no %s", p.Produces), engine.Paused, string(shut)})
	}
}

func (b builder) work(p *plan.Phase) string {
	text, slots := p.Work.Role, b.roles[p.Work.Role]
	if len(slots) > 0 {
		agents := make([]string, len(slots))
		for i, slot := range slots {
			agents[i] = slot.Agent
		}
		text += " (" + strings.Join(agents, ", ") + ")"
	}
	switch {
	case p.Work.EditsProtected:
		text += " writes, protected files too"
	case p.Writes:
		text += " writes"
	default:
		text += " reads"
	}
	if len(slots) != 1 && p.Work.AdvanceWhen == plan.AdvanceAny {
		text += "; the first to settle ends it"
	}
	return text
}

// heading is all that is said of a node before the steps inside it.
func (n *node) heading() []string {
	lines := append([]string{n.title}, n.facts...)
	if n.exit != "" {
		lines = append(lines, "exits after any step once "+n.exit)
	}
	if n.stop != "" {
		lines = append(lines, "stops after any phase once "+n.stop)
	}
	return lines
}

func (n *node) needs() string { return "needs " + n.complete }

func (n *node) guard() string { return "only when " + n.when }
