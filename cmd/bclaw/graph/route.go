package graph

import (
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
)

// trace is what one loop did at a step.
type trace struct {
	// runs counts a phase's runs, the iterations of a cycle or an each, or a protocol's starts.
	runs int
	// after: the loop got past the step. exited: the cycle around it then ended.
	skipped, after, exited bool
	// repeated, exhausted and finished say how the step's own body ended, at one time or another.
	repeated, exhausted, finished bool
	// whole marks the outermost protocol, whose one run is not worth a count.
	whole bool
	// stopped is set on a phase after which a stop_when held.
	stopped bool
	// stands is set on the step at which the loop is, or ended short of completion.
	stands engine.Status
}

// Route is the way that a loop took through its graph.
type Route struct {
	traces map[string]*trace
}

func (r *Route) at(n *node) *trace {
	if r == nil {
		return &trace{}
	}
	return r.traces[n.name]
}

// Route follows a loop's events through the graph of its own protocol.
func (g Graph) Route(events []engine.Event, ending engine.Ending) *Route {
	r := &Route{traces: map[string]*trace{}}
	parents := map[string]string{}
	var index func(n *node)
	index = func(n *node) {
		r.traces[n.name] = &trace{}
		for _, step := range n.steps {
			parents[step.name] = n.name
			index(step)
		}
	}
	index(g.root)
	r.traces[""] = &trace{runs: 1, whole: true}

	// latest holds the step that each container was last at.
	latest, stands := map[string]*trace{}, r.traces[""]
	for _, e := range events {
		for _, d := range e.Gates {
			switch {
			case d.Gate == evidence.ExitWhen && d.Passed:
				latest[d.Step].exited = true
			case d.Gate == evidence.StopWhen && d.Passed:
				stands.stopped = true
			case d.Gate == evidence.CompleteWhen:
				stands = r.traces[d.Step]
				stands.finished = true
			}
		}
		name := e.About()
		if name == "" {
			continue
		}
		t := r.traces[name]
		switch e.Kind {
		case engine.PhaseEntered, engine.StepEntered, engine.IterationStarted:
			t.runs++
			t.repeated = t.repeated || e.Kind == engine.IterationStarted && e.Iteration > 1
		case engine.StepSkipped:
			t.skipped = true
		case engine.PhaseAdvanced, engine.StepCompleted:
			t.after, t.finished = true, true
		case engine.MaxIterationsReached, engine.CycleStalled:
			t.exhausted = true
		default:
			continue
		}
		latest[parents[name]], stands = t, t
	}
	if ending.Status == engine.Completed {
		r.traces[""].after, r.traces[""].finished = true, true
	} else {
		stands.stands = ending.Status
	}
	return r
}
