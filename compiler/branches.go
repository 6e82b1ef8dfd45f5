package compiler

import (
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// Way is one of the ways in which a run can go on from a step. It ends a sentence about the step.
type Way string

// The ways.
const (
	Runs       Way = "runs"
	Skipped    Way = "is skipped"
	GateOpens  Way = "passes its gate"
	GateShuts  Way = "finds its gate shut"
	Rejected   Way = "is rejected"
	Repeats    Way = "goes round again"
	Exits      Way = "ends by exit_when"
	RunsOut    Way = "runs out of iterations"
	Stalls     Way = "stalls"
	Stops      Way = "ends by stop_when"
	Completes  Way = "meets complete_when"
	Incomplete Way = "misses complete_when"
)

// Branch is one way out of a choice that a protocol makes.
type Branch struct {
	// Step is the full name, which is empty for the outermost protocol.
	Step string
	Way  Way
	// Owner and Range say where the choice is written, and are the same in every use of a protocol.
	Owner string
	Range lang.Range
}

// branches lists those in the user's files: a built-in protocol has tests of its own.
func (s *subject) branches() (found []Branch) {
	add := func(step string, owner site, attr string, ways ...Way) {
		if at := owner.at(attr).Range; at.Source != nil && !at.Source.IsBuiltin() {
			for _, way := range ways {
				found = append(found, Branch{step, way, owner.block.Title(), at})
			}
		}
	}
	endings := func(step string, p *plan.Protocol) {
		if p.StopWhen != nil {
			add(step, s.protocolSite(p), "stop_when", Stops)
		}
		if p.CompleteWhen != nil {
			add(step, s.protocolSite(p), "complete_when", Completes, Incomplete)
		}
	}
	endings("", s.protocol)
	for _, st := range s.allSteps {
		if st.When != nil {
			add(st.Name, st.site, "when", Runs, Skipped)
		}
		switch {
		case st.Use != nil:
			endings(st.Name, st.Use)
		case st.Phase != nil:
			if st.Phase.Gate != nil {
				add(st.Name, st.site, "gate", GateOpens, GateShuts)
			}
			if st.Phase.Ask != "" {
				add(st.Name, st.site, "ask", Rejected)
			}
		case st.Cycle != nil:
			add(st.Name, st.site, "exit_when", Exits)
			if st.Cycle.MaxIterations > 1 {
				add(st.Name, st.site, "exit_when", Repeats)
			}
			add(st.Name, st.site, "max_iterations", RunsOut)
			// An override that leaves the stall alone has the place of the cycle, but did not write it.
			overridden := s.overrides[st.Step] != nil && !st.has("stall_after")
			if st.Cycle.CanStall() && !overridden {
				add(st.Name, st.site, "stall_after", Stalls)
			}
		}
	}
	return found
}
