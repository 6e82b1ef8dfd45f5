package engine

import (
	"cmp"
	"fmt"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
)

// work carries the current phase on, and tests its gate once it has run.
func (e *Engine) work() Effect {
	phase, v := e.at.Phase, &e.Visit
	switch {
	case e.Question != nil:
		e.end(Paused, AwaitingPerson, e.Question.Text)
	case phase.Work != nil:
		return e.takeTurns(phase.Work)
	case phase.Ask != "" && v.done == 0:
		question := Question{Text: phase.Ask}
		if e.Latest != nil {
			question.Shown = e.Latest.ID
		}
		e.ask(question)
	case phase.Ask != "" && v.failed && !e.Names(plan.Test{Is: plan.Approved, Step: e.at.Name}):
		e.end(Blocked, Rejected, fmt.Sprintf("a person said no to %q", phase.Ask))
	case phase.Writes && v.failed:
		e.end(Paused, GateShut, fmt.Sprintf("the command %q failed in phase %q", phase.Run[v.done-1], e.at.Name))
	case v.done < len(phase.Run):
		return RunCommand{phase.Run[v.done], phase.Writes}
	case phase.Emit == plan.EmitLatest && v.done == 0:
		var latest Emitted
		if e.Latest != nil {
			latest.Body = &e.Latest.Body
		}
		latest.take(e)
	case phase.Emit != "" && v.done == 0:
		return EmitArtifact{phase.Emit}
	default:
		e.testGate()
	}
	return nil
}

// ask names a question after what it is about. A person may answer one that a power loss
// then takes from the journal, and that answer must not fit a different one asked in its place.
func (e *Engine) ask(question Question) {
	about := fmt.Appendf(nil, "%q %q %q %q", e.at.Name, e.Tree.Tree, question.Slot, question.Text)
	if question.Shown != "" {
		about = append(about, e.Latest.Body.Digest...)
	}
	question.ID = fmt.Sprintf("question_%d_%.16s", len(e.Exchanges)+1, plan.Sum(about).Hex())
	e.record(e.at, Event{Kind: QuestionAsked, Question: &question})
}

func (e *Engine) testGate() {
	phase := e.at.Phase
	gate := phase.Gate
	var window *frame
	switch {
	case gate == nil && phase.Produces != "":
		// The artifact must come from this very run of the phase.
		gate = &plan.Condition{Test: &plan.Test{Is: plan.ArtifactProduced, Type: phase.Produces, Step: e.at.Name}}
		window = &frame{evidence: e.Visit.evidence}
	case e.at.parent.Iterates():
		window = e.innermost()
	}
	if gate == nil || e.holds(evidence.PhaseGate, e.at, gate, window) {
		e.record(e.at, Event{Kind: PhaseAdvanced})
		return
	}

	reason, detail := GateShut, fmt.Sprintf("the gate of phase %q is shut; %s", e.at.Name, e.unmet())
	var again []string
	switch work := phase.Work; {
	case phase.Emit == plan.EmitDiff && len(e.Ledger.Items) == e.Visit.evidence:
		detail = fmt.Sprintf("phase %q has nothing to show: the tree is the same as at the diff base, %.12s", e.at.Name, e.DiffBase)
	case work == nil:
	case work.Effects == plan.EffectsExternal:
		reason = ExternalEffects
	// A reviewer who has given a verdict is never pressed for another.
	case phase.Produces != plan.TypeVerdict:
		for _, seat := range e.Visit.Seats {
			if seat.Attempts < work.Attempts {
				again = append(again, seat.Slot)
			}
		}
	}
	e.record(e.at, Event{Kind: PhaseAdvanceBlocked, Again: again})
	if len(again) == 0 {
		e.end(Paused, reason, detail)
	}
}

// takeTurns launches what may be launched. The loop stops only when nothing
// runs any more, so that no slot's trouble costs another slot its work.
func (e *Engine) takeTurns(work *plan.Work) Effect {
	v := &e.Visit
	settled := len(v.At(Settled))
	if settled+len(v.At(Excused)) == len(v.Seats) || work.AdvanceWhen == plan.AdvanceAny && settled > 0 {
		if open := v.Open(); len(open) > 0 {
			return CancelTurns{open}
		}
		e.testGate()
		return nil
	}

	var stop Ending
	for _, seat := range v.Seats {
		running := len(v.At(Dispatched))
		// A lane that met a conflict runs alone, so that it cannot meet another.
		conflicted := seat.Failure != nil && seat.Failure.Cause == attempt.CauseConflict
		if hindrance := e.hindrance(seat, work, running); hindrance.Status != "" {
			stop = cmp.Or(stop, hindrance)
		} else if seat.Stage == Due && (!conflicted && !e.stopping || running == 0) {
			e.record(e.at, Event{Kind: TurnDispatched, Turn: &seat.Turn})
		}
	}
	if running := v.At(Dispatched); len(running) > 0 {
		return AwaitTurns{running}
	}
	if asking := v.At(Asking); len(asking) > 0 {
		e.ask(Question{Text: asking[0].Question, Slot: asking[0].Slot})
	} else {
		e.end(stop.Status, stop.Reason, stop.Detail)
	}
	return nil
}

// hindrance says how the loop must stop because this seat cannot be launched; it is zero if nothing is in the way.
func (e *Engine) hindrance(seat Seat, work *plan.Work, running int) Ending {
	if seat.Stage != Due && seat.Stage != Stranded {
		return Ending{}
	}
	who := fmt.Sprintf("%s in phase %q", seat.Slot, e.at.Name)
	if seat.Stage == Stranded {
		return Ending{Paused, ExternalEffects, fmt.Sprintf("%s did not finish, and may have acted outside the repository: %s", who, seat.Failure.Detail)}
	}
	if spent := e.Spend.exceeds(e.Plan.Budget, running); spent != "" {
		return Ending{Blocked, OverBudget, spent}
	}
	switch {
	case seat.hold != "":
		return Ending{Paused, seat.hold, seat.Failure.Detail}
	case seat.Attempts >= work.Attempts:
		return Ending{Paused, AttemptsExhausted, fmt.Sprintf("%s has used all %d of its attempts; the last: %s", who, work.Attempts, seat.Failure.Detail)}
	}
	return Ending{}
}
