package driver

import (
	"context"
	"errors"

	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
	"bclaw/runtime/worker"
)

// turns is the driver's part that launches generations. Each flies in a
// goroutine of its own; all else, settling above all, happens one at a time.
type turns struct {
	// flights and sites are by slot.
	flights  map[string]*flight
	sites    map[string]string
	landings chan *flight
}

func newTurns() turns {
	return turns{flights: map[string]*flight{}, sites: map[string]string{}, landings: make(chan *flight)}
}

// flight is one generation that this driver has started.
type flight struct {
	seat       engine.Seat
	generation attempt.Generation
	order      worker.Order
	stop       context.CancelFunc

	// landed is set once the driver has heard of its end, and only then may the rest be read.
	landed  bool
	crossed bool
	back    worker.Return
	err     error
}

// await sees to it that the seats' generations are running, and returns the first news of one.
func (d *driver) await(seats []engine.Seat) (engine.Input, error) {
	// What the cells have decided is told before anything new starts.
	standings := make([]authority.Standing, len(seats))
	for i, seat := range seats {
		if d.flights[seat.Slot] != nil {
			continue
		}
		var err error
		if standings[i], err = d.Loop.Turns.Inspect(seat.ID, seat.Epoch); err != nil {
			return nil, err
		} else if d.abandoned(seat, standings[i]) {
			return d.recover(seat, standings[i])
		}
	}
	mayStart := d.stopping() == nil
	for i, seat := range seats {
		if d.flights[seat.Slot] == nil && mayStart {
			if err := d.takeOff(seat, standings[i].Generation); err != nil {
				return nil, err
			}
		}
	}
	if len(d.flights) == 0 {
		return nil, nil
	}
	f := d.land()
	// A turn that a cancellation interrupted gets no successor.
	if d.ctx.Err() != nil {
		if cancelled, err := d.Loop.Request(loops.Cancel).Read(); cancelled != nil || err != nil {
			return nil, err
		}
	}
	delete(d.flights, f.seat.Slot)
	return d.settle(f)
}

// recover deals with a generation that someone else launched, revoked or closed.
func (d *driver) recover(seat engine.Seat, standing authority.Standing) (engine.Input, error) {
	// A settlement has all that its worker left.
	if standing.Close != nil && standing.Close.Verdict == attempt.Settled {
		return engine.TurnClosed{Close: standing.Close}, nil
	}
	left, err := d.Launcher.Salvage(d.steady, standing.Generation.Site)
	if err != nil {
		return nil, err
	}
	failure := attempt.Failure{Cause: attempt.CauseCrash, Detail: "bclaw was stopped while the turn ran", Recap: d.Launcher.Recall(standing.Generation.Fence)}
	return d.fail(seat, remains{fence: standing.Generation.Fence, left: left}, failure)
}

// takeOff starts a generation: the successor that a close cell armed, or else a turn's first.
func (d *driver) takeOff(seat engine.Seat, armed *attempt.Generation) (err error) {
	var offer *loops.Offer
	outside := d.Loop.IsOutside(seat.Slot)
	if outside {
		if offer, err = d.Loop.OfferCell(seat.Turn).Rely(); err != nil {
			return err
		} else if offer != nil {
			armed = &offer.Generation
		}
	}
	if armed == nil {
		if d.sites[seat.Slot] == "" {
			d.sites[seat.Slot] = authority.NewSite()
		}
		armed = new(d.Loop.Turns.Mint(seat.ID, 0, d.sites[seat.Slot]))
	}
	d.sites[seat.Slot] = armed.Site
	order, err := d.order(seat, *armed)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(d.ctx)
	f := &flight{seat: seat, generation: *armed, order: order, stop: stop}
	d.flights[seat.Slot] = f
	// A person may close the generation while it runs.
	cells := d.Loop.Turns
	d.watch(ctx, func() bool { return cells.Closed(seat.ID, seat.Epoch) }, stop)
	fly := func() error { return d.fly(ctx, f) }
	if outside {
		o := d.outing(f, offer)
		fly = func() error { return d.host(ctx, o) }
	}
	go func() {
		f.err = fly()
		d.landings <- f
	}()
	return nil
}

// fly crosses the launch cell at the last moment, so that only a spawn can be in doubt after a crash.
func (d *driver) fly(ctx context.Context, f *flight) (err error) {
	if failure := f.seat.Failure; failure != nil && failure.Cause == attempt.CauseServer && f.seat.Attempts > 0 {
		d.sleep(ctx, d.Now().Add(backoff(f.seat.Attempts)))
	}
	if err := d.Launcher.Prepare(ctx, f.generation.Site, f.seat.From, f.order.Agent.Program); err != nil || ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	if f.crossed, err = d.Loop.Turns.Cross(f.generation, f.seat.From); !f.crossed {
		return err
	}
	f.back, err = d.Launcher.Launch(ctx, f.order)
	return err
}

func (d *driver) land() *flight {
	f := <-d.landings
	f.stop()
	f.landed = true
	return f
}

// ground ends every flight and closes none.
func (d *driver) ground() {
	for _, f := range d.flights {
		f.stop()
	}
	for _, f := range d.flights {
		for !f.landed {
			d.land()
		}
	}
}

// cancel closes generations whose results are not wanted, and keeps their work.
func (d *driver) cancel(seats []engine.Seat, why attempt.Failure) (inputs []engine.Input, err error) {
	d.ground()
	for _, seat := range seats {
		launch, err := d.Loop.Turns.Fence(seat.ID, seat.Epoch)
		if err != nil {
			return nil, err
		}
		r := remains{fence: launch.Generation.Fence}
		if f := d.flights[seat.Slot]; f != nil && f.crossed && f.err == nil {
			r.usage, r.left = f.back.Answer(&f.order.Contract).Usage, f.back.Tree
		} else if r.left, err = d.Launcher.Salvage(d.steady, launch.Generation.Site); err != nil {
			return nil, err
		}
		delete(d.flights, seat.Slot)
		input, err := d.fail(seat, r, why)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}
