package eval

import (
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
)

// Terminal says how an observation ended.
type Terminal string

// Only Completed and VerifierFailed can come with a verdict.
const (
	Completed      Terminal = "completed"
	VerifierFailed Terminal = "verifier_failed"
	Timeout        Terminal = "timeout"
	Cancelled      Terminal = "cancelled"
	AdapterError   Terminal = "adapter_error"
	InvalidResult  Terminal = "invalid_result"
)

// Verdict says whether the task was done.
type Verdict string

// A failure of the machinery is Unknown, never Failed.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Unknown Verdict = "unknown"
)

// Reason is a code for why an observation lacks something.
type Reason string

// The reasons that are not also a Terminal.
const (
	PreparationFailed  Reason = "preparation_failed"
	SpawnError         Reason = "spawn_error"
	AdapterExit        Reason = "adapter_exit"
	StdoutOverflow     Reason = "stdout_overflow"
	CandidateMismatch  Reason = "candidate_mismatch"
	CapabilityMismatch Reason = "capability_mismatch"
	WorkspaceError     Reason = "workspace_error"
	VerifierNonzero    Reason = "verifier_nonzero"
	VerifierChanged    Reason = "verifier_changed"
	VerifierTimeout    Reason = "verifier_timeout"
	VerifierSpawnError Reason = "verifier_spawn_error"
	VerifierSignalled  Reason = "verifier_signalled"
)

// CapabilityStatus compares the digest that an adapter reported with its arm's.
type CapabilityStatus string

// Pending means that the adapter gave no result, and Unavailable that its result had no digest.
const (
	Pending     CapabilityStatus = "pending"
	Valid       CapabilityStatus = "valid"
	Mismatch    CapabilityStatus = "mismatch"
	Unavailable CapabilityStatus = "unavailable"
)

// Row is one place in the schedule.
type Row struct {
	ID         string    `json:"observation_id"`
	Task       string    `json:"task_id"`
	Arm        wire.Arm  `json:"arm"`
	Repetition int       `json:"repetition"`
	Pass       wire.Pass `json:"pass"`
	Seed       string    `json:"seed"`
}

// Observation is one try at one task, as the journal holds it.
type Observation struct {
	Row
	Index    int      `json:"schedule_index"`
	Terminal Terminal `json:"terminal_state"`
	Verdict  Verdict  `json:"pass_state"`
	// Reason is empty for a pass.
	Reason Reason `json:"reason,omitzero"`
	// Verified says that the verifier was started, or that this was tried.
	Verified   bool             `json:"verified,omitzero"`
	Process    Process          `json:"process"`
	Capability CapabilityStatus `json:"capability_status"`
	// Result is nil unless the adapter printed a valid one.
	Result *wire.Result `json:"result,omitzero"`
	// ElapsedMS is the adapter's own time.
	ElapsedMS float64 `json:"elapsed_ms"`
	// ExpectedFiles is the digest of the arm's files, and ObservedFiles that of what source/ held
	// at their paths: after the adapter ended, or before it started if they differed then.
	ExpectedFiles plan.Digest `json:"expected_candidate_digest,omitzero"`
	ObservedFiles plan.Digest `json:"observed_candidate_digest,omitzero"`
	Notes         Notes       `json:"notes"`
}

// Eligible reports whether the observation is known to have run under its arm's configuration.
// No figure or verdict of any other may count for or against an arm.
func (o Observation) Eligible() bool {
	return o.Capability == Valid && o.ExpectedFiles == o.ObservedFiles
}

// Elapsed is the adapter's own time.
func (o Observation) Elapsed() time.Duration {
	return time.Duration(o.ElapsedMS * float64(time.Millisecond))
}

// Tokens returns the reported total, or else input plus output, or else nil.
func (o Observation) Tokens() *int64 {
	if o.Result == nil {
		return nil
	}
	usage := o.Result.Usage
	if usage.Total == nil && usage.Input != nil && usage.Output != nil {
		return new(*usage.Input + *usage.Output)
	}
	return usage.Total
}

// Cost returns the reported cost, or nil.
func (o Observation) Cost() *wire.Cost {
	if o.Result == nil {
		return nil
	}
	return o.Result.Cost
}

// Process says how the adapter ended, or prepare if that failed.
type Process struct {
	ExitCode  *int    `json:"exit_code"`
	Signal    *string `json:"signal"`
	ErrorCode *string `json:"error_code"`
	Cleanup   Cleanup `json:"cleanup"`
}

// Cleanup says what it took to end a process.
type Cleanup string

const (
	closed     Cleanup = "closed"
	terminated Cleanup = "terminated"
	killed     Cleanup = "killed"
)
