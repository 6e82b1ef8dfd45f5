package evidence

import (
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
)

// sealedWith is a green run whose envelope was wrong from the start.
func sealedWith(change func(*Envelope)) func(*world) {
	return func(w *world) { w.run(Green, func(i *Item) { change(&i.Envelope) }) }
}

// In each row, the loop's first artifact is the only one rejected.
var rejections = []struct {
	name   string
	reason Reason
	test   plan.Test
	play   func(*world)
}{
	{"no envelope", MissingEvidence, green, func(w *world) { w.run(Green).Envelope = Envelope{} }},
	{"a stranger's seal", InvalidSeal, green, func(w *world) { w.key = stranger; w.run(Green) }},
	{"envelope altered", InvalidSeal, green, func(w *world) { w.run(Green).Envelope.Subject.Tree = "next"; w.Tree = "next" }},
	{"red made green", ArtifactMismatch, green, func(w *world) { w.run(Red).Outcome = Green }},
	{"body altered", ArtifactMismatch, produced, func(w *world) { w.idea("a", "x").Body.Text = "y" }},
	{"sealed for another artifact", SubjectMismatch, green, func(w *world) {
		envelope := &w.run(Green).Envelope
		envelope.Subject.Artifact = "art_9"
		envelope.Seal = device.Sign(seal.Envelope, envelope.digest())
	}},
	{"approval of an unknown artifact", SubjectMismatch, approved, func(w *world) { w.ask(Approved, "art_9") }},
	{"replay from another loop", WrongLoop, green, sealedWith(func(e *Envelope) { e.Subject.Loop = "other" })},
	{"run of the last iteration", WrongIteration, green, func(w *world) { w.run(Green); w.iterate() }},
	{"artifact of the last iteration", WrongIteration, produced, func(w *world) { w.idea("a", "x"); w.iterate() }},
	{"replay into this iteration", WrongIteration, produced, func(w *world) { w.idea("a", "x", func(i *Item) { i.Iteration = []int{1} }) }},
	{"from outside the cycle", WrongIteration, green, func(w *world) { w.run(Green, func(i *Item) { i.Iteration = nil }) }},
	{"older than the loop", PredatesLoop, green, sealedWith(func(e *Envelope) { e.ObservedAt = opened.Add(-clockSkew - 1) })},
	{"from the future", FutureTime, green, sealedWith(func(e *Envelope) { e.ObservedAt = e.ObservedAt.Add(clockSkew + 1) })},
	{"past max_age", Expired, green, func(w *world) {
		w.run(Green)
		w.plan.Policy.MaxAge, w.Now = plan.Duration(time.Minute), w.Now.Add(time.Minute+1)
	}},
	{"past its sealed window", Expired, green, sealedWith(func(e *Envelope) { e.ValidUntil = e.ObservedAt.Add(-1) })},
	{"no attestation", MissingRight, green, sealedWith(func(e *Envelope) { e.Attestations = nil })},
	{"only for the record", MissingRight, produced, func(w *world) { w.add(Artifact{Type: "idea"}, plan.RightWrite, plan.ChannelAddArtifact, nil) }},
	{"a worker's own report", MissingRight, green, func(w *world) {
		w.idea("a", "passed", func(i *Item) { i.Command, i.Outcome = "tests", Green })
	}},
	{"a right that the policy drops", MissingRight, green, func(w *world) { w.run(Green); w.plan.Policy.Grants = plan.Issued()[:3] }},
	{"channel", WrongChannel, green, sealedWith(func(e *Envelope) { e.Channel = plan.ChannelCompleteTurn })},
	{"producer", WrongProducer, green, sealedWith(func(e *Envelope) { e.Producer = plan.ProducerSlot })},
	{"attestation", WrongAttestation, green, sealedWith(func(e *Envelope) { e.Attestations[0].Kind = plan.AttestApproval })},
	{"issuer", WrongIssuer, green, sealedWith(func(e *Envelope) { e.Attestations[0].Issuer = plan.IssuerOperator })},
	{"a grant met by halves", WrongIssuer, green, sealedWith(func(e *Envelope) {
		e.Attestations = append(e.Attestations, e.Attestations[0])
		e.Attestations[0].Kind, e.Attestations[1].Issuer = plan.AttestClaim, plan.IssuerOperator
	})},
	{"no command digest", MissingBinding, green, sealedWith(func(e *Envelope) { e.Subject.Command = "" })},
	{"no epoch", MissingBinding, produced, func(w *world) { w.idea("a", "x", func(i *Item) { i.Envelope.Subject.Epoch = nil }) }},
	{"another command line", WrongCommand, green, func(w *world) { w.run(Green); w.plan.Commands["unit"].Argv[0] = "true" }},
	{"the same words twice", Duplicate, twoIdeas, func(w *world) {
		w.idea("a", "x", func(i *Item) { i.ID = "art_0" })
		w.idea("a", "x", func(i *Item) { i.ID = "art_1" })
	}},
	{"green on another tree", TreeChanged, green, func(w *world) { w.run(Green); w.change("next") }},
	{"red on another tree", TreeChanged, red, func(w *world) { w.run(Red); w.change("next") }},
	{"verdict on another tree", TreeChanged, reviewed, func(w *world) { w.review("reviewer", Accepted); w.change("next") }},
	{"approval on another tree", TreeChanged, approved, func(w *world) { w.ask(Approved, ""); w.change("next") }},
	{"changed and changed back", TreeChanged, green, func(w *world) { w.run(Green); w.change("next"); w.change("first") }},
	{"one's own change", SelfApproval, reviewed, func(w *world) { w.review("reviewer", Accepted); w.Author = "reviewer" }},
	{"approved and then rewritten", Superseded, approved, func(w *world) {
		w.idea("a", "x", func(i *Item) { i.ID = "art_0" })
		w.add(Artifact{Outcome: Approved}, plan.RightApproved, plan.ChannelOperatorInput, []edit{
			func(i *Item) { i.ID, i.Envelope.Subject.Shown = "art_1", "art_0" },
		})
		w.idea("a", "y")
	}},
	{"red is not green", WrongOutcome, green, func(w *world) { w.run(Red) }},
	{"green is not red", WrongOutcome, red, func(w *world) { w.run(Green) }},
	{"refused is not red", WrongOutcome, red, func(w *world) { w.run(Refused) }},
	{"broken is not red", WrongOutcome, red, func(w *world) { w.run(Broken) }},
	{"changes requested", WrongOutcome, reviewed, func(w *world) { w.review("reviewer", ChangesRequested) }},
	{"a person's no", WrongOutcome, approved, func(w *world) { w.ask(Rejected, "") }},
	{"an answer is no approval", WrongOutcome, approved, func(w *world) { w.ask(Answered, "") }},
}

func TestRejections(t *testing.T) {
	for _, c := range rejections {
		w := newWorld()
		c.play(w)
		got := w.decide(c.test)
		if got.Passed || len(got.Unmet) != 1 || slices.Contains(got.Accepted, "art_1") || !slices.Equal(got.Rejected, []Rejection{{"art_1", c.reason}}) {
			t.Errorf("%s: got %+v, want %s", c.name, got.Verdict, c.reason)
		}
	}
}

func TestEveryReasonHasARowAndWords(t *testing.T) {
	source, err := os.ReadFile("decision.go")
	if err != nil {
		t.Fatal(err)
	}
	tested := map[Reason]bool{}
	for _, c := range rejections {
		tested[c.reason] = true
	}
	declared := regexp.MustCompile(`Reason += "(\w+)"`).FindAllSubmatch(source, -1)
	for _, match := range declared {
		if reason := Reason(match[1]); !tested[reason] || reason.Explain() == string(reason) {
			t.Errorf("%s lacks a row or an explanation", reason)
		}
	}
	if len(declared) != len(tested) {
		t.Errorf("%d reasons are declared and %d tested", len(declared), len(tested))
	}
}
