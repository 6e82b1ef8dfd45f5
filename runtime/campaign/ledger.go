package campaign

import (
	"fmt"
	"slices"
	"strconv"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/store"
)

func (s *Store) ledgerCell(n int) store.Cell[control.HeldOutUse] {
	return store.Cell[control.HeldOutUse]{Dir: s.root.Sub("held-out"), Name: strconv.Itoa(n), Keys: s.Store.Keys}
}

// Ledger returns every use of held-out tasks in this repository, oldest first.
func (s *Store) Ledger() ([]control.HeldOutUse, error) {
	names, err := s.ledgerCell(0).Dir.List()
	ledger := make([]control.HeldOutUse, len(names))
	for i := range names {
		use, err := s.ledgerCell(i + 1).Rely()
		if err != nil {
			return nil, err
		} else if use == nil {
			return nil, s.ledgerCell(i + 1).Damaged("it is missing")
		}
		ledger[i] = *use
	}
	return ledger, err
}

// reserve adds a use to the ledger if there is room, and returns the ledger as it was found.
// Campaigns race for the next cell, so two can never both take the last of a budget.
func (s *Store) reserve(use control.HeldOutUse) ([]control.HeldOutUse, error) {
	if err := s.ledgerCell(0).Dir.Make(); err != nil {
		return nil, err
	}
	for {
		ledger, err := s.Ledger()
		own := func(u control.HeldOutUse) bool { return u.Campaign == use.Campaign }
		if err != nil || slices.ContainsFunc(ledger, own) || control.Overdraft(ledger, use) != "" {
			return ledger, err
		}
		if won, err := s.ledgerCell(len(ledger) + 1).Publish(&use); won || err != nil {
			return ledger, err
		}
	}
}

// checkUnseen refuses held-out tasks that some campaign's generator was shown. What it
// learnt of them can come back, in a prompt that it wrote or in its agent's own memory.
func (s *Store) checkUnseen(form *plan.Campaign) error {
	held := map[plan.Digest]string{}
	for _, task := range form.HeldOut.Tasks {
		held[task.Digest] = task.ID
	}
	all, err := s.List()
	if err != nil {
		return fmt.Errorf("cannot tell which tasks earlier generators were shown: %w", err)
	}
	for _, c := range all {
		if !c.turns().Launched(generatorTurn(1), 0) {
			continue
		}
		for _, task := range c.Form.Exploration.Tasks {
			if id, shown := held[task.Digest]; shown {
				return flaw(fmt.Sprintf("held-out task %q was shown to the generator of campaign %s: use fresh held-out tasks", id, c.ID))
			}
		}
	}
	return nil
}
