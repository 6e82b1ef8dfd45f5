package engine

import (
	"cmp"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
	"bclaw/runtime/tree"
)

// Input is something that happened in the world. One that the loop is not waiting for changes nothing.
type Input interface{ take(*Engine) }

// Resume says that a driver has picked the loop up again.
type Resume struct {
	// Released is set when a person has allowed a phase with external effects to run again.
	Released bool
	// Decided is the decision on the question that waits, if there is one.
	Decided *Decided
}

func (r Resume) take(e *Engine) {
	waiting := e.Reason == AwaitingPerson && e.Question != nil && r.Decided == nil || e.Reason == ExternalEffects && !r.Released
	if !waiting {
		e.record(e.at, Event{Kind: Resumed})
	}
	if r.Decided != nil {
		r.Decided.take(e)
	}
}

// Halt stops the loop for a reason that the engine cannot see. No generation may be running.
type Halt Ending

func (h Halt) take(e *Engine) {
	if e.Status != h.Status {
		e.end(h.Status, h.Reason, h.Detail)
	}
}

// Stopping says that a Halt will come once the running generations have ended. It holds for one Step.
type Stopping struct{}

func (Stopping) take(e *Engine) { e.stopping = true }

// TurnHalted says that a dispatched generation was not launched, and still can be.
type TurnHalted struct {
	Turn    Turn
	Failure attempt.Failure
}

func (t TurnHalted) take(e *Engine) {
	if seat := e.seatOf(t.Turn.ID, t.Turn.Epoch); seat != nil && seat.Stage == Dispatched {
		e.record(e.at, Event{Kind: TurnWithdrawn, Turn: &t.Turn, Ended: &Ended{Failure: &t.Failure}})
	}
}

// TurnLost says that a generation with external effects ended without a result.
// It is left unclosed, for a person to take over.
type TurnLost struct {
	Turn    Turn
	Failure attempt.Failure
	Usage   attempt.Usage
}

func (t TurnLost) take(e *Engine) {
	if seat := e.seatOf(t.Turn.ID, t.Turn.Epoch); seat != nil && seat.Stage == Dispatched {
		e.record(e.at, Event{Kind: TurnStranded, Turn: &t.Turn, Ended: &Ended{Launched: true, Failure: &t.Failure, Usage: t.Usage}})
	}
}

// TurnClosed brings the content of a generation's close cell.
type TurnClosed struct{ *attempt.Close }

func (t TurnClosed) take(e *Engine) {
	seat := e.seatOf(t.Fence.Turn, t.Fence.Epoch)
	if seat == nil || seat.Stage != Dispatched && seat.Stage != Stranded {
		return
	}
	event := Event{
		Kind: GenerationChanged, Turn: new(seat.Turn),
		Ended: &Ended{Verdict: t.Verdict, Launched: t.Launched, Usage: t.Usage, Failure: t.Failure, Denied: t.Denied},
	}
	switch t.Verdict {
	case attempt.Cancelled:
		event.Kind = TurnCancelled
	case attempt.Settled:
		event.Kind, event.Evidence = TurnCompleted, e.sealResult(seat, t.Fence, t.Result)
		event.Ended.Summary, event.Ended.Question, event.Ended.Dropped = t.Result.Summary, t.Result.Question, t.Result.Dropped
		if e.at.Phase.Writes {
			event.Tree = t.Tree
		}
	default:
	}
	e.record(e.at, event)
}

func (e *Engine) seatOf(turn attempt.TurnID, epoch int) *Seat {
	for i, seat := range e.Visit.Seats {
		if seat.ID == turn && seat.Epoch == epoch {
			return &e.Visit.Seats[i]
		}
	}
	return nil
}

// CommandEnded answers RunCommand.
type CommandEnded struct {
	Runs []CommandRun
	// Report is what a person or an agent should read about the runs.
	Report evidence.Body
	// Workspace identifies the place where they ran.
	Workspace plan.Digest
	// Tree is what a command that writes left, if it changed anything.
	Tree *tree.Snapshot
}

func (c CommandEnded) take(e *Engine) {
	phase := e.at.Phase
	if e.position != inside || phase == nil || e.Visit.done >= len(phase.Run) || len(c.Runs) == 0 {
		return
	}
	name, outcome := phase.Run[e.Visit.done], outcomeOf(c.Runs)
	batch := e.sealing(plan.ChannelVerifyCommand, plan.ProducerEngine, evidence.Subject{
		Tree: e.Tree.Tree, TreeVersion: e.TreeVersion, Command: evidence.CommandDigest(e.Plan, name), Workspace: c.Workspace,
	})
	event, report := Event{Kind: CommandFinished, Runs: c.Runs}, evidence.Artifact{Type: phase.Yields(), Command: name, Body: c.Report}
	switch {
	case !phase.Writes:
		report.Outcome = outcome
		batch.add(report, observed, verified)
	case outcome == evidence.Green:
		event.Tree = c.Tree
		batch.add(report, observed)
	default:
		batch.add(report, noted)
	}
	event.Evidence = batch.items
	e.record(e.at, event)
}

// Emitted answers EmitArtifact. Body is nil when there is nothing to emit.
type Emitted struct{ Body *evidence.Body }

func (m Emitted) take(e *Engine) {
	if e.position != inside || e.at.Phase == nil || e.at.Phase.Emit == "" || e.Visit.done > 0 {
		return
	}
	batch := e.sealing(plan.ChannelSystemHook, plan.ProducerEngine, evidence.Subject{Tree: e.Tree.Tree, TreeVersion: e.TreeVersion})
	if m.Body != nil {
		batch.add(evidence.Artifact{Type: e.at.Phase.Yields(), Body: *m.Body}, observed)
	}
	e.record(e.at, Event{Kind: ArtifactEmitted, Evidence: batch.items})
}

// Decided brings a person's decision on a question.
type Decided struct {
	Question string           `json:"question_id"`
	Outcome  evidence.Outcome `json:"outcome"`
	Note     evidence.Body    `json:"note"`
	At       time.Time        `json:"at"`
}

func (d Decided) take(e *Engine) {
	question := e.Question
	if question == nil || question.ID != d.Question {
		return
	}
	batch := e.sealing(plan.ChannelOperatorInput, plan.ProducerOperator, evidence.Subject{Tree: e.Tree.Tree, TreeVersion: e.TreeVersion, Shown: question.Shown})
	// An approval ages from when it was given, not from when a driver came for it.
	batch.envelope.ObservedAt = cmp.Or(d.At, e.now)
	decision := evidence.Artifact{Type: e.at.Phase.Yields(), Outcome: d.Outcome, Body: d.Note}
	switch {
	case question.Slot != "":
		decision.Type = typeAnswer
		batch.add(decision, noted)
	case d.Outcome == evidence.Approved:
		batch.add(decision, observed, approved)
	default:
		batch.add(decision, observed)
	}
	e.record(e.at, Event{Kind: DecisionRecorded, Question: question, Evidence: batch.items})
}

// typeAnswer is the type of a person's reply to an agent's question. It opens no gate.
const typeAnswer = "answer"
