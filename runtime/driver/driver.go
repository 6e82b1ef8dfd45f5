// Package driver carries out the engine's effects, and saves its events first.
//
// The order of durable steps is what makes a crash at any instant safe:
//
//	journal: turn dispatched → launch cell → the worker runs → git objects and blobs
//	  → close cell → journal: turn completed → branch → journal: loop closed
//
// Each step can be found again from the one before it. There is no separate
// recovery: a driver always looks at a generation's cells before it launches.
package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"bclaw/runtime/attempt"
	"bclaw/runtime/brief"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
	"bclaw/runtime/tree"
	"bclaw/runtime/worker"
)

// Repository is what the driver needs of git.
type Repository interface {
	Branch(ctx context.Context, name string) (tree.Commit, error)
	MoveBranch(ctx context.Context, name string, from, to tree.Commit) error
	Keep(ctx context.Context, ref string, c tree.Commit) error
	Merge(ctx context.Context, ours, theirs tree.Snapshot, message string) (merged tree.Snapshot, conflicts []string, err error)
	Diff(ctx context.Context, from, to tree.Commit, w io.Writer) error
}

// Config is the world in which a loop is driven.
type Config struct {
	// Loop must have been created or acquired.
	Loop     *loops.Loop
	Repo     Repository
	Launcher worker.Launcher
	// Host, and a Poll, are needed only by a plan that has outside workers.
	Host   worker.Host
	Memory *brief.Memory
	Now    func() time.Time
	// Observe is told of each event once it is durable.
	Observe func(engine.Event)
	// Poll is how often the cells are looked at for a person's request or takeover. With 0, only between steps.
	Poll time.Duration
	// Waiting, if set, makes the driver sleep through usage limits, and is told until when.
	Waiting func(until time.Time)
}

type driver struct {
	Config
	engine *engine.Engine
	// ctx ends when the loop is to be interrupted. Saving and delivering go on under steady.
	ctx, steady context.Context
	requests
	// delivered is where the branch is.
	delivered tree.Commit
	turns
	checks
	diffs struct {
		of   tree.Commit
		text string
	}
}

// Drive runs a loop until it closes or pauses, which it does soon after ctx ends.
// After an error no child is left running, and the loop can be resumed.
func Drive(ctx context.Context, config Config) error {
	for round := 1; ; round++ {
		if again, err := drive(ctx, config, round); !again || err != nil {
			return err
		}
	}
}

// drive reports whether the loop is to be picked up again.
func drive(ctx context.Context, config Config, round int) (again bool, err error) {
	ctx, interrupt := context.WithCancelCause(ctx)
	keys := config.Loop.Turns.Keys
	d := &driver{
		Config: config, engine: engine.New(config.Loop.State, keys.Signer, keys.Verifier),
		ctx: ctx, steady: context.WithoutCancel(ctx), turns: newTurns(),
	}
	defer func() {
		interrupt(nil)
		d.ground()
		d.watchers.Wait()
	}()
	inputs, err := d.pickUp()
	for err == nil {
		var halt []engine.Input
		if halt, err = d.halt(inputs); err != nil {
			break
		}
		events, effect := d.engine.Step(d.Now(), append(inputs, halt...)...)
		if err = d.save(events); err != nil {
			break
		}
		if d.heed(interrupt); effect == nil {
			return d.outwait(round), nil
		}
		inputs, err = d.carryOut(effect)
		if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
			inputs, err = nil, nil
		}
	}
	return false, err
}

func (d *driver) carryOut(effect engine.Effect) ([]engine.Input, error) {
	switch effect := effect.(type) {
	case engine.Proceed:
		return nil, nil
	case engine.AwaitTurns:
		return some(d.await(effect.Seats))
	case engine.CancelTurns:
		return d.cancel(effect.Seats, attempt.Failure{Cause: attempt.CauseNotNeeded, Detail: "another slot answered first"})
	case engine.RunCommand:
		return some(d.runCommand(effect))
	case engine.EmitArtifact:
		return some(d.emit(effect))
	}
	return nil, fmt.Errorf("unknown effect %T", effect)
}

func some(input engine.Input, err error) ([]engine.Input, error) {
	if input == nil {
		return nil, err
	}
	return []engine.Input{input}, err
}

// pickUp finds where the branch is, and what has happened while no one was driving.
func (d *driver) pickUp() ([]engine.Input, error) {
	l := d.Loop
	var err error
	if d.delivered, err = d.Repo.Branch(d.steady, l.Branch); err != nil {
		return nil, err
	}
	// Nothing about its branch may keep a loop from being cancelled.
	if d.cancelled, err = l.Request(loops.Cancel).Rely(); d.cancelled != nil || err != nil {
		return nil, err
	}
	if !l.Owns(d.delivered) {
		// A journal that has lost its end has also forgotten its commits.
		if _, err := l.Audit(); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("the branch %s has commits that the loop did not make, and nothing vouches for them. Keep them under another name (git branch -m %[1]s NAME), and resume again", l.Branch)
	}
	// The branch is moved even if it is in place: that also refuses one which the user has checked out.
	if err := d.deliver(); err != nil || l.Fresh() && l.Status == engine.Running {
		return nil, err
	}

	decided, err := l.Decision()
	if err != nil {
		return nil, err
	}
	release, err := l.Request(loops.Release).Rely()
	if err != nil {
		return nil, err
	}
	// Every generation that was left open is dealt with now, so that not even an interruption can lose its work.
	resume, news := engine.Resume{Decided: decided, Released: release != nil}, []engine.Input(nil)
	for _, seat := range l.Visit.Open() {
		standing, err := l.Turns.Inspect(seat.ID, seat.Epoch)
		if err != nil {
			return nil, err
		}
		if !d.abandoned(seat, standing) || seat.Stage == engine.Stranded && standing.Close == nil {
			continue
		}
		input, err := d.recover(seat, standing)
		if err != nil {
			return nil, err
		}
		resume.Released, news = resume.Released || seat.Stage == engine.Stranded, append(news, input)
	}
	return append([]engine.Input{resume}, news...), nil
}

// save makes events durable. A loop is closed only once its branch holds its tree.
func (d *driver) save(events []engine.Event) error {
	var closing []engine.Event
	if last := len(events) - 1; last >= 0 && events[last].Kind == engine.Closed {
		// Exhaustion and the blocked ending that it causes must not be parted by a crash.
		split := slices.IndexFunc(events, func(e engine.Event) bool { return e.Tree != nil }) + 1
		events, closing = events[:split], events[split:]
	}
	if err := d.append(events); err != nil {
		return err
	}
	if d.delivered != d.Loop.Tree.Commit || closing != nil {
		if err := d.deliver(); err != nil {
			return err
		}
	}
	return d.append(closing)
}

func (d *driver) append(events []engine.Event) error {
	if err := d.Loop.Append(events...); err != nil {
		return err
	}
	for _, event := range events {
		d.Observe(event)
	}
	return nil
}

func (d *driver) deliver() error {
	l, placed := d.Loop, d.delivered == d.Loop.Tree.Commit
	var err error
	// A branch that is in place may have been put there by a driver that died before it was durable.
	if d.cancelled == nil || placed {
		err = d.Repo.MoveBranch(d.steady, l.Branch, d.delivered, l.Tree.Commit)
	}
	if d.cancelled != nil && (err != nil || !placed) {
		err = d.Repo.Keep(d.steady, loops.KeptRef(l.Loop, "last"), l.Tree.Commit)
	}
	if err == nil {
		d.delivered = l.Tree.Commit
	}
	return err
}
