package project

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"bclaw/runtime/driver"
	"bclaw/runtime/engine"
	"bclaw/runtime/local"
	"bclaw/runtime/loops"
	"bclaw/runtime/paths"
	"bclaw/runtime/store"
)

// patience is how long a driver gets to heed a request that interrupts.
const patience = 30 * time.Second

// Stop pauses or cancels a loop, and returns it once it has stopped. If no one drives it, this
// process does what is left to do; otherwise waiting is called, once the driver has been asked.
func (p *Project) Stop(ctx context.Context, id string, wish loops.Wish, note string, waiting func()) (*loops.Loop, error) {
	if err := p.Claim(); err != nil {
		return nil, err
	}
	waiting = sync.OnceFunc(waiting)
	for began := time.Now(); ; {
		// Asked first: a driver that has gone has written all that it will.
		holder := p.Store.Driver(id)
		l, err := p.Store.Read(id)
		if err != nil || l.Status.Closed() || wish != loops.Cancel && l.Status == engine.Paused && holder == nil {
			return l, err
		}
		if request := l.Request(wish); !request.Taken() {
			if _, err := request.Publish(&loops.Request{At: Now(), Note: note}); err != nil {
				return nil, err
			}
		}
		if holder == nil {
			if err := p.windDown(ctx, id); !errors.As(err, new(*store.LockedError)) && err != nil {
				return nil, err
			}
			continue
		}
		if wish != loops.Drain && time.Since(began) > patience {
			return nil, fmt.Errorf("%w drives loop %s and has not stopped. The request stands; if the process is stuck, end it and ask again", holder, id)
		}
		waiting()
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(poll):
		}
	}
}

// TakeOver fences a generation, and returns its seat. A driver ends the worker; if there is none, this does.
func (p *Project) TakeOver(id string, order loops.Takeover) (seat engine.Seat, err error) {
	if err := p.Claim(); err != nil {
		return seat, err
	}
	l, err := p.Store.Read(id)
	if err != nil {
		return seat, err
	}
	if seat, err = l.TakeOver(order, Now()); err != nil || l.Driver() != nil {
		return seat, err
	}
	if err := p.endStrays(id); err != nil && !errors.As(err, new(*store.LockedError)) {
		return seat, fmt.Errorf("the turn is taken over, but its worker may still be running: %w", err)
	}
	return seat, nil
}

// endStrays ends what a dead driver left running. It does not read the loop, so that may be damaged.
func (p *Project) endStrays(id string) error {
	if !paths.Exists(p.Store.FamilyDir(id)) {
		return nil
	}
	lock, err := p.Store.Lock(id)
	if err != nil {
		return err
	}
	_, err = local.Open(local.Config{Dir: p.workDir(id), Family: p.Store.FamilyDir(id)})
	return errors.Join(err, lock.Close())
}

// windDown drives a loop that is interrupted from the start: it ends stray processes, keeps their work, and launches nothing.
func (p *Project) windDown(ctx context.Context, id string) error {
	l, err := p.Store.Acquire(id)
	if err != nil {
		return err
	}
	ctx, interrupt := context.WithCancelCause(ctx)
	interrupt(driver.ErrPaused)
	return errors.Join(p.Drive(ctx, l, func(engine.Event) {}), l.Close())
}
