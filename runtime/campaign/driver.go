package campaign

import (
	"context"
	"errors"
	"fmt"

	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/eval"
	"bclaw/runtime/project"
)

// Options say how a campaign is driven. None changes what it decides.
type Options struct {
	// Jobs is how many observations run at once, and Version is bclaw's, for the reports.
	Jobs    int
	Version string
	// Saved gets each event once it is durable, and Observed the count after each settled observation.
	Saved    func(control.Event)
	Observed func(control.Experiment, eval.Progress)
}

// Drive runs a campaign that was started or acquired until it ends, waits for a
// person, or ctx ends. Every effect can be repeated, so this is also its recovery.
func (c *Campaign) Drive(ctx context.Context, options Options) error {
	var inputs []control.Input
	for {
		events, effect, misfit := c.Step(project.Now(), inputs...)
		if err := errors.Join(c.save(events), misfit); err != nil {
			return err
		}
		for _, event := range events {
			options.Saved(event)
		}
		var err error
		if inputs, err = c.next(ctx, effect, options); err != nil {
			return fmt.Errorf("%w\nOnce that is mended, 'bclaw campaign resume %s' goes on", errors.Join(err, c.sweep()), c.ID)
		} else if len(inputs) == 0 {
			return c.sweep()
		}
	}
}

// next carries out an effect, unless a wish comes first. No inputs means that there is nothing to do for now.
func (c *Campaign) next(ctx context.Context, effect control.Effect, options Options) ([]control.Input, error) {
	wished, err := c.wished()
	if err != nil {
		return nil, err
	}
	if wished == nil && effect != nil && ctx.Err() == nil {
		running, stop := c.untilWished(ctx)
		answer, err := c.carryOut(running, effect, options)
		cut := running.Err() != nil && runsChildren(effect)
		stop()
		if answer != nil && err == nil {
			return []control.Input{answer}, nil
		} else if !cut {
			return nil, err
		}
		if wished, err = c.wished(); err != nil {
			return nil, err
		}
	}
	if wished == nil {
		return nil, nil
	}
	// What was measured and spent before the wish stays on the record, unless that would stand in the wish's way.
	if e, ok := effect.(control.Evaluate); ok && c.begun(e.Experiment) {
		e.Left = control.Spend{}
		if partial, err := c.evaluate(context.WithoutCancel(ctx), e, options); err == nil {
			return []control.Input{partial, wished}, nil
		}
	}
	if e, ok := effect.(control.Generate); ok {
		// Nothing is applied yet, so the wish is no rollback.
		wished = c.abandon(e)
	}
	return []control.Input{wished}, nil
}

// runsChildren reports whether an effect can be cut short, after which its errors mean nothing.
func runsChildren(effect control.Effect) bool {
	switch effect.(type) {
	case control.Generate, control.Evaluate:
		return true
	}
	return false
}

// carryOut returns no input if the effect waits for a person or was interrupted.
func (c *Campaign) carryOut(ctx context.Context, effect control.Effect, options Options) (control.Input, error) {
	// These take moments, and are not cut short halfway.
	brief := context.WithoutCancel(ctx)
	switch e := effect.(type) {
	case control.Validate:
		return c.validate(brief)
	case control.Await:
		return c.decided()
	case control.Generate:
		return c.generate(ctx, e)
	case control.Evaluate:
		return c.evaluate(ctx, e, options)
	case control.Propose:
		return c.propose(brief, e.Trial)
	case control.Apply:
		return c.apply(brief, e)
	case control.Reserve:
		ledger, err := c.home.reserve(e.Use)
		return control.Reserved{Ledger: ledger}, err
	case control.RollBack:
		return c.rollBack(brief, e)
	}
	return nil, fmt.Errorf("the driver does not know the effect %T", effect)
}

// Schedule returns the experiments that the approval which is awaited would let run.
func (c *Campaign) Schedule() []control.Experiment {
	if c.Stage != control.Approval {
		return nil
	}
	_, effect, _ := c.Step(project.Now())
	await, _ := effect.(control.Await)
	return await.Schedule
}
