package evidence

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"testing"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/seal"
	"bclaw/runtime/tree"
)

var (
	device, stranger = keyFrom(1), keyFrom(2)
	opened           = time.Date(2026, 3, 1, 9, 0, 0, 1, time.FixedZone("", 3600))

	green    = plan.Test{Is: plan.CommandGreen, Command: "tests"}
	red      = plan.Test{Is: plan.CommandRed, Command: "tests"}
	reviewed = plan.Test{Is: plan.ReviewerGreen, Role: "reviewer"}
	approved = plan.Test{Is: plan.Approved, Step: "phase"}
	produced = plan.Test{Is: plan.ArtifactProduced, Type: "idea"}
	twoIdeas = plan.Test{Is: plan.MinArtifacts, Type: "idea", N: 2}
)

func keyFrom(seed byte) seal.Key {
	return seal.Key(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
}

// world is a loop an hour old, in the second iteration of a cycle. Its policy grants all that the engine issues.
type world struct {
	Scene
	plan *plan.Plan
	key  seal.Key
}

func newWorld() *world {
	return &world{
		Scene: Scene{Now: opened.Add(time.Hour), Ledger: &Ledger{}, Tree: "first", Author: "coder", Window: Window{Iteration: []int{2}}},
		key:   device,
		plan: &plan.Plan{
			Policy:   plan.Policy{Name: "issued", Grants: plan.Issued()},
			Roles:    map[string][]plan.Slot{"reviewer": {{ID: "reviewer"}}, "panel": {{ID: "panel.1"}, {ID: "panel.2"}, {ID: "panel.3"}}},
			Bindings: map[string][]string{"tests": {"unit"}},
			Commands: map[string]plan.Command{"unit": {Program: plan.Program{Argv: []string{"make"}}}},
		},
	}
}

// edit changes an item before it is sealed.
type edit func(*Item)

// add seals an artifact as the engine would for that right and channel.
func (w *world) add(artifact Artifact, right plan.Right, channel plan.Channel, edits []edit) *Item {
	issued := plan.Issued()
	grant := issued[slices.IndexFunc(issued, func(g plan.Grant) bool { return g.Right == right && g.Channel == channel })]
	artifact.ID, artifact.Phase, artifact.Iteration = fmt.Sprint("art_", len(w.Ledger.Items)+1), "phase", w.Window.Iteration
	item := &Item{artifact, Envelope{
		Channel: channel, Producer: grant.Producer, ObservedAt: w.Now,
		Attestations: []Attestation{{grant.Attestation, grant.Issuer, right}},
		Subject: Subject{
			Loop: "loop", Tree: w.Tree, TreeVersion: w.TreeVersion, Command: CommandDigest(w.plan, "tests"),
			Turn: "t", Assignment: "a", Claim: "c", Run: "r", Epoch: new(0), Nonce: "n", Contract: "h", Workspace: "w",
		},
	}}
	for _, edit := range edits {
		edit(item)
	}
	item = Seal(item.Artifact, item.Envelope, w.key)
	w.Ledger.Add(item)
	return item
}

func (w *world) run(outcome Outcome, edits ...edit) *Item {
	return w.add(Artifact{Type: "report", Command: "tests", Outcome: outcome}, plan.RightCommandGreen, plan.ChannelVerifyCommand, edits)
}

func (w *world) review(slot string, outcome Outcome) *Item {
	return w.add(Artifact{Type: plan.TypeVerdict, Slot: slot, Outcome: outcome}, plan.RightReviewerGreen, plan.ChannelCompleteTurn, nil)
}

func (w *world) idea(slot, body string, edits ...edit) *Item {
	return w.add(Artifact{Type: "idea", Slot: slot, Body: BodyOf([]byte(body))}, plan.RightArtifact, plan.ChannelCompleteTurn, edits)
}

func (w *world) ask(outcome Outcome, shown string) *Item {
	show := func(i *Item) { i.Envelope.Subject.Shown = shown }
	return w.add(Artifact{Type: "decision", Outcome: outcome}, plan.RightApproved, plan.ChannelOperatorInput, []edit{show})
}

func (w *world) change(to tree.ID) { w.Tree, w.TreeVersion = to, w.TreeVersion+1 }

func (w *world) iterate() {
	w.Window = Window{From: len(w.Ledger.Items), Iteration: []int{w.Window.Iteration[0] + 1}}
}

func (w *world) evaluator() *Evaluator {
	return NewEvaluator(w.plan, "loop", opened, seal.Ring{device.Public()})
}

func (w *world) decide(test plan.Test) Decision {
	return w.evaluator().Decide(ExitWhen, "cycle", &plan.Condition{Test: &test}, w.Scene)
}

func (w *world) expect(t *testing.T, when string, test plan.Test, want bool) {
	t.Helper()
	if got := w.decide(test); got.Passed != want || (len(got.Unmet) == 0) != want {
		t.Errorf("%s: %s gave %+v", when, test, got.Verdict)
	}
}
