package engine

import (
	"cmp"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
	"bclaw/runtime/tree"
)

// Event is one line of a loop's journal. Each kind sets only the fields that it needs.
type Event struct {
	Kind Kind      `json:"kind"`
	At   time.Time `json:"at"`
	// Phase, or Step for anything else, names what the event is about.
	Phase     string `json:"phase,omitzero"`
	Step      string `json:"step,omitzero"`
	Iteration int    `json:"iteration,omitzero"`

	Opening  *Opening         `json:"opening,omitzero"`
	Turn     *Turn            `json:"turn,omitzero"`
	Ended    *Ended           `json:"ended,omitzero"`
	Runs     []CommandRun     `json:"runs,omitempty"`
	Question *Question        `json:"question,omitzero"`
	Tree     *tree.Snapshot   `json:"tree,omitzero"`
	Evidence []*evidence.Item `json:"evidence,omitempty"`
	// Again names the slots that a shut gate sends back to work.
	Again  []string `json:"again,omitempty"`
	Ending *Ending  `json:"ending,omitzero"`
	// Gates holds every condition tested since the event before.
	Gates []evidence.Decision `json:"gates,omitempty"`
}

// About names the phase or other step that the event concerns, if any.
func (e Event) About() string { return cmp.Or(e.Phase, e.Step) }

// Kind names an event.
type Kind string

// Events about the loop.
const (
	Opened    Kind = "opened"
	WasPaused Kind = "paused"
	Resumed   Kind = "resumed"
	Closed    Kind = "closed"
)

// Events about the route through the protocol.
const (
	StepSkipped          Kind = "step_skipped"
	StepEntered          Kind = "step_entered"
	IterationStarted     Kind = "iteration_started"
	StepCompleted        Kind = "step_completed"
	MaxIterationsReached Kind = "max_iterations_reached"
	CycleStalled         Kind = "cycle_stalled"
	PhaseEntered         Kind = "phase_entered"
	PhaseAdvanced        Kind = "phase_advanced"
	PhaseAdvanceBlocked  Kind = "phase_advance_blocked"
)

// Events about the work inside a phase.
const (
	TurnDispatched    Kind = "turn_dispatched"
	TurnWithdrawn     Kind = "turn_withdrawn"
	TurnStranded      Kind = "turn_stranded"
	TurnCompleted     Kind = "turn_completed"
	TurnCancelled     Kind = "turn_cancelled"
	GenerationChanged Kind = "attempt_generation_changed"
	CommandFinished   Kind = "command_finished"
	ArtifactEmitted   Kind = "artifact_emitted"
	QuestionAsked     Kind = "question_asked"
	DecisionRecorded  Kind = "decision_recorded"
)

// Opening holds what a loop is given at its start, beside its plan.
type Opening struct {
	Loop       string        `json:"loop_id"`
	PlanDigest plan.Digest   `json:"plan_digest"`
	Branch     string        `json:"branch"`
	Start      tree.Snapshot `json:"start"`
	DiffBase   tree.Commit   `json:"diff_base"`
	// Sources are the plan's own files, from the repository's top. They are always protected.
	Sources []string `json:"sources,omitempty"`
	// Continues is set for a loop that starts where a closed one ended.
	Continues *Heritage `json:"continues,omitzero"`
}

// Heritage is what a loop takes over from the one before it, beside its tree.
type Heritage struct {
	Loop string `json:"loop_id"`
	// Origin is where the first loop of the line began.
	Origin   tree.Snapshot `json:"origin"`
	Baseline tree.Snapshot `json:"baseline"`
	// Artifacts can be read and cited. They are another loop's evidence, so they open no gate.
	Artifacts []evidence.Artifact `json:"artifacts,omitempty"`
}

// Origin is the tree before any loop of this line had touched it.
func (o *Opening) Origin() tree.Snapshot {
	if o.Continues != nil {
		return o.Continues.Origin
	}
	return o.Start
}

// Inherited returns the artifacts of earlier loops, oldest first.
func (o *Opening) Inherited() []evidence.Artifact {
	if o.Continues != nil {
		return o.Continues.Artifacts
	}
	return nil
}

// Turn names one generation of a turn.
type Turn struct {
	ID   attempt.TurnID `json:"turn_id"`
	Slot string         `json:"slot"`
	// Ask counts from 1 how often the slot has been asked in this run of the phase.
	Ask   int `json:"ask"`
	Epoch int `json:"attempt_epoch"`
}

// Ended is the journal's account of a generation's end. Its close cell is the authority.
type Ended struct {
	Verdict  attempt.Verdict  `json:"verdict,omitzero"`
	Launched bool             `json:"launched"`
	Usage    attempt.Usage    `json:"usage,omitzero"`
	Failure  *attempt.Failure `json:"failure,omitzero"`
	Summary  evidence.Body    `json:"summary,omitzero"`
	Question string           `json:"question,omitzero"`
	Dropped  string           `json:"dropped,omitzero"`
	Denied   []string         `json:"denied,omitempty"`
}

// CommandRun is how one of the commands behind a name ended.
type CommandRun struct {
	Command string           `json:"command"`
	Outcome evidence.Outcome `json:"outcome"`
	// Causes says why the run is not green.
	Causes  []string      `json:"causes,omitempty"`
	Elapsed plan.Duration `json:"elapsed,omitzero"`
}

// Question is something that waits for a person.
type Question struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Slot is set when an agent asks, and Shown when an ask phase has an artifact to show.
	Slot  string `json:"slot,omitzero"`
	Shown string `json:"shown_artifact_id,omitzero"`
}

// Ending says why a loop stopped.
type Ending struct {
	Status Status `json:"status"`
	Reason Reason `json:"reason"`
	Detail string `json:"detail"`
}

// Status is where a loop stands.
type Status string

// The statuses. The last three are final.
const (
	Running   Status = "running"
	Paused    Status = "paused"
	Completed Status = "completed"
	Blocked   Status = "blocked"
	Cancelled Status = "cancelled"
)

// Closed reports whether nothing more can happen to the loop.
func (s Status) Closed() bool { return s != Running && s != Paused }

// Reason is why a loop is blocked or paused.
type Reason string

// Why a loop is blocked.
const (
	MaxIterations Reason = "max_iterations"
	Stalled       Reason = "stalled"
	OverBudget    Reason = "budget"
	Incomplete    Reason = "incomplete"
	Rejected      Reason = "rejected"
)

// Why a loop is paused.
const (
	GateShut          Reason = "gate_shut"
	AttemptsExhausted Reason = "attempts_exhausted"
	AwaitingPerson    Reason = "question"
	UsageLimit        Reason = "usage_limit"
	Auth              Reason = "auth"
	SetupFailed       Reason = "setup_failed"
	ExternalEffects   Reason = "external_effects"
	Interrupted       Reason = "interrupted"
)
