package control

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"bclaw/compiler/plan"
)

func (s *State) expect(stage Stage, what string) error {
	if s.Stage != stage {
		return fmt.Errorf("campaign %s is in the state %s, and does not expect %s", s.ID, s.Stage, what)
	}
	return nil
}

func (in Validated) take(c *controller) error {
	if err := c.expect(Validation, "a validation"); err != nil {
		return err
	}
	if in.Flaw != "" {
		c.end(Rejected, in.Flaw)
	} else if overdraft := Overdraft(in.Ledger, c.Use()); overdraft != "" {
		c.end(Exhausted, overdraft)
	} else {
		c.ask(GateForm, "")
	}
	return nil
}

// Awaits returns an error unless this very request is the one that waits for a person.
func (s *State) Awaits(r Request) error {
	switch {
	case s.Stage != Approval:
		return fmt.Errorf("campaign %s waits for no approval: its state is %s", s.ID, s.Stage)
	case r.Gate != s.Awaited.Gate:
		return fmt.Errorf("campaign %s waits at the %s gate, not at %q", s.ID, s.Awaited.Gate, r.Gate)
	case r.Digest != s.Awaited.Digest:
		return fmt.Errorf("the %s gate of campaign %s is for %s, not for %q", r.Gate, s.ID, s.Awaited.Digest, r.Digest)
	}
	return nil
}

var behind = map[Gate]Stage{
	GateForm: CandidateProposal, GateEvaluation: Evaluation, GateApply: Application, GateConfirmation: Confirmation, GateRollback: Rollback,
}

func (in Approve) take(c *controller) error {
	err := c.Awaits(in.Request)
	if err == nil {
		c.record(behind[in.Gate], Event{Kind: WasApproved, Request: in.Request})
	}
	return err
}

func (in Reject) take(c *controller) error {
	err := c.Awaits(in.Request)
	if err == nil {
		c.record(Rejection, Event{Kind: Refused, Request: in.Request})
		c.stop(Rejected, fmt.Sprintf("a person rejected it at the %s gate", in.Gate))
	}
	return err
}

// stop ends at a person's word. To drop a rollback that was asked for after the end leaves that end as it was.
func (c *controller) stop(outcome Outcome, reason string) {
	ending := cmp.Or(c.Ending, Ending{outcome, reason})
	c.record(Terminal, Event{Kind: Ended, Outcome: ending.Outcome, Reason: ending.Reason})
}

func (c *controller) cancel() { c.stop(Cancelled, "a person cancelled it") }

func (in Cancel) take(c *controller) error {
	if in.Lost > 0 && c.Stage == CandidateProposal {
		c.record(CandidateProposal, Event{Kind: WasGenerated, Spend: Spend{Wall: plan.Duration(in.Elapsed)}.chargeLost(c.Form, in.Lost)})
	}
	switch c.Stage {
	case Terminal:
	case Application, Rollback:
		// Only the applier knows whether the checkout has been written.
		if !c.Cancelling {
			c.record(c.Stage, Event{Kind: CancelAsked})
		}
	default:
		c.cancel()
	}
	return nil
}

func (AskRollback) take(c *controller) error {
	if !c.Applied {
		return fmt.Errorf("campaign %s has no change in the checkout to roll back", c.ID)
	}
	if c.Stage != Rollback && c.Awaited.Gate != GateRollback {
		c.ask(GateRollback, "a person asked for it")
	}
	return nil
}

func (in Generated) take(c *controller) error {
	if err := c.expect(CandidateProposal, "candidates"); err != nil {
		return err
	}
	most, _ := c.room()
	batch := slices.Clone(in.Candidates[:min(most, len(in.Candidates))])
	seen := map[plan.Digest]bool{}
	for _, trial := range c.Trials {
		seen[trial.Digest] = true
	}
	for i, candidate := range batch {
		switch {
		case candidate.Invalid != "":
		case candidate.Digest == "":
			return errors.New("a valid candidate has no digest")
		case seen[candidate.Digest]:
			// A second try would be a second chance at the screen.
			batch[i].Invalid = "it repeats an earlier candidate"
		}
		seen[candidate.Digest] = true
	}
	spend := Spend{Wall: plan.Duration(in.Elapsed)}.Charge(c.Form, in.Usage).chargeLost(c.Form, in.Lost)
	c.record(CandidateProposal, Event{Kind: WasGenerated, Candidates: batch, Spend: spend})
	invalid, _ := c.Streaks()
	short := c.shortfall(c.Form.Runs(c.Form.Exploration) + c.Form.Runs(c.Form.HeldOut))
	switch {
	case in.Breach != "":
		c.end(Rejected, "the generator broke a safety rule: "+in.Breach)
	case short != "":
		c.end(Exhausted, short)
	case invalid >= c.Form.Ceilings.Invalid:
		c.end(Exhausted, fmt.Sprintf("the ceiling on invalid candidates in a row, %d, is reached", c.Form.Ceilings.Invalid))
	case len(batch) == 0 && c.anyEligible():
		c.giveUp(Inconclusive, "the generator has no more candidates")
	case len(batch) == 0:
		c.end(NoEligibleCandidate, "the generator gave no candidate to evaluate")
	case c.pending() != nil:
		c.ask(GateEvaluation, "")
	}
	return nil
}

func (in Evaluated) take(c *controller) error {
	trial := c.pending()
	exploring := c.Stage == Evaluation && trial != nil && c.exploration(*trial).ID == in.Experiment
	confirming := c.Stage == Confirmation && c.Reserved && c.Confirmed == nil && c.confirmation().ID == in.Experiment
	if !exploring && !confirming {
		return fmt.Errorf("campaign %s did not ask for the experiment %q", c.ID, in.Experiment)
	}
	finding, err := compare(c.Form, confirming, in)
	switch {
	case err != nil:
		return fmt.Errorf("experiment %s of campaign %s: %w", in.Experiment, c.ID, err)
	case confirming:
		c.record(Confirmation, Event{Kind: WasConfirmed, Finding: finding})
	default:
		c.record(Evaluation, Event{Kind: WasExplored, Trial: trial.Number, Finding: finding})
		if finding.Verdict == Unsafe {
			c.end(Rejected, fmt.Sprintf("candidate %d broke a safety rule: %s", trial.Number, finding.Reason))
		}
	}
	return nil
}

func (in Proposed) take(c *controller) error {
	if err := c.expect(PatchProposal, "a proposal"); err != nil {
		return err
	}
	if in.Flaw != "" || in.Digest == "" {
		c.end(Rejected, "the proposal is invalid: "+cmp.Or(in.Flaw, "it has no digest"))
		return nil
	}
	c.record(PatchProposal, Event{Kind: WasProposed, Digest: in.Digest})
	c.ask(GateApply, "")
	return nil
}

func (in Applied) take(c *controller) error {
	if err := c.expect(Application, "an application"); err != nil {
		return err
	}
	if in.Write != Untouched {
		c.record(Application, Event{Kind: WasApplied, Digest: in.Record})
	}
	switch {
	case in.Write == InDoubt:
		c.end(ManualResolution, in.Detail)
	case c.Cancelling:
		c.cancel()
	case in.Write == Untouched:
		c.end(Rejected, "nothing was applied: "+in.Detail)
	default:
		c.ask(GateConfirmation, "")
	}
	return nil
}

func (in Reserved) take(c *controller) error {
	if err := c.expect(Confirmation, "the ledger"); err != nil || c.Reserved {
		return err
	}
	if overdraft := Overdraft(in.Ledger, c.Use()); overdraft != "" {
		c.end(Exhausted, overdraft)
	} else {
		c.record(Confirmation, Event{Kind: WasReserved})
	}
	return nil
}

func (in Restored) take(c *controller) error {
	if err := c.expect(Rollback, "a restoration"); err != nil {
		return err
	}
	switch {
	case in.Write == Written:
		c.record(Rollback, Event{Kind: WasRestored})
		c.end(RolledBack, "the files are as they were before the proposal")
	case in.Write == Untouched && c.Cancelling:
		c.cancel()
	default:
		c.end(ManualResolution, in.Detail)
	}
	return nil
}
