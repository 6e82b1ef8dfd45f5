// Package evidence seals what turns, commands and people produce, and holds the
// one evaluator that decides whether a condition holds on it. It does no I/O.
package evidence

import (
	"unicode/utf8"

	"bclaw/compiler/plan"
)

// Artifact is something that a phase produced.
type Artifact struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Phase string `json:"phase"`
	// Iteration holds the iteration of every enclosing step, outermost first.
	Iteration []int `json:"iteration,omitempty"`
	// Slot is empty unless an agent produced it.
	Slot string `json:"slot,omitzero"`
	// Command is the protocol's name for the command that a report is about.
	Command   string   `json:"command,omitzero"`
	Outcome   Outcome  `json:"outcome,omitzero"`
	Body      Body     `json:"body"`
	Addresses []string `json:"addresses,omitempty"`
}

// Outcome is what an artifact says, for those that conditions read.
type Outcome string

// A reviewer's verdicts.
const (
	Accepted         Outcome = "accepted"
	ChangesRequested Outcome = "changes_requested"
)

// The ends of a command's run.
const (
	Green Outcome = "green"
	// Red is a real failure.
	Red Outcome = "red"
	// Refused is a run that proves nothing because the tests were tampered with or did not run.
	Refused Outcome = "refused"
	// Broken is a run that could not start or did not end.
	Broken Outcome = "broken"
)

// A person's decisions.
const (
	Approved Outcome = "approved"
	Rejected Outcome = "rejected"
	Answered Outcome = "answered"
)

// Signal marks the artifact that stands for a result's signal.
const Signal Outcome = "signal"

// Body is an artifact's content: inline when it is short text, else a blob with that digest.
type Body struct {
	Digest plan.Digest `json:"digest"`
	Size   int         `json:"size"`
	Text   string      `json:"text,omitzero"`
}

const inlineLimit = 4096

// BodyOf describes data. Unless the result is Inline, data must be stored as a blob before it is used.
func BodyOf(data []byte) Body {
	body := Body{Digest: plan.Sum(data), Size: len(data)}
	if len(data) <= inlineLimit && utf8.Valid(data) {
		body.Text = string(data)
	}
	return body
}

// Inline reports whether Text holds the whole content.
func (b Body) Inline() bool { return len(b.Text) == b.Size }
