package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"bclaw/compiler/plan"
	"bclaw/compiler/worst"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
	"bclaw/runtime/tree"
)

// spender drives a loop in which every launch and command takes its whole timeout.
type spender struct {
	*Engine
	g   *generator
	now time.Time
	// due holds when each seat's generation times out.
	due map[Turn]time.Time
	// greedy spends all that it can without stopping the loop. Otherwise every outcome is left to chance.
	greedy bool
	// renewals counts the resumes that granted fresh attempts.
	renewals int
}

func spend(p *plan.Plan, g *generator, greedy bool, resumes int) *spender {
	state, _ := Open(p, Opening{Loop: "l", PlanDigest: p.Digest, Start: tree.Snapshot{Tree: "start"}}, noon)
	s := &spender{Engine: New(state, trusting{}, trusting{}), g: g, now: noon, due: map[Turn]time.Time{}, greedy: greedy}
	for _, effect := s.Step(s.now); !s.Status.Closed(); {
		if effect == nil && s.at.Phase.Ask == "" {
			if s.renewals == resumes {
				break
			}
			s.renewals++
		} else if effect == nil && s.Question == nil {
			break
		}
		input := s.answer(effect)
		_, effect = s.Step(s.now, input)
	}
	return s
}

func (s *spender) answer(effect Effect) Input {
	body := evidence.BodyOf(fmt.Append(nil, s.clock))
	switch effect := effect.(type) {
	case AwaitTurns:
		return s.turn(effect.Seats, body)
	case CancelTurns:
		return TurnClosed{&attempt.Close{Verdict: attempt.Cancelled, Launched: true, Fence: fenceOf(effect.Seats[0]), Failure: &attempt.Failure{Cause: attempt.CauseNotNeeded}}}
	case RunCommand:
		s.now = s.now.Add(time.Duration(s.Plan.Commands[effect.Name].Timeout))
		outcome := evidence.Green
		if !effect.Writes && s.g.chance(40) {
			outcome = evidence.Red
		}
		return CommandEnded{Runs: []CommandRun{{Outcome: outcome}}, Report: body, Workspace: "w"}
	case EmitArtifact:
		return Emitted{&body}
	}
	if s.Question != nil {
		return Resume{Decided: &Decided{Question: s.Question.ID, Outcome: evidence.Approved, Note: body}}
	}
	return Resume{}
}

func (s *spender) turn(seats []Seat, body evidence.Body) Input {
	phase := s.at.Phase
	for _, seat := range seats {
		if s.due[seat.Turn].IsZero() {
			s.due[seat.Turn] = s.now.Add(time.Duration(phase.Work.Timeout))
		}
	}
	seat := oneOf(s.g, seats...)
	for _, other := range seats {
		if s.greedy && other.Attempts < seat.Attempts || !s.greedy && s.due[other.Turn].Before(s.due[seat.Turn]) {
			seat = other
		}
	}
	if s.due[seat.Turn].After(s.now) {
		s.now = s.due[seat.Turn]
	}
	fails, idle, asks := s.g.chance(40), s.g.chance(40), s.g.chance(5)
	if s.greedy {
		last := seat.Attempts+1 == phase.Work.Attempts
		fails, idle, asks = !last, false, false
		if phase.Work.AdvanceWhen == plan.AdvanceAny && phase.Produces == "note" {
			fails, idle = false, !last || len(seats) > 1
		}
	}
	if fails {
		failure := &attempt.Failure{Cause: attempt.CauseTimeout}
		if phase.Writes && s.g.chance(50) && !s.greedy {
			failure.Cause = attempt.CauseConflict
		}
		return TurnClosed{&attempt.Close{Verdict: attempt.Retry, Launched: true, Fence: fenceOf(seat), Failure: failure}}
	}
	result := &attempt.Result{Verdict: oneOf(s.g, evidence.Accepted, evidence.ChangesRequested), Summary: body}
	if asks {
		result.Question = "which?"
	} else if !idle {
		result.Artifacts = []attempt.Draft{{Type: phase.Produces, Body: body}}
	}
	return TurnClosed{&attempt.Close{Verdict: attempt.Settled, Launched: true, Fence: fenceOf(seat), Result: result, Tree: &tree.Snapshot{Tree: tree.ID(body.Digest)}}}
}

// crowded generates a loop with up to three slots a role and three attempts a phase.
func crowded(seed uint64, policy plan.Policy) (*plan.Plan, *generator) {
	p, g := generate(seed, policy), &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	for _, role := range []string{"coder", "critic"} {
		p.Roles[role] = nil
		for i := range 1 + g.IntN(3) {
			p.Roles[role] = append(p.Roles[role], plan.Slot{ID: fmt.Sprint(role, i), Agent: "a"})
		}
	}
	for step := range p.Protocol.Walk() {
		if step.Phase != nil && step.Phase.Work != nil {
			step.Phase.Work.Attempts = 1 + g.IntN(3)
		}
	}
	if g.chance(15) {
		p.Budget.Turns = 1 + g.IntN(20)
	}
	return p, g
}

func TestWorstCaseIsNeverExceeded(t *testing.T) {
	policy := defaultPolicy(t)
	for seed := range uint64(800) {
		p, g := crowded(seed/2, policy)
		// Half are cut down to one phase, whose excess no slack in another can hide.
		for step := range p.Protocol.Walk() {
			if seed%2 == 1 && step.Phase != nil && step.Phase.Work != nil {
				step.When, p.Protocol = nil, plan.Protocol{Steps: []*plan.Step{step}}
				break
			}
		}
		bounds := worst.Of(p)
		for _, resumes := range []int{0, 0, 0, 1, 3} {
			s := spend(p, g, false, resumes)
			most := bounds.Turns.Int64() + int64(s.renewals)*bounds.PerResume.Int64()
			if s.renewals == 0 {
				most = bounds.MaxTurns(p.Budget).Int64()
			}
			if int64(s.Spend.Turns) > most || s.renewals == 0 && int64(s.Spend.Wall) > bounds.Time.Int64() {
				t.Fatalf("seed %d: %d turns in %s after %d resumes, but the bounds are %d and %s",
					seed, s.Spend.Turns, s.Spend.Wall, s.renewals, most, time.Duration(bounds.Time.Int64()))
			}
		}
	}
}

// A plain protocol has no condition that can cut a run short.
func TestWorstCaseIsReachedOnPlainProtocols(t *testing.T) {
	policy, beyondAttempts := defaultPolicy(t), 0
	for seed := range uint64(400) {
		p, g := crowded(seed, policy)
		p.Policy, p.Protocol.StopWhen = policy, nil
		for step := range p.Protocol.Walk() {
			switch step.When = nil; {
			case step.Use != nil:
				step.Use.StopWhen, step.Use.CompleteWhen = nil, nil
			case step.Cycle != nil:
				step.Cycle.StallAfter, step.Cycle.OnExhausted = 0, plan.ExhaustedContinue
				step.Cycle.ExitWhen = &plan.Condition{Test: &plan.Test{Is: plan.CriticSignal}}
			case step.Phase != nil:
				if step.Phase.Gate = nil; step.Phase.Emit != "" {
					step.Phase.Produces = ""
				}
			}
		}
		bounds := worst.Of(p)
		if got, want := spend(p, g, true, 0).Spend.Turns, bounds.MaxTurns(p.Budget); int64(got) != want.Int64() {
			t.Fatalf("seed %d: the dearest run took %d turns, and the bound is %d", seed, got, want)
		}
		for step, c := range bounds.Steps {
			if step.Phase != nil && step.Phase.Work != nil && c.Turns.Int64() > int64(len(p.Roles[step.Phase.Work.Role])*step.Phase.Work.Attempts) {
				beyondAttempts++
			}
		}
	}
	if beyondAttempts == 0 {
		t.Error("no phase launched more than slots × attempts, so cancelled turns went untested")
	}
}
