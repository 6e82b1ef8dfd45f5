package loops

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/authority"
	"bclaw/runtime/engine"
	"bclaw/runtime/store"
)

// Audited counts what an audit checked.
type Audited struct {
	Events    int `json:"events"`
	Cells     int `json:"cells"`
	Envelopes int `json:"envelopes"`
}

// Audit checks every seal, cell and blob, and that the journal tells what the
// cells decided. Reading the loop has checked the chain and the plan.
func (l *Loop) Audit() (Audited, error) {
	audited := Audited{Events: len(l.Events), Envelopes: len(l.Ledger.Items)}
	faults := []error{l.journal.CheckSeals()}
	told := map[generation]bool{}
	for i, event := range l.Events {
		faults = append(faults, l.auditEvidence(i+1, event), l.auditDecision(event))
		if event.Turn != nil {
			told[generation{event.Turn.ID, event.Turn.Epoch}] = true
		}
		if event.Ended != nil && event.Ended.Verdict != "" {
			faults = append(faults, l.auditClose(i+1, event))
		}
	}

	notes, err := l.Notes()
	faults = append(faults, err)
	for _, note := range notes {
		_, err := l.ReadBody(note.Body)
		faults = append(faults, err)
	}

	names, err := l.Turns.Dir.List()
	audited.Cells, faults = len(names), append(faults, err)
	for _, name := range names {
		_, err := cell[jsontext.Value](l, name).Read()
		if turn, epoch, ok := authority.ParseCellName(name); ok && err == nil {
			err = l.auditGeneration(name, generation{turn, epoch}, told)
		}
		faults = append(faults, err)
	}
	if head := l.head(); head != nil && l.Status.Closed() && !bytes.Equal(plan.Canonical(head), plan.Canonical(l.Summary())) {
		faults = append(faults, fmt.Errorf("%s does not agree with the journal: it is only a cache, so delete it", l.dir.Path(headFile)))
	}
	return audited, errors.Join(distinct(faults)...)
}

type generation struct {
	turn  attempt.TurnID
	epoch int
}

func (l *Loop) auditEvidence(line int, event engine.Event) error {
	for _, item := range event.Evidence {
		if reason := item.Check(l.Turns.Keys); reason != "" {
			return l.journal.Damaged(line, fmt.Sprintf("the artifact %s %s", item.ID, reason.Explain()))
		}
		if _, err := l.ReadBody(item.Body); err != nil {
			return err
		}
	}
	if event.Ended != nil {
		_, err := l.ReadBody(event.Ended.Summary)
		return err
	}
	return nil
}

func (l *Loop) auditDecision(event engine.Event) error {
	if event.Kind != engine.DecisionRecorded {
		return nil
	}
	cell := l.decisionCell(event.Question.ID)
	decided, err := cell.Read()
	if err == nil && (decided == nil || decided.Outcome != event.Evidence[0].Outcome) {
		return cell.Damaged("it is missing, or is not the decision that the journal tells of")
	}
	return err
}

func (l *Loop) auditClose(line int, event engine.Event) error {
	standing, err := l.Turns.Inspect(event.Turn.ID, event.Turn.Epoch)
	if err != nil {
		return err
	}
	name := event.Turn.ID.At(event.Turn.Epoch) + ".close"
	switch closed := standing.Close; {
	case closed == nil:
		return &store.DamageError{Record: l.Turns.Dir.Path(name), Cause: "it is missing"}
	case closed.Verdict != event.Ended.Verdict || event.Tree != nil && (closed.Tree == nil || *closed.Tree != *event.Tree):
		return l.journal.Damaged(line, "it does not tell what the cell "+name+" decided")
	}
	return nil
}

func (l *Loop) auditGeneration(name string, g generation, told map[generation]bool) error {
	standing, err := l.Turns.Inspect(g.turn, g.epoch)
	if err == nil && standing.Launch.Verdict == authority.Crossed && !told[g] {
		return l.cutShort("it ends too early: it does not tell of the launch in the cell " + name)
	}
	return err
}

func distinct(faults []error) []error {
	var kept []error
	seen := map[string]bool{}
	for _, fault := range faults {
		if fault != nil && !seen[fault.Error()] {
			seen[fault.Error()] = true
			kept = append(kept, fault)
		}
	}
	return kept
}
