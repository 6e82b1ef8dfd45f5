package loops

import (
	"fmt"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/report"
	"bclaw/runtime/store"
	"bclaw/runtime/tree"
)

func cell[T any](l *Loop, name string) store.Cell[T] {
	return store.Cell[T]{Dir: l.Turns.Dir, Name: name, Keys: l.Turns.Keys}
}

// A decision is a cell, not an event, so that a person can make it while a driver holds the journal.
func (l *Loop) decisionCell(question string) store.Cell[engine.Decided] {
	return cell[engine.Decided](l, question+".decision")
}

// Decide records a person's decision on the question that waits. The first decision stands.
func (l *Loop) Decide(outcome evidence.Outcome, note string, now time.Time) error {
	if l.Question == nil || l.Status.Closed() {
		return fmt.Errorf("loop %s is %s and has no question for you: 'bclaw show %[1]s' says where it stands", l.Loop, l.Summary().Status)
	}
	body, err := l.PutBody([]byte(note))
	if err != nil {
		return err
	}
	held, _, err := l.decisionCell(l.Question.ID).Decide(&engine.Decided{Question: l.Question.ID, Outcome: outcome, Note: body, At: now})
	if err == nil && (held.Outcome != outcome || held.Note != body) {
		return fmt.Errorf("that question was already %s, and a decision is final: 'bclaw resume %s' goes on from it", held.Outcome, l.Loop)
	}
	return err
}

// Decision returns the decision on the question that waits, or nil if there is none yet.
func (l *Loop) Decision() (*engine.Decided, error) {
	if l.Question == nil {
		return nil, nil
	}
	return l.decisionCell(l.Question.ID).Rely()
}

// BaselineCell holds the tests that a command ran on a baseline tree.
func (l *Loop) BaselineCell(command string, baseline tree.ID) store.Cell[report.Report] {
	return cell[report.Report](l, plan.Sum(fmt.Appendf(nil, "%q %s", command, baseline)).Hex()[:32]+".baseline")
}
