package control

import (
	"fmt"
	"time"

	"bclaw/compiler/plan"
)

// Stage is a state of the machine.
type Stage string

// The stages.
const (
	Specification     Stage = "specification"
	Validation        Stage = "validation"
	CandidateProposal Stage = "candidate_proposal"
	Approval          Stage = "approval"
	Evaluation        Stage = "evaluation"
	Comparison        Stage = "comparison"
	PatchProposal     Stage = "patch_proposal"
	Application       Stage = "application"
	Confirmation      Stage = "confirmation"
	Rollback          Stage = "rollback"
	Rejection         Stage = "rejection"
	Terminal          Stage = "terminal"
)

// Outcome says how a campaign ended.
type Outcome string

// The outcomes.
const (
	Accepted            Outcome = "accepted"
	Inconclusive        Outcome = "inconclusive"
	NoEligibleCandidate Outcome = "no_eligible_candidate"
	Rejected            Outcome = "rejected"
	Cancelled           Outcome = "cancelled"
	Exhausted           Outcome = "exhausted"
	RolledBack          Outcome = "rolled_back"
	ManualResolution    Outcome = "manual_resolution"
)

// Gate names a decision that only a person takes.
type Gate string

// The gates.
const (
	GateForm         Gate = "form"
	GateEvaluation   Gate = "evaluation"
	GateApply        Gate = "apply"
	GateConfirmation Gate = "confirmation"
	GateRollback     Gate = "rollback"
)

// Gates lists them in the order in which they come.
var Gates = []Gate{GateForm, GateEvaluation, GateApply, GateConfirmation, GateRollback}

// Request is one gate for one digest. An approval of it covers nothing else.
type Request struct {
	Gate   Gate        `json:"gate"`
	Digest plan.Digest `json:"digest"`
}

// Candidate is one of the generator's suggestions, by the digest of its content.
type Candidate struct {
	// Digest may be empty if it is invalid.
	Digest plan.Digest `json:"digest,omitzero"`
	// Invalid says why it cannot be evaluated, without quoting it.
	Invalid string `json:"invalid,omitzero"`
}

// Trial is a candidate and what exploration showed of it.
type Trial struct {
	Candidate
	// Number counts candidates from 1, and Iteration the generator's runs.
	Number    int `json:"number"`
	Iteration int `json:"iteration"`
	// Explored is nil until it has been evaluated.
	Explored *Explored `json:"explored,omitzero"`
}

// Explored is a finding on the exploration tasks, which the generator may see.
type Explored struct{ Finding }

// Confirmed is the finding on the held-out tasks. No effect can hold one.
type Confirmed struct{ Finding }

// Ending is an outcome with its reason.
type Ending struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
}

// State is a fold over a campaign's events.
type State struct {
	Form     *plan.Campaign `json:"-"`
	ID       string         `json:"campaign_id"`
	OpenedAt time.Time      `json:"opened_at"`
	Stage    Stage          `json:"state"`
	// Ending is set from the first end on. It stands during a later rollback, until that has ended too.
	Ending Ending `json:"ending,omitzero"`
	// Awaited is set in the Approval stage, with the reason if the request needs one.
	Awaited Request `json:"awaited,omitzero"`
	Because string  `json:"because,omitzero"`

	Iterations int     `json:"iterations"`
	Trials     []Trial `json:"trials"`
	Spent      Spend   `json:"spent"`
	// Nominee is the Number of the one trial that goes on to the held-out tasks, or 0.
	Nominee  int         `json:"nominee,omitzero"`
	Proposal plan.Digest `json:"proposal,omitzero"`
	// Applied is set while the checkout may hold the proposal. Record is the digest of the applier's account of it.
	Applied bool        `json:"applied"`
	Record  plan.Digest `json:"record,omitzero"`
	// Reserved is set once alpha is spent on the held-out tasks.
	Reserved  bool       `json:"reserved,omitzero"`
	Confirmed *Confirmed `json:"confirmed,omitzero"`
	// Cancelling is set while a cancel waits for a write to the checkout to be settled.
	Cancelling bool `json:"cancelling,omitzero"`
	// Approved lists every approval so far.
	Approved []Request `json:"approved,omitempty"`
}

// NewState returns the state before any event.
func NewState(form *plan.Campaign) *State { return &State{Form: form} }

// Apply folds in one event. It decides nothing, so a journal reads the same in every release.
func (s *State) Apply(e Event) error {
	needsTrial := e.Kind == WasExplored || e.Kind == Nominated
	needsFinding := e.Kind == WasExplored || e.Kind == WasConfirmed
	if needsTrial && (e.Trial < 1 || e.Trial > len(s.Trials)) || needsFinding && e.Finding == nil {
		return fmt.Errorf("a campaign's %s event is incomplete", e.Kind)
	}
	switch e.Kind {
	case Opened:
		if e.Digest != s.Form.Digest {
			return fmt.Errorf("campaign %s was opened with the form %s, not %s", e.Campaign, e.Digest, s.Form.Digest)
		}
		s.ID, s.OpenedAt = e.Campaign, e.At
	case Entered, Refused:
	case Requested:
		s.Awaited, s.Because = e.Request, e.Reason
	case WasApproved:
		s.Approved = append(s.Approved, e.Request)
	case WasGenerated:
		s.Iterations++
		for _, candidate := range e.Candidates {
			s.Trials = append(s.Trials, Trial{Candidate: candidate, Number: len(s.Trials) + 1, Iteration: s.Iterations})
		}
		s.Spent = s.Spent.plus(e.Spend)
	case WasExplored:
		s.Trials[e.Trial-1].Explored = &Explored{*e.Finding}
		s.Spent = s.Spent.plus(e.Finding.Spend)
	case Nominated:
		s.Nominee = e.Trial
	case WasProposed:
		s.Proposal = e.Digest
	case WasApplied:
		s.Applied, s.Record = true, e.Digest
	case WasReserved:
		s.Reserved = true
	case WasConfirmed:
		s.Confirmed = &Confirmed{*e.Finding}
		s.Spent = s.Spent.plus(e.Finding.Spend)
	case WasRestored:
		s.Applied = false
	case CancelAsked:
		s.Cancelling = true
	case Ended:
		s.Ending, s.Cancelling = Ending{e.Outcome, e.Reason}, false
	default:
		return fmt.Errorf("a campaign has an event of the unknown kind %q: upgrade bclaw", e.Kind)
	}
	if s.Stage = e.Stage; s.Stage != Approval {
		s.Awaited, s.Because = Request{}, ""
	}
	return nil
}

// Batch returns the trials of the latest iteration.
func (s *State) Batch() []Trial {
	first := len(s.Trials)
	for first > 0 && s.Trials[first-1].Iteration == s.Iterations {
		first--
	}
	return s.Trials[first:]
}

// pending returns the first valid trial of the batch that has no finding, or nil.
func (s *State) pending() *Trial {
	batch := s.Batch()
	for i := range batch {
		if batch[i].Invalid == "" && batch[i].Explored == nil {
			return &batch[i]
		}
	}
	return nil
}
