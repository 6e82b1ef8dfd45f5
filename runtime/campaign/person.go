package campaign

import (
	"context"
	"fmt"
	"strings"
	"time"

	"bclaw/runtime/campaign/control"
	"bclaw/runtime/project"
	"bclaw/runtime/store"
)

// decision is a person's word on one request. It is a cell, so the first stands.
type decision struct {
	control.Request
	Approved bool      `json:"approved"`
	At       time.Time `json:"at"`
}

// wish is the record of a cancel, or of asking for a rollback. It is a cell, so it can be made while a driver holds the journal.
type wish struct {
	At time.Time `json:"at"`
}

func count(events []control.Event, is func(control.Event) bool) (n int) {
	for _, event := range events {
		if is(event) {
			n++
		}
	}
	return n
}

// decisionCell is that of the last request in events. Requests are numbered, so a decision never covers a later one, even for the same digest.
func (c *Campaign) decisionCell(events []control.Event) store.Cell[decision] {
	n := count(events, func(e control.Event) bool { return e.Kind == control.Requested })
	return cell[decision](c, fmt.Sprintf("decision.%d", n))
}

// cancelCell lapses at an ending, so that it does not stop a later rollback.
func (c *Campaign) cancelCell() store.Cell[wish] {
	return cell[wish](c, fmt.Sprintf("cancel.%d", count(c.Events, func(e control.Event) bool { return e.Kind == control.Ended })))
}

// rollbackCell lapses once the rollback gate is reached.
func (c *Campaign) rollbackCell() store.Cell[wish] {
	n := count(c.Events, func(e control.Event) bool {
		return e.Kind == control.Requested && e.Request.Gate == control.GateRollback
	})
	return cell[wish](c, fmt.Sprintf("ask-rollback.%d", n))
}

// Decide records a person's decision on the request that waits, and on no other.
func (c *Campaign) Decide(ctx context.Context, request control.Request, approved bool) error {
	if err := c.Awaits(request); err != nil {
		return err
	}
	cell := c.decisionCell(c.Events)
	if approved && request.Gate == control.GateApply && !cell.Taken() {
		// The applier's refusal would be final, and the person can still mend this.
		if stale, err := c.staleNow(ctx); err != nil {
			return err
		} else if stale != "" {
			return fmt.Errorf("the proposal cannot be applied: %s. Put that back and approve again, or reject it", stale)
		}
	}
	if approved && request.Gate == control.GateConfirmation && !cell.Taken() {
		if departed, err := c.Departed(); err != nil {
			return err
		} else if len(departed) > 0 {
			return fmt.Errorf("%s\nThe test would spend its alpha on a change that this checkout lacks. Put that back and approve again, or reject it", strings.Join(departed, "\n"))
		}
	}
	held, _, err := cell.Decide(&decision{request, approved, project.Now()})
	if err == nil && held.Approved != approved {
		err = fmt.Errorf("that gate was decided the other way, and a decision is final: 'bclaw campaign resume %s' goes on from it", c.ID)
	}
	return err
}

// Decided reports whether the request that waits has a decision which no driver has taken up.
func (c *Campaign) Decided() bool {
	return c.Stage == control.Approval && c.decisionCell(c.Events).Taken()
}

// decided returns the decision on the request that waits, or nil.
func (c *Campaign) decided() (control.Input, error) {
	switch made, err := c.decisionCell(c.Events).Rely(); {
	case made == nil:
		return nil, err
	case made.Approved:
		return control.Approve{Request: made.Request}, nil
	default:
		return control.Reject{Request: made.Request}, nil
	}
}

// Cancel asks the driver that runs, or else the next one, to end the campaign.
func (c *Campaign) Cancel() error {
	if c.Stage == control.Terminal {
		return fmt.Errorf("campaign %s has ended already, as %s", c.ID, c.Ending.Outcome)
	}
	_, err := c.cancelCell().Publish(&wish{project.Now()})
	return err
}

// AskRollback asks the driver that runs, or else the next one, to go to the rollback gate.
func (c *Campaign) AskRollback() error {
	switch {
	case c.Stage == control.Application:
		return fmt.Errorf("campaign %s has not finished applying its proposal: 'bclaw campaign cancel %[1]s' takes out any part of it", c.ID)
	case !c.Applied:
		return fmt.Errorf("campaign %s has no change in the checkout to roll back", c.ID)
	case c.Ending.Outcome == control.ManualResolution:
		return fmt.Errorf("campaign %s needs a person to restore its files: 'bclaw campaign show %[1]s' says how", c.ID)
	case c.Stage == control.Rollback || c.Awaited.Gate == control.GateRollback:
		return nil
	}
	_, err := c.rollbackCell().Publish(&wish{project.Now()})
	return err
}

// wished returns what a person has asked for and the journal does not tell of yet, or nil.
func (c *Campaign) wished() (control.Input, error) {
	if c.Stage != control.Terminal && !c.Cancelling {
		if made, err := c.cancelCell().Rely(); made != nil || err != nil {
			return control.Cancel{}, err
		}
	}
	if c.Applied && c.Stage != control.Rollback && c.Awaited.Gate != control.GateRollback {
		if made, err := c.rollbackCell().Rely(); made != nil || err != nil {
			return control.AskRollback{}, err
		}
	}
	return nil, nil
}

// untilWished returns a context that ends when a person makes a wish.
func (c *Campaign) untilWished(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(parent)
	cancel, rollback := c.cancelCell(), c.rollbackCell()
	go func() {
		defer stop()
		for ctx.Err() == nil && !cancel.Taken() && !rollback.Taken() {
			time.Sleep(Poll)
		}
	}()
	return ctx, stop
}

// Poll is how long a driver may take to notice a wish.
const Poll = 100 * time.Millisecond
