package evidence

import (
	"slices"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
	"bclaw/runtime/tree"
)

// Item is an artifact in its envelope.
type Item struct {
	Artifact `json:"artifact"`
	Envelope Envelope `json:"envelope"`
}

// Envelope says where an artifact came from and what it is about. Only the
// engine makes one: no caller's own envelope is ever taken.
type Envelope struct {
	Version        int           `json:"version"`
	ArtifactDigest plan.Digest   `json:"artifact_digest"`
	Subject        Subject       `json:"subject"`
	Channel        plan.Channel  `json:"channel"`
	Producer       plan.Producer `json:"producer"`
	ObservedAt     time.Time     `json:"observed_at"`
	// ValidUntil is zero for evidence that does not age.
	ValidUntil   time.Time      `json:"valid_until,omitzero"`
	Attestations []Attestation  `json:"attestations"`
	Seal         seal.Signature `json:"seal,omitzero"`
}

const envelopeVersion = 1

// Attestation is one statement about an artifact, and the right that it asks for.
type Attestation struct {
	Kind   plan.Attestation `json:"kind"`
	Issuer plan.Issuer      `json:"issuer"`
	Right  plan.Right       `json:"right"`
}

// Subject is what an envelope is bound to.
type Subject struct {
	Loop      string  `json:"loop_id"`
	Artifact  string  `json:"artifact_id"`
	Phase     string  `json:"phase"`
	Iteration []int   `json:"iteration,omitempty"`
	Tree      tree.ID `json:"tree"`
	// TreeVersion counts the loop's changes, so a tree that is changed back is not the same one.
	TreeVersion int `json:"tree_version"`

	Slot       string      `json:"slot_id,omitzero"`
	Turn       string      `json:"turn_id,omitzero"`
	Assignment string      `json:"assignment_id,omitzero"`
	Claim      plan.Digest `json:"claim_id,omitzero"`
	Run        string      `json:"run_id,omitzero"`
	Epoch      *int        `json:"attempt_epoch,omitzero"`
	Nonce      plan.Digest `json:"launch_nonce_digest,omitzero"`
	Contract   plan.Digest `json:"contract_hash,omitzero"`
	Workspace  plan.Digest `json:"workspace_digest,omitzero"`
	Command    plan.Digest `json:"command_digest,omitzero"`
	// Shown is the artifact that a person saw when deciding.
	Shown string `json:"shown_artifact_id,omitzero"`
}

func (s *Subject) binds(field plan.SubjectField) bool {
	switch field {
	case plan.SubjectLoop:
		return s.Loop != ""
	case plan.SubjectArtifact:
		return s.Artifact != ""
	case plan.SubjectPhase:
		return s.Phase != ""
	case plan.SubjectIteration:
		return true // empty outside every cycle
	case plan.SubjectTree:
		return s.Tree != ""
	case plan.SubjectSlot:
		return s.Slot != ""
	case plan.SubjectTurn:
		return s.Turn != ""
	case plan.SubjectAssignment:
		return s.Assignment != ""
	case plan.SubjectClaim:
		return s.Claim != ""
	case plan.SubjectRun:
		return s.Run != ""
	case plan.SubjectEpoch:
		return s.Epoch != nil
	case plan.SubjectNonce:
		return s.Nonce != ""
	case plan.SubjectContract:
		return s.Contract != ""
	case plan.SubjectWorkspace:
		return s.Workspace != ""
	case plan.SubjectCommandDigest:
		return s.Command != ""
	}
	return false
}

// Seal binds an artifact to an envelope and signs it.
func Seal(artifact Artifact, envelope Envelope, signer seal.Signer) *Item {
	envelope.Version = envelopeVersion
	envelope.ArtifactDigest = plan.DigestOf(artifact)
	subject := &envelope.Subject
	subject.Artifact, subject.Phase, subject.Iteration, subject.Slot = artifact.ID, artifact.Phase, artifact.Iteration, artifact.Slot
	envelope.Seal = signer.Sign(seal.Envelope, envelope.digest())
	return &Item{artifact, envelope}
}

func (e Envelope) digest() plan.Digest {
	e.Seal = ""
	return plan.DigestOf(e)
}

// Check returns why the item is not what a trusted device sealed, or "" if it is.
func (i *Item) Check(trusted seal.Verifier) Reason {
	envelope, subject := &i.Envelope, &i.Envelope.Subject
	switch {
	case envelope.Seal == "":
		return MissingEvidence
	case envelope.Version != envelopeVersion || !trusted.Verify(seal.Envelope, envelope.digest(), envelope.Seal):
		return InvalidSeal
	case envelope.ArtifactDigest != plan.DigestOf(i.Artifact):
		return ArtifactMismatch
	case subject.Artifact != i.ID || subject.Phase != i.Phase || subject.Slot != i.Slot || !slices.Equal(subject.Iteration, i.Iteration):
		return SubjectMismatch
	}
	return ""
}

// asks reports whether some attestation asks for the right.
func (i *Item) asks(right plan.Right) bool {
	return slices.ContainsFunc(i.Envelope.Attestations, func(a Attestation) bool { return a.Right == right })
}

// Deliverable reports whether the item was offered as its phase's product, and
// not as a signal or just for the record.
func (i *Item) Deliverable() bool { return i.Outcome != Signal && i.asks(plan.RightArtifact) }
