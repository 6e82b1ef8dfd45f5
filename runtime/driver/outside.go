package driver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
)

// abandoned reports whether a generation has a launch cell that this driver can only close.
// An outside worker needs no driver, so its generation goes on for as long as its site is there.
func (d *driver) abandoned(seat engine.Seat, standing authority.Standing) bool {
	if standing.Launch == nil {
		return false
	}
	alive := standing.Close == nil && standing.Launch.Verdict == authority.Crossed && seat.Stage == engine.Dispatched
	return !alive || !d.Loop.IsOutside(seat.Slot) || !d.Host.Holds(standing.Generation.Site)
}

// outing is a flight that an outside worker makes. It holds what its goroutine may not read from the state.
type outing struct {
	*flight
	offer *loops.Offer
	// draining reports whether a person has asked for a pause, which need not wait for an outside worker.
	draining func() bool
	// broke is when the budget of time runs out, if there is one.
	broke time.Time
}

func (d *driver) outing(f *flight, offer *loops.Offer) outing {
	o := outing{flight: f, offer: offer, draining: d.Loop.Request(loops.Drain).Taken}
	if wall := d.Loop.Plan.Budget.Wall; wall > 0 {
		o.broke = d.Now().Add(time.Duration(wall - d.Loop.Spend.Wall))
	}
	return o
}

// host offers a generation unless an earlier driver has, and waits for its result.
// If it ends with neither a result nor a failure, the cells say what has become of it.
func (d *driver) host(ctx context.Context, o outing) error {
	if o.offer == nil {
		if err := d.offer(ctx, o.flight); err != nil {
			return err
		}
	} else if !d.Host.Holds(o.generation.Site) {
		_, err := d.Loop.Turns.Fence(o.seat.ID, o.seat.Epoch)
		return err
	}
	var due time.Time
	for ; ctx.Err() == nil && !o.draining(); d.sleep(ctx, d.Now().Add(d.Poll)) {
		result, err := d.Loop.ResultCell(o.seat.Turn).Rely()
		if err != nil {
			return err
		} else if result != nil {
			text, err := d.Loop.ReadBody(*result)
			if err == nil {
				o.back, err = d.Host.Reclaim(d.steady, o.order, o.seat.From, []byte(text))
			}
			o.crossed = true
			return err
		}
		switch standing, err := d.Loop.Turns.Inspect(o.seat.ID, o.seat.Epoch); {
		case err != nil || standing.Launch != nil && standing.Launch.Verdict == authority.Revoked:
			return err
		case !o.broke.IsZero() && d.Now().After(o.broke):
			return d.giveUp(o.flight, "the budget of time ran out before a result was handed in")
		case standing.Launch == nil:
		case due.IsZero():
			due = d.Now().Add(o.order.Timeout)
		case d.Now().After(due):
			return d.giveUp(o.flight, fmt.Sprintf("the outside worker handed nothing in within %s", o.order.Timeout))
		}
	}
	return nil
}

func (d *driver) offer(ctx context.Context, f *flight) error {
	if err := d.Launcher.Prepare(ctx, f.generation.Site, f.seat.From, f.order.Agent.Program); err != nil || ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	dir, brief, err := d.Host.Lend(f.order)
	if err != nil {
		return err
	}
	offer := loops.Offer{Generation: f.generation, From: f.seat.From, Programs: d.Loop.Turns.Programs, Dir: dir}
	if offer.Brief, err = d.Loop.PutBody([]byte(brief)); err != nil {
		return err
	}
	if offer.Contract, err = d.Loop.PutBody(plan.Canonical(f.order.Contract)); err != nil {
		return err
	}
	_, err = d.Loop.OfferCell(f.seat.Turn).Publish(&offer)
	return err
}

// giveUp ends a flight as one that has timed out, taken or not.
func (d *driver) giveUp(f *flight, why string) error {
	launch, err := d.Loop.Turns.Fence(f.seat.ID, f.seat.Epoch)
	if err != nil {
		return err
	}
	f.generation.Fence, f.crossed = launch.Generation.Fence, true
	f.back.Failure = &attempt.Failure{Cause: attempt.CauseTimeout, Detail: why}
	f.back.Tree, err = d.Launcher.Salvage(d.steady, f.generation.Site)
	return err
}
