package authority

import (
	"errors"
	"fmt"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
	"bclaw/runtime/store"
)

// Pending is a guard that is not active yet, and the writers that have yet to acknowledge it.
type Pending struct {
	*Guard
	Waiting []plan.Writer `json:"waiting"`
}

// lastGuard returns the guard of the highest epoch, or nil.
func (a *Authority) lastGuard() (*Guard, error) {
	for last := a.Active; ; {
		next, err := a.guardCell(last.epoch() + 1).Read()
		if next == nil || err != nil {
			return last, notYetActive(last.epoch()+1, err)
		}
		last = next
	}
}

// Pending returns the rollout that waits to be activated, or nil. A later epoch takes the place of one that waits.
func (a *Authority) Pending() (*Pending, error) {
	guard, err := a.lastGuard()
	if err != nil || guard == a.Active {
		return nil, err
	}
	_, waiting, err := a.gather(guard)
	return &Pending{guard, waiting}, notYetActive(guard.Epoch, err)
}

// notYetActive gives the way out of damage to a rollout on which nothing rests yet.
func notYetActive(epoch int, err error) error {
	if damage, ok := errors.AsType[*store.DamageError](err); ok {
		return fmt.Errorf("%s is damaged: %s. Epoch %d is not active, so delete that file and repeat the step that made it, 'bclaw rollout prepare FILE' or 'bclaw rollout ack'", damage.Record, damage.Cause, epoch)
	}
	return err
}

// Prepare publishes the guard of the first of the rollouts that has none; they
// are in order of epoch. It needs Claim.
func (a *Authority) Prepare(rollouts []plan.Rollout) error {
	last, err := a.lastGuard()
	if err != nil {
		return err
	}
	if err := a.root.Sub(rolloutsDir).Make(); err != nil {
		return err
	}
	if err := a.secureRollouts(); err != nil {
		return err
	}
	for _, rollout := range rollouts {
		if rollout.Epoch > last.epoch()+1 {
			return fmt.Errorf("rollout %q has epoch %d, and this store's next is %d: epochs have no gaps", rollout.Name, rollout.Epoch, last.epoch()+1)
		}
		guard, fresh, err := a.guardCell(rollout.Epoch).Decide(&Guard{rollout, a.head})
		if fresh || err != nil {
			return err
		}
		if plan.DigestOf(guard.Rollout) != plan.DigestOf(rollout) {
			return fmt.Errorf("epoch %d is prepared already, with other content, and a guard never changes: put the change in a rollout with epoch %d", rollout.Epoch, last.epoch()+1)
		}
	}
	return nil
}

// secureRollouts makes the guards and ACKs that have been read durable, so that nothing built on them can outlive them.
func (a *Authority) secureRollouts() error { return a.root.Sub(rolloutsDir).Sync() }

var errNothingPending = errors.New("no rollout is waiting: 'bclaw rollout prepare FILE' starts one, and 'bclaw rollout status' shows what is active")

// Ack publishes this device's ACK of the pending rollout. Any writer that it lists may, wherever the store's home is.
func (a *Authority) Ack(key seal.Key) error {
	pending, err := a.Pending()
	if err != nil {
		return err
	} else if pending == nil {
		return errNothingPending
	}
	if err := pending.admit(key.Public()); err != nil {
		return err
	}
	if err := a.secureRollouts(); err != nil {
		return err
	}
	cell := a.ackCell(pending.Epoch, key.Public())
	cell.Keys.Signer = key
	_, err = cell.Publish(&ack{plan.DigestOf(pending.Guard), key.Public(), Version})
	return err
}

// Activate puts the pending rollout in force, once every active writer has acknowledged it. It needs Claim.
func (a *Authority) Activate() error {
	pending, err := a.Pending()
	switch {
	case err != nil:
		return err
	case pending == nil:
		return errNothingPending
	case pending.Previous != a.head:
		return fmt.Errorf("epoch %d was prepared before epoch %d became active: prepare its content again as epoch %d", pending.Epoch, a.Active.epoch(), pending.Epoch+1)
	case len(pending.Waiting) > 0:
		return fmt.Errorf("epoch %d has no ACK from %s: run 'bclaw rollout ack' there, or prepare epoch %d with that writer revoked", pending.Epoch, pending.WaitingFor(), pending.Epoch+1)
	}
	due, _, err := a.gather(pending.Guard)
	if err != nil {
		return err
	}
	if err := a.secureRollouts(); err != nil {
		return err
	}
	cell := a.nextActivation()
	if err := cell.Dir.Make(); err != nil {
		return err
	}
	held, _, err := cell.Decide(&due)
	if err == nil && held.Guard != due.Guard {
		err = fmt.Errorf("epoch %d was activated at the same moment: see 'bclaw rollout status'", held.Epoch)
	}
	return err
}

// WaitingFor names the writers that have yet to acknowledge.
func (p *Pending) WaitingFor() string {
	names := make([]string, len(p.Waiting))
	for i, writer := range p.Waiting {
		names[i] = fmt.Sprintf("%q", writer.ID)
	}
	return strings.Join(names, ", ")
}
