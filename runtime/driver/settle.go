package driver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/protect"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
)

// settle judges what a flight brought back, and closes its generation.
func (d *driver) settle(f *flight) (engine.Input, error) {
	if setup, ok := errors.AsType[*worker.SetupError](f.err); ok {
		return engine.TurnHalted{Turn: f.seat.Turn, Failure: attempt.Failure{Cause: attempt.CauseSetup, Detail: setup.Detail}}, nil
	}
	// One that lost the race to cross is found in the cells next time.
	if f.err != nil || !f.crossed {
		return nil, f.err
	}
	back := f.back
	answer := f.order.Contract.Read(back.File, back.Final)
	failure := cmp.Or(back.Failure, answer.Failure, d.trespass(f, answer))
	var merged *tree.Snapshot
	if failure == nil {
		var err error
		if merged, failure, err = d.merge(f); err != nil {
			return nil, err
		}
	}
	if failure != nil {
		failure.Offered = len(answer.Artifacts) > 0 || answer.Failure != nil && answer.Failure.Offered
		return d.fail(f.seat, f.generation, *failure, answer.Usage, back.Tree)
	}

	result, err := d.storeResult(answer)
	if err != nil {
		return nil, err
	}
	if !f.order.Contract.Writes && len(back.Changes) > 0 {
		result.Dropped = tree.Describe(back.Changes)
	}
	// The fence is the one that came back, so the authority refuses a result from any other generation.
	return d.close(f.seat, attempt.Close{Verdict: attempt.Settled, Fence: back.Fence, Usage: answer.Usage, Result: result, Tree: merged})
}

// trespass finds changes that void a result.
func (d *driver) trespass(f *flight, answer worker.Answer) *attempt.Failure {
	slot, _ := d.Loop.Plan.Slot(f.seat.Slot)
	changes, why := slices.Clone(f.back.Changes), ""
	switch writes := f.order.Contract.Writes; {
	case writes && len(slot.Scope) > 0:
		changes = slices.DeleteFunc(changes, func(c tree.Change) bool { return protect.Matches(slot.Scope, c.Path) })
		why = "it changed paths outside the slot's scope: "
	case !writes && answer.Verdict != "":
		changes, why = tree.Tracked(changes), "the verdict is void, because the turn changed tracked files: "
	}
	if why == "" || len(changes) == 0 {
		return nil
	}
	return &attempt.Failure{Cause: attempt.CauseInvalid, Detail: why + tree.Describe(changes)}
}

// merge returns the loop's tree with a flight's changes in it, or nil if it made none.
func (d *driver) merge(f *flight) (*tree.Snapshot, *attempt.Failure, error) {
	lane, current := f.back.Tree, d.Loop.Tree
	switch {
	case !f.order.Contract.Writes || lane.Tree == f.seat.From.Tree:
		return nil, nil, nil
	case current == f.seat.From:
		return &lane, nil, nil
	}
	merged, conflicts, err := d.Repo.Merge(d.steady, current, lane, "Merge the lane of "+f.seat.Slot)
	if len(conflicts) > 0 {
		detail := "its changes conflict with those of a lane that finished first, in " + tree.List(conflicts)
		return nil, &attempt.Failure{Cause: attempt.CauseConflict, Detail: detail}, err
	}
	return &merged, nil, err
}

// storeResult makes the answer's long bodies durable, ahead of the cell that names them.
func (d *driver) storeResult(answer worker.Answer) (*attempt.Result, error) {
	summary, err := d.Loop.PutBody([]byte(answer.Summary))
	if err != nil {
		return nil, err
	}
	result := &attempt.Result{Summary: summary, Question: fmt.Sprintf("%.8000s", answer.Question), Verdict: answer.Verdict, Signal: answer.Signal}
	for _, artifact := range answer.Artifacts {
		body, err := d.Loop.PutBody([]byte(artifact.Body))
		if err != nil {
			return nil, err
		}
		result.Artifacts = append(result.Artifacts, attempt.Draft{Type: artifact.Type, Body: body, Addresses: artifact.Addresses})
	}
	return result, nil
}

// fail closes a generation that gave no result, and keeps what it left under a ref.
func (d *driver) fail(seat engine.Seat, generation attempt.Generation, failure attempt.Failure, usage attempt.Usage, left tree.Snapshot) (engine.Input, error) {
	phase := d.Loop.Current().Phase
	if phase.Writes && left.Tree != "" && left.Tree != seat.From.Tree {
		failure.Kept = fmt.Sprintf("refs/bclaw/%s/%s.%d", d.Loop.Loop, seat.ID, seat.Epoch)
		if err := d.Repo.Keep(d.steady, failure.Kept, left.Commit); err != nil {
			return nil, err
		}
	}
	verdict := attempt.Retry
	switch {
	case failure.Cause == attempt.CauseNotNeeded:
		verdict = attempt.Cancelled
	case phase.Work.Effects == plan.EffectsExternal:
		return engine.TurnLost{Turn: seat.Turn, Failure: failure, Usage: usage}, nil
	case failure.Cause == attempt.CauseCrash || failure.Cause == attempt.CauseInterrupted:
		verdict = attempt.Takeover
	}
	return d.close(seat, attempt.Close{Verdict: verdict, Fence: generation.Fence, Usage: usage, Failure: &failure})
}

// close races for the close cell. Whoever wins, the engine is told what the cell holds.
func (d *driver) close(seat engine.Seat, decision attempt.Close) (engine.Input, error) {
	held, err := d.Loop.Turns.Close(decision, newSite())
	if err != nil {
		return nil, err
	}
	// Only a site whose last turn ended well is used again.
	if site := d.sites[seat.Slot]; held.Verdict != attempt.Settled && site != "" {
		d.Launcher.Release(site)
		delete(d.sites, seat.Slot)
	}
	return engine.TurnClosed{Close: held}, nil
}
