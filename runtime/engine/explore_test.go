package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
	"bclaw/runtime/seal"
	"bclaw/runtime/tree"
)

// trusting stands in for keys where seals are not what is tested.
type trusting struct{}

func (trusting) Sign(seal.Purpose, plan.Digest) seal.Signature         { return "sealed" }
func (trusting) Verify(seal.Purpose, plan.Digest, seal.Signature) bool { return true }

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// place names a condition.
type place struct {
	step string
	gate evidence.Gate
}

// findings is what all the runs of the real engine come to.
type findings struct {
	// whole is false if there were too many states to see them all.
	whole bool
	// unsafe holds, by fault, the fewest phases of a run that the engine's own last test stopped.
	unsafe map[string]int
	// fewestTurns is 0 if no run completes.
	fewestTurns int
	// The rest is about regular runs: each writing turn changes the tree, and no shut gate is resumed.
	entered        map[string]bool
	tested, passed map[place]bool
	// trusted holds the roles of which a verdict has counted at a place.
	trusted map[place][]string
}

// branch is one run so far.
type branch struct {
	*Engine
	effect          Effect
	irregular       bool
	resumes, phases int
}

type explorer struct {
	findings
	// reads holds the predicates that the protocol uses, and types the types that they name.
	reads map[plan.Predicate]bool
	types map[string]bool
	seen  map[string]bool
	queue []branch
}

// explore tries every outcome of every turn, command and question.
func explore(p *plan.Plan, mostStates int) findings {
	x := explorer{reads: map[plan.Predicate]bool{}, types: map[string]bool{}, seen: map[string]bool{}, findings: findings{
		unsafe: map[string]int{}, entered: map[string]bool{}, tested: map[place]bool{}, passed: map[place]bool{}, trusted: map[place][]string{},
	}}
	for _, c := range p.Protocol.Conditions() {
		for t := range c.Tests() {
			x.reads[t.Is], x.types[t.Type] = true, true
		}
	}
	state, _ := Open(p, Opening{Loop: "l", PlanDigest: p.Digest, Start: tree.Snapshot{Tree: "start"}}, noon)
	x.follow(branch{Engine: New(state, trusting{}, trusting{})})
	for ; len(x.queue) > 0 && len(x.seen) < mostStates; x.queue = x.queue[1:] {
		x.expand(x.queue[0])
	}
	x.whole = len(x.queue) == 0
	return x.findings
}

func (x *explorer) follow(b branch, inputs ...Input) {
	var events []Event
	b.Engine = b.fork()
	events, b.effect = b.Step(noon, inputs...)
	for _, event := range events {
		if event.Kind == PhaseEntered {
			b.phases++
			x.entered[event.Phase] = x.entered[event.Phase] || !b.irregular
		}
		for _, d := range event.Gates {
			if at := (place{d.Step, d.Gate}); !b.irregular {
				x.tested[at], x.passed[at] = true, x.passed[at] || d.Passed
				for _, id := range d.Accepted {
					if item := b.Ledger.Find(id); item.Outcome == evidence.Accepted {
						x.trusted[at] = append(x.trusted[at], b.StepNamed(item.Phase).Phase.Work.Role)
					}
				}
			}
		}
	}
	fault, _, _ := strings.Cut(b.Detail, ":")
	switch {
	case b.Status == Completed && (x.fewestTurns == 0 || b.Spend.Turns < x.fewestTurns):
		x.fewestTurns = b.Spend.Turns
	case fault == "unverified-success" || fault == "stale-evidence":
		if least, found := x.unsafe[fault]; !found || b.phases < least {
			x.unsafe[fault] = b.phases
		}
	case b.Status.Closed():
	default:
		if key := x.key(b); !x.seen[key] {
			x.seen[key], x.queue = true, append(x.queue, b)
		}
	}
}

func (x *explorer) expand(b branch) {
	switch effect := b.effect.(type) {
	case AwaitTurns:
		// Where all must settle, the order changes nothing.
		if b.at.Phase.Work.AdvanceWhen == plan.AdvanceAll {
			effect.Seats = effect.Seats[:1]
		}
		for _, seat := range effect.Seats {
			x.turns(b, seat)
		}
	case CancelTurns:
		x.follow(b, TurnClosed{&attempt.Close{Verdict: attempt.Cancelled, Fence: fenceOf(effect.Seats[0]), Failure: &attempt.Failure{Cause: attempt.CauseNotNeeded}}})
	case RunCommand:
		for _, body := range x.bodies(b) {
			ended := func(outcome evidence.Outcome, left *tree.Snapshot) Input {
				return CommandEnded{Runs: []CommandRun{{Outcome: outcome}}, Report: body, Workspace: "w", Tree: left}
			}
			if effect.Writes {
				x.trees(b, func(b branch, left *tree.Snapshot) { x.follow(b, ended(evidence.Green, left)) })
				continue
			}
			for _, outcome := range []evidence.Outcome{evidence.Green, evidence.Red, evidence.Refused} {
				x.follow(b, ended(outcome, nil))
			}
		}
	case EmitArtifact:
		if effect.What == plan.EmitGoal {
			x.follow(b, Emitted{new(evidence.BodyOf([]byte("goal")))})
			return
		}
		x.follow(b, Emitted{})
		for _, body := range x.bodies(b) {
			x.follow(b, Emitted{&body})
		}
	default:
		x.pause(b)
	}
}

func (x *explorer) pause(b branch) {
	if b.Question != nil {
		for _, outcome := range []evidence.Outcome{evidence.Approved, evidence.Rejected, evidence.Answered} {
			for _, body := range x.bodies(b) {
				x.follow(b, Resume{Decided: &Decided{Question: b.Question.ID, Outcome: outcome, Note: body}})
			}
		}
	} else if b.resumes < 2 {
		if b.resumes++; b.Reason == GateShut {
			b.irregular, b.phases = true, b.phases+1
		}
		x.follow(b, Resume{})
	}
}

// bodies returns those worth telling apart: one that may have come before, and one that has not.
func (x *explorer) bodies(b branch) []evidence.Body {
	bodies := []evidence.Body{evidence.BodyOf(fmt.Append(nil, b.clock))}
	if x.reads[plan.Approved] || x.types[b.at.Phase.Yields()] && (x.reads[plan.MinArtifacts] || x.reads[plan.NoNewArtifacts]) {
		bodies = append(bodies, evidence.BodyOf([]byte("same")))
	}
	return bodies
}

// trees tries each thing that a phase can do to the tree.
func (x *explorer) trees(b branch, then func(branch, *tree.Snapshot)) {
	if !b.at.Phase.Writes {
		then(b, nil)
		return
	}
	ids := []tree.ID{tree.ID(fmt.Sprint("new", b.clock)), b.Tree.Tree, b.Start.Tree, b.Visit.found.tree}
	for _, f := range b.frames {
		ids = append(ids, f.tree)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		next := b
		next.irregular = b.irregular || id == b.Visit.found.tree
		then(next, &tree.Snapshot{Tree: id})
	}
}

func fenceOf(seat Seat) attempt.Fence {
	return attempt.Fence{Assignment: "a", Turn: seat.ID, Epoch: seat.Epoch, Run: "r", Nonce: "n", Contract: "c", Workspace: "w"}
}

func (x *explorer) turns(b branch, seat Seat) {
	results, produces := []attempt.Result{{}}, b.at.Phase.Produces
	if produces == plan.TypeVerdict {
		results = nil
	}
	for i, body := range x.bodies(b) {
		switch produces {
		case plan.TypeVerdict:
			results = append(results, attempt.Result{Verdict: evidence.Accepted, Summary: body}, attempt.Result{Verdict: evidence.ChangesRequested, Summary: body})
		case "":
		default:
			drafts := []attempt.Draft{{Type: produces, Body: body}}
			for n := 0; n == 0 || n < 3 && i == 0 && x.reads[plan.MinArtifacts]; n++ {
				results = append(results, attempt.Result{Artifacts: drafts})
				drafts = append(slices.Clip(drafts), attempt.Draft{Type: produces, Body: evidence.BodyOf(fmt.Append(nil, b.clock, n))})
			}
		}
	}
	if x.reads[plan.CriticSignal] {
		for _, result := range slices.Clone(results) {
			result.Signal = true
			results = append(results, result)
		}
	}
	for _, result := range results {
		x.trees(b, func(b branch, left *tree.Snapshot) {
			x.follow(b, TurnClosed{&attempt.Close{Verdict: attempt.Settled, Launched: true, Fence: fenceOf(seat), Result: &result, Tree: left}})
		})
	}
	if x.reads[plan.NoNewArtifacts] && x.types[produces] && !b.Visit.spoiled && seat.Attempts+1 < b.at.Phase.Work.Attempts {
		failure := &attempt.Failure{Cause: attempt.CauseInvalid, Offered: true}
		x.follow(b, TurnClosed{&attempt.Close{Verdict: attempt.Retry, Launched: true, Fence: fenceOf(seat), Failure: failure}})
	}
}
