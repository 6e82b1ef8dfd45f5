package evidence

import (
	"slices"
	"time"

	"bclaw/compiler/plan"
)

// clockSkew is how far a clock may be set back before evidence looks misdated.
const clockSkew = 5 * time.Minute

// admit returns why an item is not genuine, timely evidence of this loop, or "".
func (e *Evaluator) admit(item *Item, policy *plan.Policy, now time.Time) Reason {
	reason, known := e.checked[item]
	if !known {
		reason = item.Check(e.trusted)
		e.checked[item] = reason
	}
	envelope := &item.Envelope
	switch {
	case reason != "":
		return reason
	case envelope.Subject.Loop != e.loop:
		return WrongLoop
	case envelope.ObservedAt.Before(e.opened.Add(-clockSkew)):
		return PredatesLoop
	case envelope.ObservedAt.After(now.Add(clockSkew)):
		return FutureTime
	case policy.MaxAge > 0 && now.Sub(envelope.ObservedAt) > time.Duration(policy.MaxAge):
		return Expired
	// The sealed window is that of the policy in force, so it does not bind a shadow.
	case policy == &e.plan.Policy && !envelope.ValidUntil.IsZero() && now.After(envelope.ValidUntil):
		return Expired
	}
	return ""
}

// shortfalls are the ways in which an attestation can miss a grant, from far to near.
var shortfalls = [...]Reason{MissingRight, WrongChannel, WrongProducer, WrongAttestation, WrongIssuer, MissingBinding, ""}

// authorise returns "" if the policy gives the item the right, and else how the nearest grant was missed.
func authorise(item *Item, policy *plan.Policy, right plan.Right) Reason {
	envelope := &item.Envelope
	unbound := func(field plan.SubjectField) bool { return !envelope.Subject.binds(field) }
	nearest := 0
	for _, grant := range policy.Grants {
		for _, attestation := range envelope.Attestations {
			matches := [len(shortfalls)]bool{
				grant.Right == right && attestation.Right == right,
				grant.Channel == envelope.Channel,
				grant.Producer == envelope.Producer,
				grant.Attestation == attestation.Kind,
				grant.Issuer == attestation.Issuer,
				!slices.ContainsFunc(grant.Subject, unbound),
			}
			nearest = max(nearest, slices.Index(matches[:], false))
		}
	}
	return shortfalls[nearest]
}
