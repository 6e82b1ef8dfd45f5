package live

import (
	"fmt"
	"strings"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
)

// worker is a slot of the current phase, or its running command.
type worker struct {
	name string
	mark mark
	// about names the agent, and the attempt if it is not the first.
	about string
	began time.Time
	// action is what it does now. It comes from logs, once one of those has a line.
	action string
	logs   []string
	// taken, for an outside worker, reports whether one has the turn. No event says so.
	taken func() bool
}

// launch is what the loop's state does not keep of a slot's generation.
type launch struct {
	began   time.Time
	verdict evidence.Outcome
}

// workers is called at an event. None comes while a command runs, so that began at the last.
func workers(l *loops.Loop, launches map[string]launch, now time.Time) (all []worker) {
	phase := l.Current().Phase
	if phase == nil || l.Status != engine.Running {
		return nil
	}
	for _, seat := range l.Visit.Seats {
		all = append(all, seated(l, seat, launches[seat.Slot]))
	}
	if run := l.Visit.CommandsRun(); run < len(phase.Run) {
		w := commanded(l, phase.Run[run])
		w.began = now
		all = append(all, w)
	}
	return all
}

func seated(l *loops.Loop, seat engine.Seat, latest launch) worker {
	slot, _ := l.Plan.Slot(seat.Slot)
	w := worker{name: seat.Slot, about: slot.Agent, began: latest.began}
	switch seat.Stage {
	case engine.Due:
		w.action = "waits"
	case engine.Stranded:
		w.mark, w.action = failed, "gave no result"
	case engine.Asking:
		w.action = "asks: " + seat.Question
	case engine.Settled:
		switch latest.verdict {
		case evidence.Accepted:
			w.mark, w.action = done, "accepts"
		case evidence.ChangesRequested:
			w.mark, w.action = failed, "requests changes"
		default:
			w.mark, w.action = done, "is done"
		}
	case engine.Excused:
		w.mark, w.action = skipped, "is not needed"
	case engine.Dispatched:
		w.mark, w.action = current, "has printed nothing yet"
		if seat.Attempts > 0 {
			w.about += fmt.Sprintf(", attempt %d/%d", seat.Attempts+1, l.Current().Phase.Work.Attempts)
		}
		switch log := seat.ID.At(seat.Epoch); l.Plan.Agents[slot.Agent].Harness {
		case plan.HarnessExternal:
			w.action = "is for an outside worker: bclaw turn " + l.Loop
			cells := l.Turns
			w.logs, w.taken = []string{log + attempt.TranscriptLog}, func() bool { return cells.Launched(seat.ID, seat.Epoch) }
		case plan.HarnessCommand:
			w.logs = []string{log + attempt.StdoutLog, log + attempt.StderrLog}
		default:
			w.logs = []string{log + attempt.TranscriptLog}
		}
	}
	return w
}

// commanded stands for all the commands behind a name, which end in one event.
func commanded(l *loops.Loop, name string) worker {
	w := worker{name: name, mark: current}
	var lines []string
	for i, bound := range l.Plan.Bindings[name] {
		command, suffix := l.Plan.Commands[bound], attempt.CommandLog
		if command.Report == plan.ReportGoTest {
			// Its stdout is JSON.
			suffix = attempt.StderrLog
		}
		log := l.RunName(i)
		w.logs = append(w.logs, log+attempt.OnBaseline+suffix, log+suffix)
		lines = append(lines, strings.Join(command.Argv, " "))
	}
	w.action = strings.Join(lines, "; ")
	return w
}
