package engine

import (
	"fmt"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/evidence"
)

// advance either records at least one event, or returns the effect that the loop waits for.
func (e *Engine) advance() Effect {
	switch at := e.at; {
	case e.position != inside:
		e.leave(at)
	case at.Phase == nil:
		e.enter(at.first)
	default:
		return e.work()
	}
	return nil
}

func (e *Engine) enter(step *node) {
	switch {
	case step.When != nil && !e.holds(evidence.When, step, step.When, nil):
		e.record(step, Event{Kind: StepSkipped})
	case step.Phase != nil:
		e.record(step, Event{Kind: PhaseEntered})
	case step.Use != nil:
		e.record(step, Event{Kind: StepEntered})
	case step.Each != nil && len(step.Each.Items) == 0:
		e.record(step, Event{Kind: StepCompleted})
	default:
		e.record(step, Event{Kind: IterationStarted, Iteration: 1})
	}
}

// leave finds what follows a step that has ended.
func (e *Engine) leave(step *node) {
	if e.position == passed {
		if stopped := e.stopped(step.parent); stopped != nil {
			e.finish(stopped)
			return
		}
	}
	parent, frame := step.parent, e.innermost()
	switch {
	case parent.Cycle != nil && e.holds(evidence.ExitWhen, parent, parent.Cycle.ExitWhen, frame):
		e.record(parent, Event{Kind: StepCompleted})
	case step.next != nil:
		e.enter(step.next)
	case parent.Cycle != nil:
		e.repeat(parent, frame)
	case parent.Use != nil:
		e.finish(parent)
	case frame.iteration < len(parent.Each.Items):
		e.record(parent, Event{Kind: IterationStarted, Iteration: frame.iteration + 1})
	default:
		e.record(parent, Event{Kind: StepCompleted})
	}
}

// stopped returns the outermost protocol around a step whose stop_when holds.
func (e *Engine) stopped(step *node) *node {
	if step == nil {
		return nil
	}
	if outer := e.stopped(step.parent); outer != nil {
		return outer
	}
	if step.Use != nil && step.Use.StopWhen != nil && e.holds(evidence.StopWhen, step, step.Use.StopWhen, nil) {
		return step
	}
	return nil
}

// repeat follows an iteration that ended with the cycle's exit shut.
func (e *Engine) repeat(step *node, frame *frame) {
	cycle, unmet := step.Cycle, e.unmet()
	kind, reason := MaxIterationsReached, MaxIterations
	detail := fmt.Sprintf("cycle %q used all %d of its iterations", step.Name, cycle.MaxIterations)
	switch {
	case cycle.StallAfter > 0 && e.stalls(frame) >= cycle.StallAfter:
		kind, reason = CycleStalled, Stalled
		detail = fmt.Sprintf("cycle %q made no new tree in %d iterations in a row", step.Name, cycle.StallAfter)
	case frame.iteration < cycle.MaxIterations:
		e.record(step, Event{Kind: IterationStarted, Iteration: frame.iteration + 1})
		return
	}
	e.record(step, Event{Kind: kind, Iteration: frame.iteration})
	if cycle.OnExhausted != plan.ExhaustedContinue {
		e.end(Blocked, reason, detail+"; "+unmet)
	}
}

// finish ends a protocol: the whole loop's, or one that a use inlined.
func (e *Engine) finish(step *node) {
	if when := step.Use.CompleteWhen; when != nil && !e.holds(evidence.CompleteWhen, step, when, nil) {
		e.end(Blocked, Incomplete, fmt.Sprintf("protocol %q ended without its complete_when; %s", step.Use.Name, e.unmet()))
	} else if step != e.root {
		e.record(step, Event{Kind: StepCompleted})
	} else if fault := e.unproven(); fault != "" {
		e.end(Blocked, Incomplete, fault)
	} else {
		e.end(Completed, "", "")
	}
}

// unproven says why this run must not count as a success, or "". The checker
// has proved that no run gets here, but a promise does not rest on one proof.
func (e *Engine) unproven() string {
	if e.Tree.Tree == e.Start.Tree {
		return ""
	}
	var proofs []*plan.Condition
	for _, proof := range e.proofs {
		proofs = append(proofs, &plan.Condition{Test: &proof})
	}
	if e.Plan.Protocol.Unverified == "" {
		const fault = "unverified-success: the tree changed and nothing vouches for it"
		if len(proofs) == 0 {
			return fault
		}
		if !e.holds(evidence.Proof, e.root, &plan.Condition{Any: proofs}, nil) {
			return fault + "; " + e.unmet()
		}
	}
	for _, proof := range e.proofs {
		run := e.Ledger.LatestRun(proof.Command)
		if run != nil && run.Outcome == evidence.Green && run.Envelope.Subject.TreeVersion != e.TreeVersion {
			return fmt.Sprintf("stale-evidence: the tree changed after %q passed, and it did not run again", proof.Command)
		}
	}
	return ""
}

// holds tests a condition on the evidence of one iteration, or of the whole loop if that is nil.
func (e *Engine) holds(gate evidence.Gate, step *node, condition *plan.Condition, iteration *frame) bool {
	var window evidence.Window
	since := 0
	if iteration != nil {
		window, since = evidence.Window{From: iteration.evidence, Iteration: e.iterationPath()}, iteration.clock
	}
	decision := e.evaluator.Decide(gate, step.Name, condition, evidence.Scene{
		Now: e.now, Ledger: &e.Ledger, Tree: e.Tree.Tree, TreeVersion: e.TreeVersion, Author: e.Author, Window: window,
		Progress: func(test plan.Test) string { return e.progress(test, step, since) },
	})
	e.decisions = append(e.decisions, decision)
	return decision.Passed
}

// unmet says why the condition just tested does not hold.
func (e *Engine) unmet() string { return strings.Join(e.decisions[len(e.decisions)-1].Unmet, "; ") }

// progress says why a test of the loop's own state fails, or "". Phases count if they ran after since.
func (s *State) progress(test plan.Test, step *node, since int) string {
	ran := func(phase string) bool { return s.runs[phase].clock > since }
	switch test.Is {
	case plan.TreeChanged:
		start := s.Start.Tree
		if each := s.eachAround(step); each != nil {
			start = each.tree
		}
		return unless(s.Tree.Tree != start, "the tree is as it started")
	case plan.MinIterations:
		return unless(s.iterations[test.Step] >= test.N, fmt.Sprintf("it has begun %d", s.iterations[test.Step]))
	case plan.PhaseReached:
		return unless(ran(test.Step), "it has not run")
	case plan.NoNewArtifacts:
		noisy := func(phase string) bool { return ran(phase) && !s.runs[phase].quiet }
		producers := s.producers[test.Type]
		return unless(slices.ContainsFunc(producers, ran) && !slices.ContainsFunc(producers, noisy),
			"no round after the first has ended with nothing new")
	default:
		return "this bclaw does not know that condition"
	}
}

func unless(holds bool, why string) string {
	if holds {
		return ""
	}
	return why
}
