package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
)

// view is what an agent needs in order to choose its next call. The intent get has the rest.
type view struct {
	loops.Outcome
	Step     string              `json:"step,omitzero"`
	Question *engine.Question    `json:"question,omitzero"`
	Outside  []loops.OutsideTurn `json:"outside_turns,omitempty"`
	Next     string              `json:"next"`
	Note     string              `json:"note,omitzero"`
}

func (v view) has(progress ...loops.Progress) bool {
	return slices.ContainsFunc(v.Outside, func(t loops.OutsideTurn) bool { return slices.Contains(progress, t.Progress) })
}

func look(l *loops.Loop) (v view, err error) {
	v = view{Outcome: l.Summary().Outcome, Step: l.Current().Name}
	if v.Outside, err = l.OutsideTurns(); err != nil {
		return v, err
	}
	switch decided, _ := l.Decision(); {
	case v.Status == engine.Completed:
		v.Next = "Nothing: the work has passed its gates, and is on the branch " + l.Branch + "."
	case v.Status.Closed():
		v.Next = `Nothing: the loop is closed, and its work has not passed its gates. The intent "get" says why.`
	case l.Question != nil && decided == nil:
		v.Question = l.Question
		v.Next = fmt.Sprintf(`Tell the user of the question. Only they may decide it, and 'bclaw show %s' tells them how. Then "advance".`, l.Loop)
	case v.Reason == engine.ExternalEffects:
		v.Next = fmt.Sprintf("Tell the user: only they may let this phase run again. 'bclaw show %s' tells them how.", l.Loop)
	case v.Status == engine.Paused:
		v.Next = `Read "detail", then "resume".`
	case v.has(loops.Offered):
		v.Next = `Take the turn that is offered, with "turn".`
	case v.has(loops.Taken):
		v.Next = `Finish the turn that is taken, with "complete_turn". If its fence is lost, "takeover" offers it again.`
	default:
		v.Next = `The loop is at work: wait for it with "advance".`
	}
	return v, nil
}

// await watches a loop until there is something for the caller to do, or its patience is out.
func (c *call) await(ctx context.Context) (v view, err error) {
	ctx, cancel := c.patience(ctx)
	defer cancel()
	for l, err := range c.project.Store.Follow(ctx, c.Loop, 25*time.Millisecond) {
		if errors.Is(err, context.DeadlineExceeded) {
			break
		} else if err != nil {
			return v, err
		}
		if fault, failed := c.faults.Load(c.Loop); failed && l.Last {
			c.faults.Delete(c.Loop)
			return v, fault.(error)
		}
		// A driver that has just picked the loop up has not yet said so in the journal.
		unsure := l.Status == engine.Paused && !l.Last
		if v, err = look(l.Loop); err != nil || !unsure && v.has(loops.Offered, loops.Taken) && !v.has(loops.HandedIn, loops.Fenced) {
			return v, err
		}
	}
	return v, nil
}
