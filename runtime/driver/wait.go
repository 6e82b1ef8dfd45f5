package driver

import (
	"context"
	"time"

	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
)

// backoff is the wait after the n-th attempt met a server error: 2 s, 8 s, 32 s and so on, up to 5 minutes.
func backoff(attempts int) time.Duration {
	return min(2*time.Second<<(2*min(attempts-1, 4)), 5*time.Minute)
}

// sleep waits by the wall clock, which goes on while a machine is suspended. It ends early with ctx.
func (d *driver) sleep(ctx context.Context, until time.Time) {
	for d.Poll > 0 && ctx.Err() == nil && d.Now().Before(until) {
		select {
		case <-ctx.Done():
		case <-time.After(min(d.Poll, until.Sub(d.Now()))):
		}
	}
}

// outwait sleeps through a usage limit, if it is to, and reports whether the loop should then be picked up.
func (d *driver) outwait(round int) bool {
	if d.Waiting == nil || d.Loop.Reason != engine.UsageLimit || d.stopping() != nil {
		return false
	}
	// A limit that names no time, or one that has passed, must not be tried again at once.
	const unknown, margin = 10 * time.Minute, time.Second
	until := d.Loop.LimitLifts()
	if until.IsZero() {
		until = d.Now().Add(unknown)
	} else if until = until.Add(margin); !until.After(d.Now()) {
		until = d.Now().Add(backoff(round))
	}
	d.Waiting(until)
	ctx, wake := context.WithCancel(d.ctx)
	defer wake()
	d.watch(ctx, d.Loop.Request(loops.Drain).Taken, wake)
	d.sleep(ctx, until)
	return d.stopping() == nil || d.Loop.Request(loops.Cancel).Taken()
}
