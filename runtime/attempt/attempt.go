// Package attempt holds the words that the engine, the authority and the launchers share.
//
// A turn is one request to one slot. A generation is one physical try at a
// turn, numbered by its epoch and known by its fence. Each generation is
// launched at most once and closed exactly once.
package attempt

import (
	"fmt"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/evidence"
	"bclaw/runtime/tree"
)

// TurnID names a turn across all its generations.
type TurnID string

// TurnOf derives a turn's id, so that working it out again after a crash gives the same turn.
func TurnOf(loop, slot, phase string, iteration []int, ask int) TurnID {
	return TurnID("turn_" + plan.Sum(fmt.Appendf(nil, "%q %q %q %v %d", loop, slot, phase, iteration, ask)).Hex()[:16])
}

// Fence identifies a generation. A result counts only under all seven parts of it.
type Fence struct {
	Assignment string      `json:"assignment_id"`
	Turn       TurnID      `json:"turn_id"`
	Epoch      int         `json:"attempt_epoch"`
	Run        string      `json:"run_id"`
	Nonce      string      `json:"launch_nonce"`
	Contract   plan.Digest `json:"contract_hash"`
	Workspace  plan.Digest `json:"workspace_digest"`
}

// Generation is a fence and the site, a worktree's name, where its worker runs.
type Generation struct {
	Fence Fence  `json:"fence"`
	Site  string `json:"workspace"`
}

// Verdict is how a generation was closed.
type Verdict string

// The verdicts, of which a generation gets exactly one.
const (
	Settled   Verdict = "settled"
	Retry     Verdict = "retry"
	Takeover  Verdict = "takeover"
	Cancelled Verdict = "cancelled"
)

// Close is the one decision that ends a generation.
type Close struct {
	Verdict Verdict `json:"verdict"`
	Fence   Fence   `json:"fence"`
	// Launched is false for a generation that was revoked before it could start.
	Launched bool  `json:"launched"`
	Usage    Usage `json:"usage,omitzero"`
	// Denied names the tool calls that the agent's own program refused.
	Denied []string `json:"denied,omitempty"`

	// Result is set when the verdict is Settled, and Tree too if the loop's tree changed.
	Result *Result        `json:"result,omitzero"`
	Tree   *tree.Snapshot `json:"tree,omitzero"`

	// Failure is set for every other verdict.
	Failure *Failure `json:"failure,omitzero"`
	// Successor is set for Retry and Takeover.
	Successor *Generation `json:"successor,omitzero"`
}

// Result is a valid answer from a worker.
type Result struct {
	Summary evidence.Body `json:"summary,omitzero"`
	// Question is set when the worker cannot go on without a person.
	Question  string           `json:"question,omitzero"`
	Verdict   evidence.Outcome `json:"verdict,omitzero"`
	Signal    bool             `json:"signal,omitzero"`
	Artifacts []Draft          `json:"artifacts,omitempty"`
	// Dropped names paths changed in a phase that may not write.
	Dropped string `json:"dropped,omitzero"`
}

// Draft is an artifact before the engine has sealed it.
type Draft struct {
	Type      string        `json:"type"`
	Body      evidence.Body `json:"body"`
	Addresses []string      `json:"addresses,omitempty"`
}

// Usage is what a launch spent. A nil figure was not reported, which is not the same as zero.
type Usage struct {
	InputTokens  *int64   `json:"input_tokens,omitzero"`
	OutputTokens *int64   `json:"output_tokens,omitzero"`
	CostUSD      *float64 `json:"cost_usd,omitzero"`
}

// Failure says why a generation gave no result.
type Failure struct {
	Cause  Cause  `json:"cause"`
	Detail string `json:"detail,omitzero"`
	// Offered is set if the worker may have tried to return artifacts.
	Offered bool `json:"offered_artifacts,omitzero"`
	// Kept is the git ref that holds the changes which the worker left.
	Kept string `json:"kept,omitzero"`
	// Recap tells a successor what the worker had done and said.
	Recap string `json:"recap,omitzero"`
	// Until is when a usage limit lifts, if that is known.
	Until time.Time `json:"until,omitzero"`
	// Testimony is set when a person took the generation over.
	Testimony *Testimony `json:"testimony,omitzero"`
}

// Testimony is a person's grounds for letting a turn run again.
type Testimony struct {
	// Liveness says how the person knows that the worker is gone or lost.
	Liveness string `json:"liveness_evidence"`
	// Effects says why running it again does no harm outside the repository.
	Effects plan.Effects `json:"external_effect_policy"`
}

// Late is what a worker brought back after its generation was closed. It is only for the record.
type Late struct {
	Fence  Fence   `json:"fence"`
	Usage  Usage   `json:"usage,omitzero"`
	Result *Result `json:"result,omitzero"`
	Kept   string  `json:"kept,omitzero"`
}

// Cause classifies a failure.
type Cause string

// Causes that spend one of the phase's attempts.
const (
	CauseExit     Cause = "exit"
	CauseTimeout  Cause = "timeout"
	CauseInvalid  Cause = "invalid_result"
	CauseFailed   Cause = "failed"
	CauseConflict Cause = "conflict"
	// CauseServer is a fault of the model's servers, after which the next launch waits a while.
	CauseServer Cause = "server_error"
)

// Causes that are not the worker's doing.
const (
	CauseCrash       Cause = "crash"
	CauseInterrupted Cause = "interrupted"
	CauseOperator    Cause = "operator"
	CauseNotNeeded   Cause = "not_needed"
	CauseCancelled   Cause = "cancelled"
	CauseSetup       Cause = "setup_failed"
	CauseAuth        Cause = "auth"
	CauseUsageLimit  Cause = "usage_limit"
)

// SpendsAttempt reports whether a failure with this cause counts against a phase's attempts.
func (c Cause) SpendsAttempt() bool {
	switch c {
	case CauseExit, CauseTimeout, CauseInvalid, CauseFailed, CauseConflict, CauseServer:
		return true
	default:
		return false
	}
}
