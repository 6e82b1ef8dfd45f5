package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/tree"
)

// row is a line of the timeline: a piece of work, which opens, or else a note on the route.
type row struct {
	Clock, Stamp, Step, Says string
	Work                     bool
	// Round marks the start of an iteration, and Gap stands for rows that are left out.
	Round, Gap bool
	Badge      badge
	Took       string
	// Left and Width place the bar, in percent of the time for which the loop was driven.
	Left, Width string
	Open        bool
	Facts       []fact
	Texts       []text

	// event is the last one about the row. from and to count driven time.
	event    engine.Event
	began    time.Time
	from, to time.Duration
	// before is the loop's commit before event, and number that of its turn.
	before tree.Commit
	number int
}

type generation struct {
	turn  attempt.TurnID
	epoch int
}

// rows makes a row for each generation, and for each other event that a person would want to know of.
func (p *loopPage) rows() (rows []*row, driven time.Duration) {
	numbers, open := map[attempt.TurnID]int{}, map[generation]*row{}
	for _, turn := range p.loop.History() {
		numbers[turn.ID] = turn.Number
	}
	commit, previous, paused := p.loop.Start.Commit, p.loop.OpenedAt, false
	for _, e := range p.loop.Events {
		r := &row{event: e, began: e.At, from: driven, Step: cmp.Or(e.About(), "loop")}
		if e.Ending != nil || e.Kind == engine.Resumed {
			r.Step = "loop"
		}
		if !paused && e.Kind != engine.Resumed {
			driven += max(0, e.At.Sub(previous))
		}
		paused = e.Kind == engine.WasPaused || paused && e.Kind != engine.Resumed
		rows = append(rows, p.gateRows(e)...)
		switch {
		case e.Turn != nil:
			key := generation{e.Turn.ID, e.Turn.Epoch}
			// A generation that was withdrawn is dispatched again under the same epoch.
			if open[key] == nil || e.Kind == engine.TurnDispatched {
				r.Work, r.from, r.number = true, driven, numbers[e.Turn.ID]
				open[key], rows = r, append(rows, r)
			}
			r = open[key]
		case e.Kind == engine.CommandFinished:
			r.Work, r.began, rows = true, previous, append(rows, r)
		case len(e.Evidence) > 0 || e.Question != nil:
			r.Work, r.from, rows = true, driven, append(rows, r)
		default:
			if r.Says = p.narrate(e, r.Step); r.Says != "" {
				r.Round, rows = e.Kind == engine.IterationStarted, append(rows, r)
			}
		}
		r.event, r.to, r.before, previous = e, driven, commit, e.At
		if e.Tree != nil {
			commit = e.Tree.Commit
		}
	}
	return rows, driven
}

func (p *loopPage) gateRows(e engine.Event) (rows []*row) {
	for _, d := range e.Gates {
		// Of the event itself, the narrator needs only to know whether it ends the gate's step.
		alone, step := engine.Event{Step: e.Step, Gates: []evidence.Decision{d}}, cmp.Or(d.Step, "loop")
		if e.Kind == engine.StepCompleted {
			alone.Kind = e.Kind
		}
		if says := p.told(alone, step); says != "" {
			rows = append(rows, &row{began: e.At, Step: step, Says: says})
		}
	}
	return rows
}

// narrate says what the terminal says of an event, apart from its gates.
func (p *loopPage) narrate(e engine.Event, step string) string {
	e.Gates = nil
	return p.told(e, step)
}

// told returns the narrator's lines about a step, without their label.
func (p *loopPage) told(e engine.Event, step string) string {
	var out strings.Builder
	terminal.Narrator{Out: &out, Loop: p.loop}.Tell(e)
	var says []string
	for line := range strings.Lines(out.String()) {
		if rest, ok := strings.CutPrefix(line, terminal.Printable(step)+" "); ok {
			says = append(says, strings.TrimSpace(rest))
		}
	}
	return strings.Join(says, "; ")
}

func (p *loopPage) timeline(ending engine.Ending) []*row {
	rows, driven := p.rows()
	if extra := len(rows) - firstRows - lastRows; extra > 0 {
		gap := &row{Gap: true, Says: fmt.Sprintf("%s left out here. For all: bclaw log %s", terminal.Count(extra, "row"), p.loop.Loop)}
		rows = slices.Replace(rows, firstRows, firstRows+extra, gap)
	}
	percent := func(d time.Duration) float64 { return 100 * float64(d) / float64(max(1, driven)) }
	// The last work is the likeliest to explain a loop that did not complete.
	explained := ending.Status == engine.Completed
	for _, r := range slices.Backward(rows) {
		if r.Work {
			p.describe(r, ending)
			if r.event.Kind == engine.TurnDispatched {
				r.to = driven
			} else if r.to > r.from {
				r.Took = took(r.to - r.from)
			}
			width := max(1.5, percent(r.to-r.from))
			r.Left, r.Width = fmt.Sprintf("%.1f%%", min(100-width, percent(r.from))), fmt.Sprintf("%.1f%%", width)
			r.Open, explained = !explained, true
		}
		r.Clock, r.Stamp, r.Step, r.Says = r.began.Local().Format(time.TimeOnly), stamp(r.began), p.line(r.Step), p.line(r.Says)
	}
	return rows
}

func took(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
