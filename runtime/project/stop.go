package project

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bclaw/runtime/driver"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
	"bclaw/runtime/store"
)

// patience is how long a driver gets to heed a request that interrupts.
const patience = 30 * time.Second

// Stop pauses or cancels a loop, and returns it once it has stopped. If no one drives it, this process does what is left to do.
func (p *Project) Stop(ctx context.Context, id string, wish loops.Wish, note string) (*loops.Loop, error) {
	if err := p.Claim(); err != nil {
		return nil, err
	}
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
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(poll):
		}
	}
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
