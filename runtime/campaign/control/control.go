// Package control is the one statement of what a campaign does.
//
// As in a loop's engine, State is a fold over events, and Step takes inputs and
// returns the events to save and then one effect to carry out. It does no I/O
// and reads no clock, so a live, a resumed and a simulated campaign are the same code.
package control

import (
	"fmt"
	"slices"
	"time"

	"bclaw/compiler/plan"
)

// Open starts a campaign on a frozen form. The event must be saved before anything else is done.
func Open(form *plan.Campaign, id string, now time.Time) (*State, Event) {
	c := controller{State: NewState(form), now: now}
	c.record(Specification, Event{Kind: Opened, Campaign: id, Digest: form.Digest})
	return c.State, c.events[0]
}

// Step takes the inputs in order and goes as far as it can without the world.
// The events must be saved, as one batch, before the effect is carried out. The
// effect is nil in the Terminal stage. An input that does not fit changes
// nothing and gives the error; the events and the effect are good even then.
func (s *State) Step(now time.Time, inputs ...Input) ([]Event, Effect, error) {
	c := controller{State: s, now: now}
	var misfit error
	for _, input := range inputs {
		if err := input.take(&c); misfit == nil {
			misfit = err
		}
	}
	var effect Effect
	for effect == nil && s.Stage != Terminal {
		effect = c.advance()
	}
	return c.events, effect, misfit
}

// controller lasts for one Step.
type controller struct {
	*State
	now    time.Time
	events []Event
}

func (c *controller) record(next Stage, event Event) {
	event.At, event.Stage = c.now, next
	if err := c.Apply(event); err != nil {
		panic(err) // only a stored event can be malformed
	}
	c.events = append(c.events, event)
}

func (c *controller) enter(next Stage) { c.record(next, Event{Kind: Entered}) }

func (c *controller) end(outcome Outcome, reason string) {
	if outcome == Rejected && c.Stage != Rejection {
		c.record(Rejection, Event{Kind: Entered, Reason: reason})
	}
	c.record(Terminal, Event{Kind: Ended, Outcome: outcome, Reason: reason})
}

// ask binds a gate to a digest of what it would let happen. A form's and a proposal's are their own.
func (c *controller) ask(gate Gate, because string) {
	request := Request{Gate: gate}
	switch gate {
	case GateForm:
		request.Digest = c.Form.Digest
	case GateApply:
		request.Digest = c.Proposal
	default:
		request.Digest = plan.DigestOf(struct {
			Gate     Gate         `json:"gate"`
			Campaign string       `json:"campaign_id"`
			Form     plan.Digest  `json:"form"`
			Proposal plan.Digest  `json:"proposal"`
			Record   plan.Digest  `json:"record"`
			Schedule []Experiment `json:"schedule"`
			// Counting them keeps the approval of one rollback from covering a second try.
			Approvals int `json:"approvals"`
		}{gate, c.ID, c.Form.Digest, c.Proposal, c.Record, c.schedule(gate), len(c.Approved)})
	}
	c.record(Approval, Event{Kind: Requested, Request: request, Reason: because})
}

func (s *State) schedule(gate Gate) []Experiment {
	var schedule []Experiment
	switch gate {
	case GateEvaluation:
		for _, trial := range s.Batch() {
			if trial.Invalid == "" {
				schedule = append(schedule, s.exploration(trial))
			}
		}
	case GateConfirmation:
		schedule = append(schedule, s.confirmation())
	default:
	}
	return schedule
}

func (s *State) exploration(trial Trial) Experiment {
	return s.experiment(fmt.Sprintf("candidate-%d", trial.Number), trial, s.Form.Exploration, false)
}

func (s *State) confirmation() Experiment {
	return s.experiment("held-out", s.Trials[s.Nominee-1], s.Form.HeldOut, true)
}

func (s *State) experiment(id string, trial Trial, set plan.TaskSet, heldOut bool) Experiment {
	how := s.Form.Evaluation
	return Experiment{id, trial.Digest, heldOut, set.Pinned, how.Repetitions, how.Seed + "/" + id, s.Form.Runs(set)}
}

// advance returns an effect, or records at least one event.
func (c *controller) advance() Effect {
	switch c.Stage {
	case Specification:
		c.enter(Validation)
	case Validation:
		return Validate{}
	case Approval:
		return Await{c.Awaited, c.Because, c.schedule(c.Awaited.Gate)}
	case CandidateProposal:
		return c.generate()
	case Evaluation:
		return c.explore()
	case Comparison:
		c.nominate()
	case PatchProposal:
		return Propose{c.Trials[c.Nominee-1]}
	case Application:
		return Apply{c.Proposal, c.Cancelling}
	case Confirmation:
		return c.confirm()
	case Rollback:
		return RollBack{c.Proposal, c.Record, c.Cancelling}
	default:
		c.end(Rejected, "the campaign was rejected")
	}
	return nil
}

func (c *controller) generate() Effect {
	most, ceiling := c.room()
	if most == 0 {
		c.giveUp(Exhausted, ceiling)
		return nil
	}
	form := c.Form
	return Generate{
		Iteration: c.Iterations + 1, Most: most, Objective: form.Objective, Metric: form.Selection.Metric,
		Files: form.Surface.Files, Capabilities: form.Capabilities, Earlier: slices.Clone(c.Trials), Timeout: c.generatorTimeout(),
	}
}

// giveUp ends a search with no nominee. A candidate that the evidence left undecided is the more useful reason.
func (c *controller) giveUp(outcome Outcome, reason string) {
	for _, trial := range c.Trials {
		if trial.Explored != nil && trial.Explored.Verdict == Undecided {
			c.end(Inconclusive, fmt.Sprintf("%s, and candidate %d is undecided: %s", reason, trial.Number, trial.Explored.Reason))
			return
		}
	}
	c.end(outcome, reason)
}

// explore accounts again before each experiment, since a run may have reported more than its allowance.
func (c *controller) explore() Effect {
	heldOut := c.Form.Runs(c.Form.HeldOut)
	if trial := c.pending(); trial != nil && c.shortfall(c.Form.Runs(c.Form.Exploration)+heldOut) == "" {
		return Evaluate{c.exploration(*trial), c.left(heldOut)}
	}
	c.enter(Comparison)
	return nil
}

// nominate freezes the best of the batch's candidates that passed the screen.
func (c *controller) nominate() {
	var best Trial
	for _, trial := range c.Batch() {
		if f := trial.Explored; f != nil && f.Verdict == Better && (best.Explored == nil || f.Primary.Worst > best.Explored.Primary.Worst) {
			best = trial
		}
	}
	short := c.shortfall(c.Form.Runs(c.Form.HeldOut))
	if short == "" && best.Explored == nil && c.pending() != nil {
		short = c.shortfall(c.Form.Runs(c.Form.Exploration) + c.Form.Runs(c.Form.HeldOut))
	}
	switch {
	case short != "":
		c.end(Exhausted, short)
	case best.Explored != nil:
		c.record(PatchProposal, Event{Kind: Nominated, Trial: best.Number})
	case !c.anyEligible():
		c.end(NoEligibleCandidate, fmt.Sprintf("no candidate has the %d complete pairs that the form needs", c.Form.Selection.MinPairs))
	default:
		c.enter(CandidateProposal)
	}
}

func (s *State) anyEligible() bool {
	return slices.ContainsFunc(s.Trials, func(t Trial) bool { return t.Explored != nil && t.Explored.Verdict != Ineligible })
}

// confirm runs the one held-out test. No path leads from here back to the search.
func (c *controller) confirm() Effect {
	switch {
	case !c.Reserved:
		return Reserve{c.Use()}
	case c.Confirmed == nil:
		return Evaluate{c.confirmation(), c.left(0)}
	}
	switch reason := "on the held-out tasks, " + c.Confirmed.Reason; c.Confirmed.Verdict {
	case Better:
		c.end(Accepted, reason)
	case Worse, Unsafe:
		c.ask(GateRollback, reason)
	default:
		if short := c.shortfall(0); short != "" && c.Confirmed.Spend.Runs < c.Form.Runs(c.Form.HeldOut) {
			c.end(Exhausted, short)
		} else {
			c.end(Inconclusive, reason)
		}
	}
	return nil
}
