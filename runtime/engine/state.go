package engine

import (
	"slices"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
	"bclaw/runtime/tree"
)

// State is all that is known of a loop. Callers only read it.
type State struct {
	Plan *plan.Plan
	Opening
	Ending
	OpenedAt, UpdatedAt time.Time
	// Resumes counts how often a driver has picked the loop up again.
	Resumes int

	Tree tree.Snapshot
	// TreeVersion is new after each change, so a tree that a later phase brings back is not the one it was.
	TreeVersion int
	// Author is the role behind the last change that an agent made. All its lanes count.
	Author string
	// Baseline is what protected files and test reports are compared with.
	Baseline tree.Snapshot

	Ledger evidence.Ledger
	// Latest is the last artifact that a phase declared, by produces or emit.
	Latest *evidence.Item
	Spend  Spend
	// Question is nil unless one waits for a person.
	Question *Question
	// Exchanges holds the questions that have been decided.
	Exchanges []Exchange
	// Summaries holds each slot's account of its latest turn.
	Summaries []Summary
	Visit     Visit

	program
	at       *node
	position position
	// frames holds the cycles and eaches around at, outermost first.
	frames []frame
	// clock counts events; it orders things for the windows of conditions.
	clock int
	runs  map[string]phaseRun
	// iterations holds how far each cycle or each got when it was last entered.
	iterations map[string]int
	// changes counts the versions given out.
	changes int
	// firstHad holds the clock at which the loop first had each tree.
	firstHad map[tree.ID]int
}

// Exchange is a question and a person's reply.
type Exchange struct {
	Question string
	Reply    *evidence.Item
}

// Summary is what a slot said of its own turn. It is no evidence.
type Summary struct {
	Slot, Phase string
	Body        evidence.Body
}

// position is where the loop stands with respect to the step State.at.
type position int

const (
	inside  position = iota // a phase is at work, or a container is about to start its steps
	passed                  // a phase's gate has just opened
	outside                 // the step has ended or was skipped
)

// frame is the current iteration of a cycle or an each, with the state of the loop at its start.
type frame struct {
	*node
	iteration int
	clock     int
	evidence  int
	tree      tree.ID
	wrote     bool
	// stalls counts the fruitless iterations directly before this one.
	stalls int
}

// phaseRun is what conditions remember of a phase's latest run.
type phaseRun struct {
	clock int
	// quiet: past a cycle's first iteration, every slot settled and none offered anything new.
	quiet bool
}

// Visit is the run of the current phase.
type Visit struct {
	Seats []Seat
	// Shut is the gate's last refusal, if it has refused.
	Shut *evidence.Decision
	// done counts the commands run, the artifact emitted or the decision taken.
	done int
	// failed is set when a command that writes has failed, or a person has said no.
	failed bool
	// evidence is the ledger's length at the phase's start.
	evidence int
	// novel and spoiled are set by a new artifact, and by one in a result that was refused.
	novel, spoiled bool
	// found is the tree at the phase's start.
	found revision
}

type revision struct {
	tree    tree.ID
	version int
	author  string
}

// Seat is one slot's part in a visit.
type Seat struct {
	Turn
	Stage Stage
	// Attempts counts those spent since the phase began or a person resumed it.
	Attempts int
	// Failure is how the slot's previous generation ended, if badly.
	Failure *attempt.Failure
	// Question is what the slot asks, at the stage Asking.
	Question string
	// From is the tree that the generation was given, and fromVersion its version.
	From        tree.Snapshot
	fromVersion int
	// hold is a reason to pause and not launch again.
	hold Reason
}

// Stage is where a seat stands.
type Stage int

// The stages.
const (
	Due        Stage = iota // a generation is to be launched
	Dispatched              // it may be running
	Stranded                // it ended badly, and its external effects forbid another
	Asking                  // it settled with a question
	Settled                 // it gave its result
	Excused                 // its result is not needed
)

// NewState returns the state before the first event.
func NewState(p *plan.Plan) *State {
	s := &State{
		Plan: p, program: link(&p.Protocol),
		runs: map[string]phaseRun{}, iterations: map[string]int{}, firstHad: map[tree.ID]int{},
	}
	s.at = s.root
	return s
}

// Current returns the step that the loop is at.
func (s *State) Current() *plan.Step { return s.at.Step }

// Round is the current iteration of a cycle or an each.
type Round struct {
	Step      *plan.Step
	Iteration int
}

// Rounds returns the iterations that the loop is in, outermost first.
func (s *State) Rounds() []Round {
	rounds := make([]Round, len(s.frames))
	for i, f := range s.frames {
		rounds[i] = Round{f.Step, f.iteration}
	}
	return rounds
}

// Iteration is that of the nearest cycle or each, or 1 outside all of them.
func (s *State) Iteration() int {
	if f := s.innermost(); f != nil {
		return f.iteration
	}
	return 1
}

// Item returns the item of the nearest each.
func (s *State) Item() (item string, ok bool) {
	if f := s.eachAround(s.at); f != nil {
		return f.Each.Items[f.iteration-1], true
	}
	return "", false
}

// LimitLifts returns when the last of the usage limits that hold the loop up lifts, as far as is known.
func (s *State) LimitLifts() (at time.Time) {
	for _, seat := range s.Visit.Seats {
		if seat.hold == UsageLimit && seat.Failure.Until.After(at) {
			at = seat.Failure.Until
		}
	}
	return at
}

// HasHad reports whether the loop ever had that tree.
func (s *State) HasHad(id tree.ID) bool {
	_, had := s.firstHad[id]
	return had
}

func (s *State) innermost() *frame {
	if len(s.frames) == 0 {
		return nil
	}
	return &s.frames[len(s.frames)-1]
}

// eachAround returns the current item of the nearest each that holds a step.
func (s *State) eachAround(step *node) *frame {
	for i, f := range slices.Backward(s.frames) {
		if f.Each != nil && step.within(f.node) {
			return &s.frames[i]
		}
	}
	return nil
}

func (s *State) iterationPath() []int {
	var path []int
	for _, f := range s.frames {
		path = append(path, f.iteration)
	}
	return path
}

// stalls counts the fruitless iterations in a row that would end with f's, were it to end now.
func (s *State) stalls(f *frame) int {
	if f.wrote && s.firstHad[s.Tree.Tree] <= f.clock {
		return f.stalls + 1
	}
	return 0
}

func (v *Visit) seat(slot string) *Seat {
	for i := range v.Seats {
		if v.Seats[i].Slot == slot {
			return &v.Seats[i]
		}
	}
	return nil
}

// CommandsRun counts the names in a run phase that have finished.
func (v *Visit) CommandsRun() int { return v.done }

// Open returns the seats whose generation the journal has not seen closed.
func (v *Visit) Open() []Seat { return append(v.At(Dispatched), v.At(Stranded)...) }

// At returns the seats at a stage.
func (v *Visit) At(stage Stage) []Seat {
	return slices.DeleteFunc(slices.Clone(v.Seats), func(seat Seat) bool { return seat.Stage != stage })
}
