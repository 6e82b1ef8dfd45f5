package driver

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
)

// requests is the driver's part that heeds a person who pauses or cancels from another process.
type requests struct {
	cancelled *loops.Request
	heeding   bool
	watchers  sync.WaitGroup
}

// ErrPaused is the cause of an interruption that a person asked for.
var ErrPaused = errors.New("a person paused it")

// watch calls then, once, if found reports true before ctx ends.
func (d *driver) watch(ctx context.Context, found func() bool, then func()) {
	if d.Poll == 0 {
		return
	}
	d.watchers.Go(func() {
		ticker := time.NewTicker(d.Poll)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				if found() {
					then()
					return
				}
			}
		}
	})
}

// heed has a request interrupt whatever runs. It waits for the first step, which lets older requests lapse.
func (d *driver) heed(interrupt context.CancelCauseFunc) {
	if d.heeding {
		return
	}
	d.heeding = true
	cancel, pause := d.Loop.Request(loops.Cancel), d.Loop.Request(loops.Pause)
	// A writer that has lost its right cannot be asked to stop, and could not settle what runs.
	permit := d.Loop.Turns.Keys.Permit
	d.watch(d.ctx, func() bool { return cancel.Taken() || pause.Taken() || permit() != nil }, func() { interrupt(ErrPaused) })
}

// stopping returns why nothing new may start, or nil.
func (d *driver) stopping() error {
	if cause := context.Cause(d.ctx); cause != nil {
		return cause
	}
	if d.heeding && d.Loop.Request(loops.Drain).Taken() {
		return ErrPaused
	}
	return nil
}

// halt returns the inputs that stop the loop after the given ones, if it is to stop now.
func (d *driver) halt(given []engine.Input) (inputs []engine.Input, err error) {
	if d.cancelled, err = d.Loop.Request(loops.Cancel).Rely(); err != nil {
		return nil, err
	}
	if d.cancelled == nil {
		if cause := d.stopping(); cause != nil && len(d.flights) == 0 {
			inputs = append(inputs, engine.Halt{Status: engine.Paused, Reason: engine.Interrupted, Detail: cause.Error()})
		} else if cause != nil {
			inputs = append(inputs, engine.Stopping{})
		}
		return inputs, nil
	}
	open := slices.DeleteFunc(d.Loop.Visit.Open(), func(seat engine.Seat) bool {
		return slices.ContainsFunc(given, func(input engine.Input) bool {
			closed, ok := input.(engine.TurnClosed)
			return ok && closed.Fence.Turn == seat.ID
		})
	})
	detail := strings.TrimSuffix("a person cancelled it: "+d.cancelled.Note, ": ")
	inputs, err = d.cancel(open, attempt.Failure{Cause: attempt.CauseCancelled, Detail: detail})
	return append(inputs, engine.Halt{Status: engine.Cancelled, Detail: detail}), err
}
