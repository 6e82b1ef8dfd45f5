package plan

import "slices"

// Policy says which evidence may open which gate. Grants holds those of the
// policies it extends as well.
type Policy struct {
	Name string `json:"name"`
	// MaxAge is 0 when evidence does not age.
	MaxAge Duration `json:"max_age,omitzero"`
	Grants []Grant  `json:"grants"`
}

// Grant gives a right to evidence that matches every one of its fields.
type Grant struct {
	Right       Right          `json:"right"`
	Channel     Channel        `json:"channel"`
	Producer    Producer       `json:"producer"`
	Attestation Attestation    `json:"attestation"`
	Issuer      Issuer         `json:"issuer"`
	Subject     []SubjectField `json:"subject,omitempty"`
}

// Right is what evidence may be used for.
type Right string

// The rights.
const (
	RightClaim         Right = "subject:claim"
	RightWrite         Right = "artifact:write"
	RightArtifact      Right = "gate:artifact"
	RightCommandGreen  Right = "gate:command_green"
	RightReviewerGreen Right = "gate:reviewer_green"
	RightApproved      Right = "gate:approved"
)

// Channel is the way by which evidence reached the engine.
type Channel string

// The channels.
const (
	ChannelCompleteTurn  Channel = "complete_turn"
	ChannelVerifyCommand Channel = "verify_command"
	ChannelOperatorInput Channel = "operator_input"
	ChannelSystemHook    Channel = "system_hook"
	ChannelAddArtifact   Channel = "add_artifact"
)

// Producer is the kind of party that made a piece of evidence.
type Producer string

// The producers.
const (
	ProducerSlot     Producer = "slot"
	ProducerEngine   Producer = "engine"
	ProducerOperator Producer = "operator"
)

// Attestation is a kind of statement about evidence. None implies another.
type Attestation string

// The attestations.
const (
	AttestClaim        Attestation = "claim"
	AttestObservation  Attestation = "observation"
	AttestVerification Attestation = "verification"
	AttestApproval     Attestation = "approval"
)

// Issuer is the part of the engine that made an attestation.
type Issuer string

// The issuers.
const (
	IssuerArtifactCommit Issuer = "bclaw:artifact-commit"
	IssuerReviewSlot     Issuer = "bclaw:review-slot"
	IssuerVerifyCommand  Issuer = "bclaw:verify-command"
	IssuerOperator       Issuer = "bclaw:operator"
)

// SubjectField names a binding that a grant can require of an envelope.
type SubjectField string

// The fields of an envelope's subject.
const (
	SubjectLoop          SubjectField = "loop_id"
	SubjectArtifact      SubjectField = "artifact_id"
	SubjectPhase         SubjectField = "phase"
	SubjectIteration     SubjectField = "iteration"
	SubjectTree          SubjectField = "tree"
	SubjectSlot          SubjectField = "slot_id"
	SubjectTurn          SubjectField = "turn_id"
	SubjectAssignment    SubjectField = "assignment_id"
	SubjectClaim         SubjectField = "claim_id"
	SubjectRun           SubjectField = "run_id"
	SubjectEpoch         SubjectField = "attempt_epoch"
	SubjectNonce         SubjectField = "launch_nonce_digest"
	SubjectContract      SubjectField = "contract_hash"
	SubjectWorkspace     SubjectField = "workspace_digest"
	SubjectCommandDigest SubjectField = "command_digest"
)

// Issued lists every kind of evidence that the engine ever seals, each with
// all the bindings that it carries. A grant that matches none gives its right to no one.
func Issued() []Grant {
	common := []SubjectField{SubjectLoop, SubjectArtifact, SubjectPhase, SubjectIteration, SubjectTree}
	command := slices.Concat(common, []SubjectField{SubjectCommandDigest, SubjectWorkspace})
	turn := slices.Concat(common, []SubjectField{
		SubjectSlot, SubjectTurn, SubjectAssignment, SubjectClaim, SubjectRun, SubjectEpoch, SubjectNonce, SubjectContract, SubjectWorkspace,
	})
	return []Grant{
		{RightClaim, ChannelCompleteTurn, ProducerSlot, AttestClaim, IssuerArtifactCommit, turn},
		{RightArtifact, ChannelCompleteTurn, ProducerSlot, AttestObservation, IssuerArtifactCommit, turn},
		{RightReviewerGreen, ChannelCompleteTurn, ProducerSlot, AttestApproval, IssuerReviewSlot, turn},
		{RightArtifact, ChannelVerifyCommand, ProducerEngine, AttestObservation, IssuerArtifactCommit, command},
		{RightCommandGreen, ChannelVerifyCommand, ProducerEngine, AttestVerification, IssuerVerifyCommand, command},
		{RightArtifact, ChannelOperatorInput, ProducerOperator, AttestObservation, IssuerArtifactCommit, common},
		{RightApproved, ChannelOperatorInput, ProducerOperator, AttestApproval, IssuerOperator, common},
		{RightArtifact, ChannelSystemHook, ProducerEngine, AttestObservation, IssuerArtifactCommit, common},
		{RightWrite, ChannelAddArtifact, ProducerOperator, AttestObservation, IssuerArtifactCommit, common},
	}
}
