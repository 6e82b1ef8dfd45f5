package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
	"bclaw/runtime/protect"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
)

// settle judges what a flight brought back, and closes its generation.
func (d *driver) settle(f *flight) (engine.Input, error) {
	if setup, ok := errors.AsType[*worker.SetupError](f.err); ok {
		return engine.TurnHalted{Turn: f.seat.Turn, Failure: attempt.Failure{Cause: attempt.CauseSetup, Detail: setup.Detail}}, nil
	}
	// One that was stopped before it crossed, or lost the race to, is found in the cells next time.
	if !f.crossed && errors.Is(f.err, context.Canceled) {
		return nil, nil
	} else if f.err != nil || !f.crossed {
		return nil, f.err
	}
	back := f.back
	answer := back.Answer(&f.order.Contract)
	failure := cmp.Or(back.Failure, answer.Failure, d.trespass(f, answer))
	var merged *tree.Snapshot
	if failure == nil {
		var err error
		if merged, failure, err = d.merge(f); err != nil {
			return nil, err
		}
	}
	if failure != nil {
		failure.Recap = back.Recap
		failure.Offered = len(answer.Artifacts) > 0 || answer.Failure != nil && answer.Failure.Offered
		return d.fail(f.seat, remains{f.generation.Fence, answer.Usage, back.Tree, back.Denied}, *failure)
	}

	result, err := d.storeResult(answer)
	if err != nil {
		return nil, err
	}
	if !f.order.Contract.Writes && len(back.Changes) > 0 {
		result.Dropped = tree.Describe(back.Changes)
	}
	// The fence is the one that came back, so the authority refuses a result from any other generation.
	return d.close(f.seat, attempt.Close{Verdict: attempt.Settled, Fence: back.Fence, Usage: answer.Usage, Denied: back.Denied, Result: result, Tree: merged}, back.Tree)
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

// remains is what there is of a generation that gave no result.
type remains struct {
	fence  attempt.Fence
	usage  attempt.Usage
	left   tree.Snapshot
	denied []string
}

// keep puts a generation's changes under a ref, which it returns. It is empty if there are none.
func (d *driver) keep(seat engine.Seat, left tree.Snapshot) (string, error) {
	if !d.Loop.Current().Phase.Writes || left.Tree == "" || left.Tree == seat.From.Tree {
		return "", nil
	}
	ref := loops.KeptRef(d.Loop.Loop, seat.ID.At(seat.Epoch))
	return ref, d.Repo.Keep(d.steady, ref, left.Commit)
}

// fail closes a generation that gave no result, and keeps what it left under a ref.
func (d *driver) fail(seat engine.Seat, r remains, failure attempt.Failure) (_ engine.Input, err error) {
	if failure.Kept, err = d.keep(seat, r.left); err != nil {
		return nil, err
	}
	verdict := attempt.Retry
	switch failure.Cause {
	case attempt.CauseNotNeeded, attempt.CauseCancelled:
		verdict = attempt.Cancelled
	case attempt.CauseCrash, attempt.CauseInterrupted:
		verdict = attempt.Takeover
	default:
	}
	if verdict != attempt.Cancelled && d.Loop.Current().Phase.Work.Effects == plan.EffectsExternal {
		// Only a person may give a successor to a generation that may have acted.
		standing, err := d.Loop.Turns.Inspect(seat.ID, seat.Epoch)
		if err != nil {
			return nil, err
		} else if standing.Close == nil && standing.Launch.Verdict == authority.Crossed {
			d.release(seat)
			return engine.TurnLost{Turn: seat.Turn, Failure: failure, Usage: r.usage}, nil
		}
	}
	return d.close(seat, attempt.Close{Verdict: verdict, Fence: r.fence, Usage: r.usage, Denied: r.denied, Failure: &failure}, r.left)
}

// close races for the close cell. Whoever wins, the engine is told what the cell holds.
func (d *driver) close(seat engine.Seat, decision attempt.Close, left tree.Snapshot) (engine.Input, error) {
	held, won, err := d.Loop.Turns.Close(decision)
	if err == nil && !won && held.Launched && held.Failure != nil && held.Failure.Cause == attempt.CauseOperator {
		err = d.late(seat, decision, left, held)
	}
	if err != nil {
		return nil, err
	}
	// Only a site whose last turn ended well, and whose worker is known to be gone, is used again.
	if held.Verdict != attempt.Settled || d.Loop.IsOutside(seat.Slot) {
		d.release(seat)
	}
	return engine.TurnClosed{Close: held}, nil
}

// late records what came of a generation that a person had fenced. The engine
// learns of it only what it cost and where its changes are kept.
func (d *driver) late(seat engine.Seat, lost attempt.Close, left tree.Snapshot, held *attempt.Close) error {
	kept, err := d.keep(seat, left)
	if err != nil {
		return err
	}
	late, _, err := d.Loop.Turns.LateCell(seat.ID, seat.Epoch).Decide(&attempt.Late{Fence: lost.Fence, Usage: lost.Usage, Result: lost.Result, Kept: kept})
	if err == nil {
		held.Usage, held.Failure.Kept = late.Usage, late.Kept
	}
	return err
}

func (d *driver) release(seat engine.Seat) {
	if site := d.sites[seat.Slot]; site != "" {
		d.Launcher.Release(site)
		delete(d.sites, seat.Slot)
	}
}
