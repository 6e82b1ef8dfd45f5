package engine

import (
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
)

// The attestations that the engine makes.
var (
	claimed  = evidence.Attestation{Kind: plan.AttestClaim, Issuer: plan.IssuerArtifactCommit, Right: plan.RightClaim}
	noted    = evidence.Attestation{Kind: plan.AttestObservation, Issuer: plan.IssuerArtifactCommit, Right: plan.RightWrite}
	observed = evidence.Attestation{Kind: plan.AttestObservation, Issuer: plan.IssuerArtifactCommit, Right: plan.RightArtifact}
	verified = evidence.Attestation{Kind: plan.AttestVerification, Issuer: plan.IssuerVerifyCommand, Right: plan.RightCommandGreen}
	reviewed = evidence.Attestation{Kind: plan.AttestApproval, Issuer: plan.IssuerReviewSlot, Right: plan.RightReviewerGreen}
	approved = evidence.Attestation{Kind: plan.AttestApproval, Issuer: plan.IssuerOperator, Right: plan.RightApproved}
)

// sealing collects the evidence of one event.
type sealing struct {
	engine   *Engine
	envelope evidence.Envelope
	items    []*evidence.Item
}

func (e *Engine) sealing(channel plan.Channel, producer plan.Producer, subject evidence.Subject) *sealing {
	subject.Loop = e.Loop
	return &sealing{engine: e, envelope: evidence.Envelope{Subject: subject, Channel: channel, Producer: producer, ObservedAt: e.now}}
}

func (s *sealing) add(artifact evidence.Artifact, attestations ...evidence.Attestation) {
	e, envelope := s.engine, s.envelope
	artifact.ID = evidence.ArtifactID(len(e.Ledger.Items) + len(s.items))
	artifact.Phase, artifact.Iteration = e.at.Name, e.iterationPath()
	envelope.Attestations = attestations
	if maxAge := e.Plan.Policy.MaxAge; maxAge > 0 {
		envelope.ValidUntil = envelope.ObservedAt.Add(time.Duration(maxAge))
	}
	s.items = append(s.items, evidence.Seal(artifact, envelope, e.signer))
}

// sealResult makes evidence of a result, bound to the tree that the worker was given.
func (e *Engine) sealResult(seat *Seat, fence attempt.Fence, result *attempt.Result) []*evidence.Item {
	if result.Question != "" {
		return nil
	}
	slot, _ := e.Plan.Slot(seat.Slot)
	batch := e.sealing(plan.ChannelCompleteTurn, plan.ProducerSlot, evidence.Subject{
		Tree: seat.From.Tree, TreeVersion: seat.fromVersion,
		Turn: string(fence.Turn), Assignment: fence.Assignment, Claim: plan.DigestOf(slot), Run: fence.Run, Epoch: &fence.Epoch,
		Nonce: plan.Sum([]byte(fence.Nonce)), Contract: fence.Contract, Workspace: fence.Workspace,
	})
	switch produces := e.at.Phase.Produces; produces {
	case "":
	case plan.TypeVerdict:
		attestations := []evidence.Attestation{claimed, observed}
		if result.Verdict == evidence.Accepted {
			attestations = append(attestations, reviewed)
		}
		batch.add(evidence.Artifact{Type: produces, Slot: slot.ID, Outcome: result.Verdict, Body: result.Summary}, attestations...)
	default:
		for _, draft := range result.Artifacts {
			// Only what the phase is there to produce can open a gate.
			attestation := noted
			if draft.Type == produces {
				attestation = observed
			}
			batch.add(evidence.Artifact{Type: draft.Type, Slot: slot.ID, Body: draft.Body, Addresses: draft.Addresses}, claimed, attestation)
		}
	}
	if result.Signal {
		batch.add(evidence.Artifact{Type: string(plan.CriticSignal), Slot: slot.ID, Outcome: evidence.Signal, Body: evidence.BodyOf(nil)}, claimed, observed)
	}
	return batch.items
}
