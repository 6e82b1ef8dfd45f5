package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// interruption is the signal that ended a context.
type interruption struct{ syscall.Signal }

func (i interruption) Error() string { return "bclaw got the signal: " + i.String() }

// interruptible returns a context that a signal ends, so that children are ended and the loop is paused.
func interruptible(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		// Whoever started us under nohup meant it.
		if sig != syscall.SIGHUP || !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	// A reader of our progress that goes away must not take the loop with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		cancel(interruption{(<-signals).(syscall.Signal)})
		// By then the children are gone, and only git can be holding things up. To stop there is like a crash: it loses nothing.
		childrenGone := time.Now().Add(3 * time.Second)
		for sig := range signals {
			if time.Now().After(childrenGone) {
				fmt.Fprintln(os.Stderr, "\nStopped without waiting for git. Nothing is lost: 'bclaw resume' goes on.")
				os.Exit(128 + int(sig.(syscall.Signal)))
			}
		}
	}()
	return ctx
}

// orSignal returns the exit status of the signal that ended ctx, or else err.
func orSignal(ctx context.Context, err error) error {
	if i, ok := errors.AsType[interruption](context.Cause(ctx)); ok {
		return exitStatus(128 + int(i.Signal))
	}
	return err
}
