package campaign

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/campaign/control"
)

// Audit checks every seal, cell, blob and report, and that the journal tells what the
// cells decided. Reading the campaign has checked the chain and the form. It needs no key.
func (c *Campaign) Audit() error {
	cells, err := c.cells().List()
	faults := []error{c.journal.CheckSeals(), err}
	for _, name := range cells {
		_, err := cell[jsontext.Value](c, name).Read()
		faults = append(faults, err)
	}
	blobs, err := c.blobs().List()
	faults = append(faults, err)
	for _, name := range blobs {
		_, err := c.blobs().Get(plan.Digest("sha256:" + name))
		faults = append(faults, err)
	}
	for i := range c.Events {
		if err := c.auditEvent(c.Events[:i], c.Events[i]); err != nil {
			faults = append(faults, c.journal.Damaged(i+1, err.Error()))
		}
	}
	// A journal that lost its end still has a good chain, but the decisions outlast it.
	if later := c.decisionCell(append(slices.Clip(c.Events), control.Event{Kind: control.Requested})); later.Taken() {
		if now, err := c.home.Read(c.ID); err == nil && len(now.Events) == len(c.Events) {
			faults = append(faults, c.journal.Damaged(len(c.Events)+1, "it ends too early: it does not tell of the request in the cell "+later.Name))
		}
	}
	return errors.Join(faults...)
}

func (c *Campaign) auditEvent(before []control.Event, event control.Event) error {
	switch event.Kind {
	case control.WasApproved, control.Refused:
		cell := c.decisionCell(before)
		if made, _ := cell.Read(); made == nil || made.Request != event.Request || made.Approved != (event.Kind == control.WasApproved) {
			return fmt.Errorf("the cell %s does not hold the decision that it tells of", cell.Name)
		}
	case control.WasGenerated:
		return c.auditBatch(1+count(before, func(e control.Event) bool { return e.Kind == control.WasGenerated }), event.Candidates)
	case control.WasExplored, control.WasConfirmed:
		return c.checkReport(event.Finding.Report)
	case control.WasProposed:
		if _, err := c.Bundle(); err != nil {
			return errors.New("its proposal cannot be read")
		}
	case control.WasReserved:
		ledger, _ := c.home.Ledger()
		if !slices.ContainsFunc(ledger, func(use control.HeldOutUse) bool { return use.Campaign == c.ID }) {
			return errors.New("the ledger of held-out use does not have its entry")
		}
	default:
	}
	return nil
}

func (c *Campaign) auditBatch(iteration int, candidates []control.Candidate) error {
	for _, entry := range candidates {
		if entry.Digest == "" {
			continue
		}
		candidate, err := c.Candidate(entry.Digest)
		for i := 0; err == nil && i < len(candidate.Changes); i++ {
			_, err = c.blobs().Get(candidate.Changes[i].After)
		}
		if err != nil {
			return fmt.Errorf("its candidate %s cannot be read", entry.Digest)
		}
	}
	for epoch := 0; len(candidates) > 0; epoch++ {
		standing, err := c.turns().Inspect(generatorTurn(iteration), epoch)
		if err != nil || standing.Close == nil {
			return errors.New("no launch of the generator settled with its candidates")
		} else if standing.Close.Verdict == attempt.Settled {
			break
		}
	}
	return nil
}
