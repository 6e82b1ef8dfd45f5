package control

import (
	"time"

	"bclaw/compiler/plan"
)

// Input is news from the world.
type Input interface{ take(*controller) error }

// Validated answers Validate. Flaw is empty if the form holds.
type Validated struct {
	Flaw   string
	Ledger []HeldOutUse
}

// Approve opens one gate for one digest.
type Approve struct{ Request }

// Reject shuts it.
type Reject struct{ Request }

// Cancel may come in any stage. To keep partial evidence, put it after the Generated or Evaluated in one Step.
type Cancel struct {
	// Lost counts the launches of the generator that it leaves without a Generated, and Elapsed is their time.
	Lost    int
	Elapsed time.Duration
}

// AskRollback may come whenever State.Applied is set, even after the end. It leads to the rollback gate.
type AskRollback struct{}

// Usage is what one run reported. Nil is unreported, and never zero.
type Usage struct {
	Tokens *int64
	// Cost counts as unreported unless Currency is the form's.
	Cost     *float64
	Currency string
}

// Generated answers Generate. A run that failed is one invalid candidate; no candidates means that it has no more ideas.
type Generated struct {
	Candidates []Candidate
	Usage      Usage
	Elapsed    time.Duration
	// Lost counts earlier launches that were cut short. Each is charged its allowance.
	Lost int
	// Breach says which safety rule the run broke, if any.
	Breach string
}

// Result is the verifier's word on one run.
type Result uint8

// The results. Unknown covers every failure of the infrastructure, and a digest that did not match.
const (
	Unknown Result = iota
	Passed
	Failed
)

// Observation is one run of the adapter.
type Observation struct {
	Task string
	// Repetition counts from 0.
	Repetition int
	// Candidate is false in the baseline's arm.
	Candidate bool
	Result    Result
	Usage     Usage
	Elapsed   time.Duration
}

// Evaluated answers Evaluate. It holds each run that started; any other is missing.
type Evaluated struct {
	// Experiment is the ID that was asked for.
	Experiment   string
	Report       plan.Digest
	Scope        plan.EvidenceScope
	Observations []Observation
	Elapsed      time.Duration
	// Lost is as in Generated.
	Lost int
	// Breach says which safety rule a run broke, if any.
	Breach string
}

// Proposed answers Propose, with the bundle's digest or the flaw that voids it.
type Proposed struct {
	Digest plan.Digest
	Flaw   string
}

// Write says what became of a change to the checkout.
type Write uint8

// The ends of a write.
const (
	// Untouched means that no file was changed.
	Untouched Write = iota
	// Written means that all were.
	Written
	// InDoubt means that a person must look.
	InDoubt
)

// Applied answers Apply. Record is the digest of the applier's account, and Detail says why it was not Written.
type Applied struct {
	Write  Write
	Record plan.Digest
	Detail string
}

// Reserved answers Reserve, with the ledger as it was found.
type Reserved struct{ Ledger []HeldOutUse }

// Restored answers RollBack.
type Restored struct {
	Write  Write
	Detail string
}
