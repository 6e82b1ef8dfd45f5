package loops

import (
	"errors"

	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/tree"
)

// Description is a loop in full, for a program. It holds no fence.
type Description struct {
	Summary
	Start     tree.Snapshot       `json:"start"`
	Tree      tree.Snapshot       `json:"tree"`
	Step      string              `json:"step"`
	Spend     engine.Spend        `json:"spend"`
	Question  *engine.Question    `json:"question,omitzero"`
	OpenTurns []engine.Turn       `json:"open_turns"`
	Outside   []OutsideTurn       `json:"outside_turns,omitempty"`
	Continues string              `json:"continues,omitzero"`
	Gates     []evidence.Decision `json:"gates"`
	Artifacts []evidence.Artifact `json:"artifacts"`
	Notes     []Note              `json:"added_artifacts,omitempty"`
}

// Describe gathers it.
func (l *Loop) Describe() (Description, error) {
	d := Description{Summary: l.Summary(), Start: l.Start, Tree: l.Tree, Step: l.Current().Name, Spend: l.Spend, Question: l.Question, Gates: l.Gates()}
	for _, seat := range l.Takeable() {
		d.OpenTurns = append(d.OpenTurns, seat.Turn)
	}
	if l.Continues != nil {
		d.Continues = l.Continues.Loop
	}
	for _, item := range l.Ledger.Items {
		d.Artifacts = append(d.Artifacts, item.Artifact)
	}
	var outsideErr, notesErr error
	d.Outside, outsideErr = l.OutsideTurns()
	d.Notes, notesErr = l.Notes()
	return d, errors.Join(outsideErr, notesErr)
}
