package driver

import (
	"context"
	"errors"
	"fmt"

	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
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

	// These are set when it lands.
	crossed bool
	back    worker.Return
	err     error
}

func newSite() string { return authority.Token(8) }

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
		} else if standings[i].Launch != nil {
			return d.recover(seat, standings[i])
		}
	}
	for i, seat := range seats {
		if d.flights[seat.Slot] == nil && d.ctx.Err() == nil {
			if err := d.takeOff(seat, standings[i].Generation); err != nil {
				return nil, err
			}
		}
	}
	if len(d.flights) == 0 {
		return nil, nil
	}
	return d.settle(d.landed())
}

// recover deals with a generation that someone else launched, revoked or closed.
func (d *driver) recover(seat engine.Seat, standing authority.Standing) (engine.Input, error) {
	if standing.Close != nil {
		return engine.TurnClosed{Close: standing.Close}, nil
	}
	left, err := d.Launcher.Salvage(d.steady, standing.Generation.Site)
	if err != nil {
		return nil, err
	}
	failure := attempt.Failure{Cause: attempt.CauseCrash, Detail: "bclaw was stopped while the turn ran"}
	return d.fail(seat, *standing.Generation, failure, attempt.Usage{}, left)
}

// takeOff starts a generation: the successor that a close cell armed, or else a turn's first.
func (d *driver) takeOff(seat engine.Seat, armed *attempt.Generation) error {
	if armed == nil {
		if d.sites[seat.Slot] == "" {
			d.sites[seat.Slot] = newSite()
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
	go func() {
		f.err = d.fly(ctx, f)
		d.landings <- f
	}()
	return nil
}

// fly crosses the launch cell at the last moment, so that only a spawn can be in doubt after a crash.
func (d *driver) fly(ctx context.Context, f *flight) (err error) {
	if err := d.Launcher.Prepare(ctx, f.generation.Site, f.seat.From, f.order.Agent.Program); err != nil || ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	if f.crossed, err = d.Loop.Turns.Cross(f.generation, f.seat.From); !f.crossed {
		return err
	}
	f.back, err = d.Launcher.Launch(ctx, f.order)
	return err
}

func (d *driver) landed() *flight {
	f := <-d.landings
	f.stop()
	delete(d.flights, f.seat.Slot)
	return f
}

// groundFlights ends every flight and closes none: a later driver takes them over.
func (d *driver) groundFlights() {
	for _, f := range d.flights {
		f.stop()
	}
	for len(d.flights) > 0 {
		d.landed()
	}
}

// cancel closes a generation whose result is no longer needed.
func (d *driver) cancel(seat engine.Seat) (engine.Input, error) {
	// Every flight is to be cancelled, so all can be ended at once.
	d.groundFlights()
	generation, err := d.Loop.Turns.Fence(seat.ID, seat.Epoch)
	if err != nil {
		return nil, err
	}
	left, err := d.Launcher.Salvage(d.steady, generation.Site)
	if err != nil {
		return nil, fmt.Errorf("keeping the work of %s: %w", seat.Slot, err)
	}
	failure := attempt.Failure{Cause: attempt.CauseNotNeeded, Detail: "another slot answered first"}
	return d.fail(seat, generation, failure, attempt.Usage{}, left)
}
