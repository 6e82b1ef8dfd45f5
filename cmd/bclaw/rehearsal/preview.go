package rehearsal

import (
	"fmt"
	"maps"

	"bclaw/compiler/plan"
	"bclaw/compiler/script"
	"bclaw/runtime/brief"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
)

// Brief returns what a slot is told when a loop first gets to its phase, with placeholders for what came before.
// Sources are the plan's files, from the repository's top.
func Brief(loop *plan.Plan, part script.Part, sources []string, memory *brief.Memory) (string, error) {
	p := reach(loop, sources, part.Phase)
	if p == nil {
		return "", fmt.Errorf("found no short run that gets to phase %q; to preview it, override the steps before it", part.Phase)
	}
	from := brief.Sources{
		State: p.State, Seat: p.Visit.Seats[0], Eligible: p.Eligible(), Memory: memory,
		Read: func(body evidence.Body) (string, error) {
			if !body.Inline() {
				return loop.Goal, nil // every other body is a short placeholder
			}
			return body.Text, nil
		},
	}
	for _, seat := range p.Visit.Seats {
		if seat.Slot == part.Who {
			from.Seat = seat
		}
	}
	// A loop that shows a diff before it writes is one that starts on a branch.
	for _, item := range p.Ledger.Items {
		if p.StepNamed(item.Phase).Phase.Emit == plan.EmitDiff {
			p.Tree.Commit = "branch"
		}
	}
	if p.Tree.Commit != p.DiffBase && !p.Current().Phase.Writes {
		from.Diff = "[the diff]"
	}
	composed, err := brief.Compose(from)
	text, _ := composed.Render("TURN_FOLDER")
	return text, err
}

// reach finds a run that gets to a role phase with as few setbacks as can be, and returns it stopped there.
func reach(loop *plan.Plan, sources []string, phase string) *player {
	// A trial holds its setbacks by the number of the cue at which each comes.
	type trial struct {
		setbacks map[int]script.Outcome
		from     int
	}
	const mostTrials = 20_000
	queue, events := []trial{{setbacks: map[int]script.Outcome{}}}, 0
	for i := 0; i < len(queue) && events < 2*maxEvents; i++ {
		t, p := queue[i], newPlayer(loop, sources, func(engine.Event) {})
		for n := 0; ; n++ {
			c, more := p.next()
			if !more {
				break
			} else if c.Phase == phase {
				return p
			}
			for setback := range script.Setbacks(c.phase) {
				if n >= t.from && len(queue) < mostTrials {
					further := trial{maps.Clone(t.setbacks), n + 1}
					further.setbacks[n], queue = setback, append(queue, further)
				}
			}
			outcome, set := t.setbacks[n]
			if !set {
				outcome = script.Good(c.phase)
			}
			p.play(c, outcome)
		}
		events += p.events
	}
	return nil
}
