package graph

import (
	"fmt"

	"bclaw/runtime/engine"
)

type shape int

const (
	box shape = iota
	// test is a condition, junction a place where edges meet, and end an ending.
	test
	junction
	end
	// heading starts a protocol, a cycle or an each.
	heading
	// cluster holds other vertices, and has no edges.
	cluster
)

type vertex struct {
	id     string
	shape  shape
	lines  []string
	status engine.Status
	inside []*vertex
}

type edge struct {
	from, to *vertex
	label    string
	// back marks an edge to an earlier step, and early one that leaves a protocol by its stop_when.
	back, early bool
}

// flat is a graph as vertices and edges: every way from one step to another is an edge.
type flat struct {
	top   vertex
	edges []edge
	count int
	// stops holds, for each enclosing protocol with a stop_when, the edges that leave it early.
	stops []*[]edge
}

// haltColours are the fill and the text of each ending.
var haltColours = map[engine.Status][2]string{
	engine.Completed: {"#dafbe1", "#116329"},
	engine.Paused:    {"#fff8c5", "#7d4e00"},
	engine.Blocked:   {"#ffebe9", "#a40e26"},
}

func (g Graph) flatten() *flat {
	f := &flat{}
	start := f.add(&f.top, heading, g.root.heading()...)
	open := f.body(g.root, &f.top, start)
	completed := f.add(&f.top, end, string(engine.Completed))
	completed.status = engine.Completed
	f.join(open, completed)
	return f
}

func (f *flat) add(parent *vertex, s shape, lines ...string) *vertex {
	f.count++
	v := &vertex{id: fmt.Sprint("n", f.count), shape: s, lines: lines}
	parent.inside = append(parent.inside, v)
	return v
}

// join ends edges that are open, that is, without a target so far.
func (f *flat) join(open []edge, to *vertex) *vertex {
	for _, e := range open {
		e.to = to
		f.edges = append(f.edges, e)
	}
	return to
}

// meet returns one vertex from which whatever follows the open edges can branch.
func (f *flat) meet(open []edge, parent *vertex) *vertex {
	if len(open) == 1 && open[0].label == "" {
		return open[0].from
	}
	return f.join(open, f.add(parent, junction))
}

func (f *flat) halt(from, parent *vertex, h halt) {
	to := f.add(parent, end, h.ending())
	to.status = h.status
	f.join([]edge{{from: from, label: h.cause}}, to)
}

// step takes the edges that lead to a node, and returns those that lead on from it.
func (f *flat) step(n *node, parent *vertex, open []edge) []edge {
	var skip []edge
	if n.when != "" {
		guard := f.join(open, f.add(parent, test, n.guard()))
		open, skip = []edge{{from: guard, label: "yes"}}, []edge{{from: guard, label: "no"}}
	}
	if len(n.steps) > 0 {
		// The heading is a vertex, since edges would cross a cluster's own label.
		frame := f.add(parent, cluster)
		return append(f.body(n, frame, f.join(open, f.add(frame, heading, n.heading()...))), skip...)
	}
	v := f.join(open, f.add(parent, box, n.heading()...))
	for _, h := range n.halts {
		f.halt(v, parent, h)
	}
	for _, stop := range f.stops {
		if n.kind != each {
			*stop = append(*stop, edge{from: v, label: "stop", early: true})
		}
	}
	return append([]edge{{from: v}}, skip...)
}

func (f *flat) body(n *node, frame, head *vertex) (leaving []edge) {
	if n.stop != "" {
		f.stops = append(f.stops, &leaving)
	}
	open := []edge{{from: head}}
	for _, step := range n.steps {
		if open = f.step(step, frame, open); n.kind == cycle {
			after := f.meet(open, frame)
			open, leaving = []edge{{from: after}}, append(leaving, edge{from: after, label: "exit"})
		}
	}
	if n.stop != "" {
		f.stops = f.stops[:len(f.stops)-1]
	}
	if n.again != "" {
		last := f.meet(open, frame)
		f.join([]edge{{from: last, label: n.again, back: true}}, head)
		open = []edge{{from: last}}
	}
	switch {
	case len(n.halts) > 0:
		f.halt(open[0].from, frame, n.halts[0])
		return leaving
	case n.kind == cycle:
		open[0].label = n.exhausted
	case n.complete != "":
		needs := f.join(append(open, leaving...), f.add(frame, test, n.needs()))
		f.halt(needs, frame, incomplete)
		return []edge{{from: needs, label: "yes"}}
	}
	return append(open, leaving...)
}
