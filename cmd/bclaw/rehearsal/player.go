// Package rehearsal runs a loop on the real engine in an imagined world, with no process, git or clock.
package rehearsal

import (
	"fmt"
	"time"

	"bclaw/compiler/plan"
	"bclaw/compiler/script"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/seal"
	"bclaw/runtime/tree"
)

// unkeyed stands in for a device's key: nothing that a rehearsal seals leaves it.
type unkeyed struct{}

func (unkeyed) Sign(seal.Purpose, plan.Digest) seal.Signature         { return "rehearsed" }
func (unkeyed) Verify(seal.Purpose, plan.Digest, seal.Signature) bool { return true }

// always is the time throughout, so no evidence ages and no wall budget is spent.
var always = time.Unix(1, 0)

// maxEvents ends a rehearsal that nested cycles would keep going for years.
const maxEvents = 200_000

// cue asks for the outcome of one part.
type cue struct {
	script.Part
	phase *plan.Phase
	// seat is set for a turn.
	seat engine.Seat
}

// player plays the world's side of a loop.
type player struct {
	*engine.Engine
	effect engine.Effect
	// watch sees each event.
	watch func(engine.Event)
	// resumes is how many more pauses a person will resume.
	resumes int
	events  int
	// made counts trees and bodies, so that each is new.
	made   int
	drafts map[script.Part][]attempt.Draft
}

func newPlayer(p *plan.Plan, sources []string, watch func(engine.Event)) *player {
	const base = "DIFF_BASE"
	state, _ := engine.Open(p, engine.Opening{
		Loop: "rehearsal", PlanDigest: p.Digest, Start: tree.Snapshot{Tree: "start", Commit: base}, DiffBase: base, Sources: sources,
	}, always)
	pl := &player{Engine: engine.New(state, unkeyed{}, unkeyed{}), watch: watch, drafts: map[script.Part][]attempt.Draft{}}
	pl.step()
	return pl
}

func (p *player) step(inputs ...engine.Input) {
	var events []engine.Event
	events, p.effect = p.Step(always, inputs...)
	p.events += max(1, len(events))
	for _, event := range events {
		p.watch(event)
	}
}

// next runs on to the next part with a choice of outcomes. It reports false once the loop has stopped, or is too long.
func (p *player) next() (cue, bool) {
	for !p.Status.Closed() && p.events < maxEvents {
		c := cue{Part: script.Part{Phase: p.Current().Name}, phase: p.Current().Phase}
		switch effect := p.effect.(type) {
		case engine.AwaitTurns:
			c.seat, c.Who = effect.Seats[0], effect.Seats[0].Slot
			return c, true
		case engine.RunCommand:
			c.Who = effect.Name
			return c, true
		case engine.Proceed:
			p.step()
		case engine.CancelTurns:
			p.step(closed(effect.Seats[0], attempt.Close{Verdict: attempt.Cancelled, Failure: &attempt.Failure{Cause: attempt.CauseNotNeeded}}))
		case engine.EmitArtifact:
			if effect.What == plan.EmitDiff {
				return c, true
			}
			p.step(engine.Emitted{Body: new(evidence.BodyOf([]byte(p.Plan.Goal)))})
		default:
			switch {
			case p.Question != nil && p.Question.Slot == "":
				return c, true
			case p.Question != nil:
				p.decide(evidence.Answered)
			case p.resumes == 0:
				return cue{}, false
			default:
				p.resumes--
				p.resume()
			}
		}
	}
	return cue{}, false
}

// resume also takes over each turn that may have acted outside the repository, as a person would have to.
func (p *player) resume() {
	var inputs []engine.Input
	for _, seat := range p.Visit.At(engine.Stranded) {
		inputs = append(inputs, closed(seat, attempt.Close{Verdict: attempt.Takeover, Failure: &attempt.Failure{Cause: attempt.CauseOperator}}))
	}
	p.step(append([]engine.Input{engine.Resume{Released: true}}, inputs...)...)
}

func (p *player) decide(outcome evidence.Outcome) {
	p.step(engine.Resume{Decided: &engine.Decided{Question: p.Question.ID, Outcome: outcome, Note: p.body("a person's note")}})
}

// play gives the engine the outcome of the part that next returned.
func (p *player) play(c cue, o script.Outcome) {
	switch {
	case c.phase.Work != nil:
		p.step(p.turn(c, o))
	case c.phase.Run != nil:
		outcome := evidence.Outcome(o.Result)
		if c.phase.Writes {
			outcome = map[script.Word]evidence.Outcome{script.Done: evidence.Green, script.Failed: evidence.Red}[o.Result]
		}
		p.step(engine.CommandEnded{
			Runs: []engine.CommandRun{{Command: c.Who, Outcome: outcome}}, Report: p.body("the output of " + c.Who), Workspace: "site", Tree: p.left(c, o),
		})
	case c.phase.Ask != "":
		p.decide(evidence.Outcome(o.Result))
	case o.Result == script.Empty:
		p.step(engine.Emitted{})
	default:
		p.step(engine.Emitted{Body: new(evidence.BodyOf(fmt.Appendf(nil, "[the diff of %s]", p.Tree.Tree)))})
	}
}

func (p *player) turn(c cue, o script.Outcome) engine.Input {
	switch o.Result {
	case script.Failed:
		failure := attempt.Failure{Cause: attempt.CauseFailed, Detail: "the script says so"}
		if c.phase.Work.Effects == plan.EffectsExternal {
			return engine.TurnLost{Turn: c.seat.Turn, Failure: failure, Usage: free}
		}
		return closed(c.seat, attempt.Close{Verdict: attempt.Retry, Failure: &failure})
	case script.Question:
		return closed(c.seat, attempt.Close{Verdict: attempt.Settled, Result: &attempt.Result{Question: "[a question]"}})
	default:
	}
	result := attempt.Result{Signal: o.Signal, Summary: p.body("a summary")}
	if c.phase.Produces == plan.TypeVerdict {
		result.Verdict, result.Summary = evidence.Outcome(o.Result), p.body("the findings of "+c.Who)
	}
	for i := range o.Artifacts {
		if earlier := p.drafts[c.Part]; o.Repeated && earlier != nil {
			result.Artifacts = append(result.Artifacts, earlier[i%len(earlier)])
		} else {
			result.Artifacts = append(result.Artifacts, attempt.Draft{Type: c.phase.Produces, Body: p.body("the text of one " + c.phase.Produces)})
		}
	}
	if result.Artifacts != nil {
		p.drafts[c.Part] = result.Artifacts
	}
	return closed(c.seat, attempt.Close{Verdict: attempt.Settled, Result: &result, Tree: p.left(c, o)})
}

// left returns the tree that a part leaves, or nil if it keeps the one that it found.
func (p *player) left(c cue, o script.Outcome) *tree.Snapshot {
	switch {
	case !c.phase.Writes || o.Tree == script.Unchanged:
		return nil
	case o.Tree == script.Reverted:
		return new(p.Start)
	}
	p.made++
	return &tree.Snapshot{Tree: tree.ID(fmt.Sprint("tree ", p.made)), Commit: tree.Commit(fmt.Sprint("commit ", p.made))}
}

func (p *player) body(what string) evidence.Body {
	p.made++
	return evidence.BodyOf(fmt.Appendf(nil, "[%s, placeholder %d]", what, p.made))
}

// free is reported for each launch, since a figure that is missing would be charged to the budget.
var free = attempt.Usage{InputTokens: new(int64(0)), CostUSD: new(0.0)}

func closed(seat engine.Seat, decision attempt.Close) engine.Input {
	decision.Fence = attempt.Fence{Assignment: "assignment", Turn: seat.ID, Epoch: seat.Epoch, Run: "run", Nonce: "nonce", Contract: "contract", Workspace: "site"}
	decision.Launched, decision.Usage = true, free
	return engine.TurnClosed{Close: &decision}
}
