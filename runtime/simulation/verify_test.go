package simulation

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
	"bclaw/runtime/tree"
)

// verify cuts the power once more, reads what is left of the closed loops, and holds it against what really
// happened. It returns how they ended, in words that do not depend on ids or on the order of lanes, and the phases that they entered.
func (w *world) verify(ids []string) (ending string, phases []string) {
	w.strikes = w.strikes[:len(w.struck)]
	w.losePower()
	w.do(spare, "audit", func(p *process) error {
		s, err := p.open()
		for _, id := range ids {
			var l *loops.Loop
			if err == nil {
				l, err = s.Read(id)
			}
			if err == nil {
				_, err = l.Audit()
			}
			if !w.require(err == nil, audits, "%v", err) {
				return err
			}
			w.verifyRecord(l)
			w.verifyGates(l)
			ending += fmt.Sprintln(l.Status, l.Reason, l.Tree.Tree, w.verifyTurns(l))
			for _, event := range l.Events {
				if event.Kind == engine.PhaseEntered {
					phases = append(phases, event.Phase)
				}
			}
		}
		return nil
	})
	return ending, phases
}

func (w *world) verifyRecord(l *loops.Loop) {
	w.require(bytes.Equal(bytes.Join(l.Lines(), nil), w.told[l.Loop]), i4, "the journal is not the one that was reported")
	live := w.reported[l.Loop]
	w.require(l.Ending == live.Ending && l.Tree == live.Tree && l.TreeVersion == live.TreeVersion && l.Baseline == live.Baseline &&
		l.Spend == live.Spend && len(l.Ledger.Items) == len(live.Ledger.Items), i10, "the fold gives %+v, and the driver had %+v", l.Summary(), live.Summary())
	_, asked := w.cancelled[l.Loop]
	w.require(l.Status != engine.Cancelled || asked || w.disk.find("loops/"+l.Loop+"/cells/cancel") != nil, obeyed, "it is cancelled, and no record says by whom")

	delivered := w.repo.refs[l.Branch]
	if l.Status == engine.Cancelled && delivered != l.Tree.Commit {
		delivered = w.repo.refs[loops.KeptRef(l.Loop, "last")]
	}
	w.require(delivered == l.Tree.Commit, proven, "the loop ended at %s, and its branch is at %q", l.Tree.Commit, delivered)
	for c := range w.repo.commits[l.Tree.Commit].history(map[*commit]bool{}) {
		if c.by != nil {
			w.require(w.closeOf(c.by.generation()).Verdict == attempt.Settled, i7, "the branch has work of %v", c.by.generation())
		}
	}
}

// verifyTurns returns the phase and slot of every settled turn, sorted.
func (w *world) verifyTurns(l *loops.Loop) (settled []string) {
	ends, completed := map[generation]engine.Event{}, map[attempt.TurnID]bool{}
	for _, event := range l.Events {
		if event.Ended == nil || event.Ended.Verdict == "" {
			continue
		}
		g := generation{l.Loop, event.Turn.ID, event.Turn.Epoch}
		w.require(ends[g].Kind == "" && !completed[g.turn], i6, "%v ends again", g)
		ends[g], completed[g.turn] = event, event.Kind == engine.TurnCompleted
		if event.Kind == engine.TurnCompleted {
			w.require(slices.ContainsFunc(w.spawns, func(s *spawn) bool { return s.generation() == g }), i3, "%v settled, and never ran", g)
			settled = append(settled, event.Phase+"/"+event.Turn.Slot)
		}
		if failure := event.Ended.Failure; failure != nil {
			w.require(event.Tree == nil && event.Evidence == nil, i7, "%v did not settle, and brings a tree or evidence", g)
			w.require(failure.Kept == "" || w.repo.refs[failure.Kept] != "", nothingLost, "%s is gone", failure.Kept)
			w.require(failure.Cause != attempt.CauseCancelled || l.Status == engine.Cancelled, obeyed, "%v was cancelled, and the loop went on without it", g)
		}
	}
	history := w.repo.commits[l.Tree.Commit].history(map[*commit]bool{})
	for _, s := range w.spawns {
		if s.Loop != l.Loop {
			continue
		}
		g := s.generation()
		closed, end := w.closeOf(g), ends[g]
		if !w.require(closed.Verdict != "" && end.Kind != "", nothingLost, "%v ran, and the loop closed without its end", g) || closed.Verdict != attempt.Settled {
			continue
		}
		w.require(closed.Fence == s.Fence && !s.misfenced, i8, "%v settled, although %s", g, s.void)
		w.require(s.void == "", earned, "%v settled, although %s", g, s.void)
		w.require(end.Kind == engine.TurnCompleted && (closed.Tree == nil || history[w.repo.commits[closed.Tree.Commit]]), nothingLost, "the work of %v is not in the loop", g)
		w.require(strings.HasPrefix(end.Ended.Summary.Text, signature(s.Fence)+":"), i7, "%v settled with the words of another", g)
		for _, item := range end.Evidence {
			w.require(boundTo(item.Envelope.Subject, s.Fence), i8, "%s is not bound to %v", item.ID, s.Fence)
		}
	}
	slices.Sort(settled)
	return settled
}

func boundTo(s evidence.Subject, f attempt.Fence) bool {
	return s.Assignment == f.Assignment && s.Turn == string(f.Turn) && s.Epoch != nil && *s.Epoch == f.Epoch && s.Run == f.Run &&
		s.Nonce == plan.Sum([]byte(f.Nonce)) && s.Contract == f.Contract && s.Workspace == f.Workspace
}

// verifyGates asks the witness, and never an envelope, what was seen of which tree.
func (w *world) verifyGates(l *loops.Loop) {
	if l.Status == engine.Completed && l.Tree.Tree != l.Start.Tree {
		var proofs []*plan.Condition
		for _, test := range l.Plan.Protocol.Proofs() {
			proofs = append(proofs, &plan.Condition{Test: &test})
		}
		branch, when := w.repo.commits[w.repo.refs[l.Branch]], l.Plan.Protocol.CompleteWhen
		w.require(branch != nil && w.mayHold(l, &plan.Condition{Any: proofs}, branch.Tree) && (when == nil || w.mayHold(l, when, branch.Tree)),
			proven, "nothing vouches for %s", l.Tree.Tree)
	}
	conditions := map[string]*plan.Condition{}
	for _, condition := range l.Plan.Protocol.Conditions() {
		conditions[condition.String()] = condition
	}
	at := l.Start.Tree
	for _, event := range l.Events {
		for _, gate := range event.Gates {
			if condition := conditions[gate.Condition]; gate.Passed && condition != nil {
				w.require(w.mayHold(l, condition, at), earned, "%s passed on %s", gate.Condition, at)
			}
		}
		if event.Tree != nil {
			at = event.Tree.Tree
		}
	}
}

// mayHold is false if a condition needs something that never happened to that tree.
func (w *world) mayHold(l *loops.Loop, c *plan.Condition, at tree.ID) bool {
	holds := func(c *plan.Condition) bool { return w.mayHold(l, c, at) }
	switch {
	case c.Any != nil:
		return slices.ContainsFunc(c.Any, holds)
	case c.Test == nil:
		return !slices.ContainsFunc(c.All, func(c *plan.Condition) bool { return !holds(c) })
	}
	switch test := c.Test; test.Is {
	case plan.CommandGreen:
		return w.facts[fact{l.Loop, test.Command, at, evidence.Green}]
	case plan.CommandRed:
		return w.facts[fact{l.Loop, test.Command, at, evidence.Red}]
	case plan.Approved:
		return w.facts[fact{l.Loop, test.Step, at, evidence.Approved}]
	case plan.ReviewerGreen:
		return !slices.ContainsFunc(l.Plan.Roles[test.Role], func(slot plan.Slot) bool {
			return !slices.ContainsFunc(w.spawns, func(s *spawn) bool {
				return s.Loop == l.Loop && s.Slot == slot.ID && s.given.Tree == at && s.verdict == evidence.Accepted && w.closeOf(s.generation()).Verdict == attempt.Settled
			})
		})
	default:
		return true
	}
}
