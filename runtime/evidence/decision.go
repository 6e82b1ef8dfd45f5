package evidence

import "bclaw/compiler/plan"

// Gate names the place of a condition in a protocol.
type Gate string

// The places where conditions are tested.
const (
	PhaseGate    Gate = "gate"
	ExitWhen     Gate = "exit_when"
	When         Gate = "when"
	StopWhen     Gate = "stop_when"
	CompleteWhen Gate = "complete_when"
	// Proof is the engine's own last test: something must vouch for a changed tree.
	Proof Gate = "proof"
)

// Decision records one test of a condition.
type Decision struct {
	Gate            Gate        `json:"gate"`
	Step            string      `json:"step,omitzero"`
	Condition       string      `json:"condition"`
	ConditionDigest plan.Digest `json:"condition_digest"`
	Verdict
	// Shadow is what the shadow policy would have said. It controls nothing.
	Shadow *Verdict `json:"shadow,omitzero"`
}

// Verdict is a condition's value under one policy.
type Verdict struct {
	Policy   string      `json:"policy"`
	Passed   bool        `json:"passed"`
	Accepted []string    `json:"accepted,omitempty"`
	Rejected []Rejection `json:"rejected,omitempty"`
	// Unmet says in words what keeps the condition from holding.
	Unmet []string `json:"unmet,omitempty"`
}

// Rejection names evidence that did not count.
type Rejection struct {
	Artifact string `json:"artifact_id"`
	Reason   Reason `json:"reason"`
}

// Reason is why evidence did not count.
type Reason string

// The reasons.
const (
	MissingEvidence  Reason = "missing_evidence"
	InvalidSeal      Reason = "invalid_seal"
	ArtifactMismatch Reason = "artifact_mismatch"
	SubjectMismatch  Reason = "subject_mismatch"
	WrongLoop        Reason = "wrong_loop"
	WrongIteration   Reason = "wrong_iteration"
	PredatesLoop     Reason = "predates_loop"
	FutureTime       Reason = "future_time"
	Expired          Reason = "expired"
	MissingRight     Reason = "missing_right"
	WrongChannel     Reason = "wrong_channel"
	WrongProducer    Reason = "wrong_producer"
	WrongAttestation Reason = "wrong_attestation"
	WrongIssuer      Reason = "wrong_issuer"
	MissingBinding   Reason = "missing_binding"
	WrongCommand     Reason = "wrong_command"
	Duplicate        Reason = "duplicate"
	TreeChanged      Reason = "tree_changed"
	SelfApproval     Reason = "self_approval"
	Superseded       Reason = "superseded"
	WrongOutcome     Reason = "wrong_outcome"
)

// Explain ends the sentence "The evidence …".
func (r Reason) Explain() string {
	switch r {
	case MissingEvidence:
		return "has no envelope"
	case InvalidSeal:
		return "has a seal that does not verify"
	case ArtifactMismatch:
		return "was changed after it was sealed"
	case SubjectMismatch:
		return "was sealed for another artifact"
	case WrongLoop:
		return "belongs to another loop"
	case WrongIteration:
		return "is from an earlier iteration"
	case PredatesLoop:
		return "is older than the loop"
	case FutureTime:
		return "is dated in the future"
	case Expired:
		return "is older than the policy's max_age"
	case MissingRight:
		return "has no right to open this gate"
	case WrongChannel:
		return "came by a channel that the policy does not accept"
	case WrongProducer:
		return "has a producer that the policy does not accept"
	case WrongAttestation:
		return "lacks the attestation that the policy asks for"
	case WrongIssuer:
		return "has an issuer that the policy does not accept"
	case MissingBinding:
		return "lacks a binding that the policy asks for"
	case WrongCommand:
		return "is about another command line"
	case Duplicate:
		return "repeats an earlier one"
	case TreeChanged:
		return "was for a tree that has changed since"
	case SelfApproval:
		return "comes from the role that made the last change"
	case Superseded:
		return "was for an artifact that has been replaced since"
	case WrongOutcome:
		return "says otherwise"
	}
	return string(r)
}
