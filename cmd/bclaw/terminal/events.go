package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
)

// Narrator tells a loop's events, a line or so for each that a person would want to know of.
type Narrator struct {
	Out  io.Writer
	Loop *loops.Loop
	// Times puts the date and time on each line.
	Times bool
	// Numbers holds the number by which to call each turn, if any.
	Numbers map[attempt.TurnID]int
	Palette Palette
	// Width, if set, returns the columns at which to wrap a line, or 0 for none.
	Width func() int
	// tone is the style of the lines being told.
	tone Style
	// margin lines the text up after the steps' names.
	margin int
}

// NewNarrator returns a narrator without times.
func NewNarrator(out io.Writer, l *loops.Loop) Narrator {
	widest := len("loop")
	for step := range l.Plan.Protocol.Walk() {
		widest = max(widest, Columns(step.Name))
	}
	return Narrator{Out: out, Loop: l, margin: min(widest, 24) + 2}
}

// in returns a narrator whose lines are in a style.
func (n Narrator) in(tone Style) Narrator {
	n.tone = tone
	return n
}

// Tell writes one event.
func (n Narrator) Tell(e engine.Event) {
	for _, gate := range e.Gates {
		n.gate(e, gate)
	}
	switch step := n.Loop.StepNamed(e.About()); e.Kind {
	case engine.Opened:
		n.line(e, "loop", "%s: protocol %s, on the branch %s", e.Opening.Loop, n.Loop.Plan.Protocol.Name, e.Opening.Branch)
	case engine.Resumed:
		n.line(e, "loop", "%s: resumed", n.Loop.Loop)
	case engine.WasPaused, engine.Closed:
		n.line(e, "loop", "%s", Status(*e.Ending))
	case engine.IterationStarted:
		if step.Each != nil {
			n.line(e, e.Step, "item %d of %d: %s", e.Iteration, len(step.Each.Items), Brief(step.Each.Items[e.Iteration-1], 100))
		} else {
			n.line(e, e.Step, "iteration %d of at most %d", e.Iteration, step.Cycle.MaxIterations)
		}
	case engine.MaxIterationsReached:
		n.in(n.Palette.Warning).line(e, e.Step, "that was the last iteration%s", goesOn(step.Cycle))
	case engine.CycleStalled:
		n.in(n.Palette.Warning).line(e, e.Step, "stalled: the last %s made no new tree%s", Count(step.Cycle.StallAfter, "iteration"), goesOn(step.Cycle))
	case engine.TurnDispatched:
		n.line(e, e.Phase, "%s starts%s%s", e.Turn.Slot, again(e.Turn), n.number(e.Turn))
		if n.Loop.IsOutside(e.Turn.Slot) {
			n.line(e, "", "it waits for an outside worker: bclaw turn %s", n.Loop.Loop)
		}
	case engine.TurnCompleted:
		n.turn(e)
	case engine.GenerationChanged, engine.TurnStranded, engine.TurnCancelled, engine.TurnWithdrawn:
		cause, output, _ := strings.Cut(e.Ended.Failure.Detail, "\n")
		n.in(n.Palette.Bad).line(e, e.Phase, "%s gave no result: %s", e.Turn.Slot, Brief(cause, 300))
		if output != "" {
			n.line(e, "", "%s", Brief(output, 300))
		}
		if kept := e.Ended.Failure.Kept; kept != "" {
			n.line(e, "", "its changes are kept at %s", kept)
		}
	case engine.CommandFinished:
		n.commands(e, step.Phase.Writes)
	case engine.ArtifactEmitted:
		n.line(e, e.Phase, "recorded %s", cmp.Or(products(e.Evidence), "nothing"))
	case engine.QuestionAsked:
		n.line(e, e.Phase, "%s asks: %s", cmp.Or(e.Question.Slot, "the plan"), Brief(e.Question.Text, 300))
	case engine.DecisionRecorded:
		n.line(e, e.Phase, "a person %s", e.Evidence[0].Outcome)
		if note, _ := n.Loop.ReadBody(e.Evidence[0].Body); note != "" {
			n.line(e, "", "they say: %s", Brief(note, 160))
		}
	default:
	}
	if e.Ended != nil && len(e.Ended.Denied) > 0 {
		n.line(e, "", "it was denied: %s", Brief(strings.Join(e.Ended.Denied, "; "), 300))
	}
}

// commands keeps the words green and red for evidence, which a command that writes never gives.
func (n Narrator) commands(e engine.Event, writes bool) {
	for _, run := range e.Runs {
		switch {
		case !writes:
			n.in(n.Palette.Of(run.Outcome)).line(e, e.Phase, "%s: %s", run.Command, run.Outcome)
		case run.Outcome == evidence.Green:
			n.line(e, e.Phase, "%s is done", run.Command)
		default:
			n.in(n.Palette.Bad).line(e, e.Phase, "%s failed", run.Command)
		}
		for _, cause := range run.Causes {
			n.line(e, "", "%s", Brief(cause, 300))
		}
	}
	if e.Tree != nil {
		n.line(e, "", "the changes are commit %.12s", e.Tree.Commit)
	}
}

func goesOn(exhausted *plan.Cycle) string {
	if exhausted.OnExhausted == plan.ExhaustedContinue {
		return "; the loop goes on"
	}
	return ""
}

func again(turn *engine.Turn) string {
	switch {
	case turn.Epoch > 0:
		return fmt.Sprintf(" again (epoch %d)", turn.Epoch)
	case turn.Ask > 1:
		return " a new turn"
	}
	return ""
}

func (n Narrator) number(turn *engine.Turn) string {
	if number, known := n.Numbers[turn.ID]; known {
		return fmt.Sprintf(" [turn %d]", number)
	}
	return ""
}

func (n Narrator) turn(e engine.Event) {
	did, phase := "is done", n.Loop.StepNamed(e.Phase).Phase
	if made := products(e.Evidence); made != "" {
		did = "returns " + made
	} else if phase.Produces != "" {
		did = "returns no new " + phase.Produces
	}
	if e.Tree != nil {
		did += fmt.Sprintf("; its changes are commit %.12s", e.Tree.Commit)
	} else if phase.Writes {
		did += ", and changed nothing"
	}
	if e.Ended.Question != "" {
		did = "needs an answer"
	}
	n.line(e, e.Phase, "%s %s", e.Turn.Slot, did)
	if summary, _ := n.Loop.ReadBody(e.Ended.Summary); summary != "" {
		n.line(e, "", "it says: %s", Brief(summary, 160))
	}
	if e.Ended.Dropped != "" {
		n.line(e, "", "this phase only reads, so its changes were dropped: %s", e.Ended.Dropped)
	}
}

// products sums up what an event added to the evidence.
func products(items []*evidence.Item) string {
	var parts []string
	for i, item := range items {
		switch {
		case item.Outcome == evidence.Signal:
			parts = append(parts, "the signal")
		case item.Outcome != "":
			parts = append(parts, fmt.Sprintf("the %s %s (%s)", item.Type, item.Outcome, item.ID))
		case i < 5:
			parts = append(parts, fmt.Sprintf("%s (%s)", item.Type, item.ID))
		case i == 5:
			parts = append(parts, "and more")
		}
	}
	return strings.Join(parts, ", ")
}

// KeptGoing reports whether a decision is a cycle's exit that was shut at the end of an iteration.
func KeptGoing(e engine.Event, d evidence.Decision) bool {
	return d.Gate == evidence.ExitWhen && !d.Passed && e.Step == d.Step && e.Kind != engine.StepCompleted
}

// Unmet says what followed from a condition that did not hold, and why it did not.
func Unmet(d evidence.Decision) string {
	effect := "the gate is shut"
	switch d.Gate {
	case evidence.ExitWhen:
		effect = "not done"
	case evidence.When:
		effect = "skipped"
	default:
	}
	return effect + ": " + strings.Join(d.Unmet, "; ")
}

// gate tells of the decisions that turned the loop. An exit that is shut in mid-iteration turns nothing.
func (n Narrator) gate(e engine.Event, d evidence.Decision) {
	switch {
	case d.Gate == evidence.ExitWhen && d.Passed:
		n.in(n.Palette.Good).line(e, d.Step, "done: %s", d.Condition)
	case KeptGoing(e, d), d.Gate == evidence.PhaseGate && !d.Passed:
		n.in(n.Palette.Warning).line(e, d.Step, "%s", Unmet(d))
	case d.Gate == evidence.When && !d.Passed:
		n.line(e, d.Step, "%s", Unmet(d))
	case d.Gate == evidence.StopWhen && d.Passed:
		n.line(e, cmp.Or(d.Step, "loop"), "stops early: %s", d.Condition)
	}
	if d.Shadow != nil && d.Shadow.Passed != d.Passed {
		n.line(e, cmp.Or(d.Step, "loop"), "the shadow policy %s would have decided %s otherwise", d.Shadow.Policy, d.Gate)
	}
}

func (n Narrator) line(e engine.Event, label, format string, args ...any) {
	if n.Times {
		fmt.Fprint(n.Out, e.At.Local().Format("2006-01-02 15:04:05  "))
	}
	label = Printable(label)
	lines := []string{Printable(fmt.Sprintf(format, args...))}
	if n.Width != nil {
		lines = wrap(lines[0], n.Width()-max(n.margin, Columns(label)+1))
	}
	for _, line := range lines {
		fmt.Fprintf(n.Out, "%s%*s%s\n", n.Palette.Faint.Paint(label), max(1, n.margin-Columns(label)), "", n.tone.Paint(line))
		label = ""
	}
}
