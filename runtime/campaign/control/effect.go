package control

import (
	"time"

	"bclaw/compiler/plan"
)

// Effect is what the world must do next. It depends on the state alone, so
// after a crash the same one comes again, and must be safe to repeat.
type Effect interface{ effect() }

// Validate asks for the form to be checked against the repository, and for the ledger of held-out use: Validated.
type Validate struct{}

// Await asks a person: Approve or Reject.
type Await struct {
	Request
	// Because says why a rollback is asked for.
	Because string
	// Schedule is what an evaluation or a confirmation would run.
	Schedule []Experiment
}

// Generate asks for one run of the generator: Generated. It is all that the
// generator may be told, and its type has no place for a held-out task or result.
type Generate struct {
	Iteration int
	// Most is the number of candidates that it may return.
	Most         int
	Objective    string
	Metric       plan.Metric
	Files        []plan.Pinned
	Capabilities plan.Capabilities
	Earlier      []Trial
	Timeout      time.Duration
}

// Experiment compares one candidate with a fresh baseline: every task and
// repetition once in each arm, interleaved in an order that Seed decides.
type Experiment struct {
	// ID is unique in the campaign.
	ID          string      `json:"id"`
	Candidate   plan.Digest `json:"candidate"`
	HeldOut     bool        `json:"held_out"`
	Tasks       plan.Pinned `json:"tasks"`
	Repetitions int         `json:"repetitions"`
	Seed        string      `json:"seed"`
	Runs        int         `json:"runs"`
}

// Evaluate asks for an experiment: Evaluated.
type Evaluate struct {
	Experiment
	// Left is what remains under the ceilings. Once the sum of Charge over its runs, or the time, has reached it, no more may start.
	Left Spend
}

// Propose asks for the nominee's bundle: Proposed.
type Propose struct{ Trial Trial }

// Apply asks for the proposal to be written to the checkout: Applied.
type Apply struct {
	Proposal plan.Digest
	// RecoverOnly follows a cancel: settle a write that has begun, and start none.
	RecoverOnly bool
}

// Reserve asks for Use to be added to the ledger of held-out use, under its lock, unless Overdraft refuses it: Reserved.
type Reserve struct{ Use HeldOutUse }

// RollBack asks for the files to be restored: Restored.
type RollBack struct {
	Proposal, Record plan.Digest
	// RecoverOnly is as in Apply.
	RecoverOnly bool
}

func (Validate) effect() {}
func (Await) effect()    {}
func (Generate) effect() {}
func (Evaluate) effect() {}
func (Propose) effect()  {}
func (Apply) effect()    {}
func (Reserve) effect()  {}
func (RollBack) effect() {}
