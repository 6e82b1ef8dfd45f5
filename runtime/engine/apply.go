package engine

import (
	"fmt"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/evidence"
	"bclaw/runtime/tree"
)

// Apply folds a saved event into the state. Events come from a sealed journal,
// so this guards only against one that belongs to another plan or a later release.
func (s *State) Apply(event Event) error {
	name := event.About()
	at := s.nodes[name]
	switch {
	case at == nil:
		return fmt.Errorf("the plan has no step %q", name)
	case (s.clock == 0) != (event.Kind == Opened):
		return fmt.Errorf("a journal starts with its one %q event", Opened)
	case event.Kind == Opened && event.Opening.PlanDigest != s.Plan.Digest:
		return fmt.Errorf("the loop was opened with the plan %s, not %s", event.Opening.PlanDigest, s.Plan.Digest)
	case !s.apply(event, at):
		return fmt.Errorf("the event %q is unknown to this bclaw: upgrade it", event.Kind)
	}
	return nil
}

func (s *State) apply(event Event, at *node) (known bool) {
	s.clock++
	// The time before a resume was a pause, or nobody was driving.
	if s.Status == Running && event.Kind != Resumed {
		s.Spend.Wall += plan.Duration(max(0, event.At.Sub(s.UpdatedAt)))
	}
	s.UpdatedAt = event.At
	if event.Tree != nil {
		s.moveTo(*event.Tree, at)
	}
	for _, item := range event.Evidence {
		s.add(item, at)
	}
	return s.applyToLoop(event) || s.applyToRoute(event, at) || s.applyToVisit(event)
}

// moveTo counts a change, unless it leaves the tree as the phase found it.
func (s *State) moveTo(next tree.Snapshot, at *node) {
	switch found := s.Visit.found; next.Tree {
	case s.Tree.Tree:
	case found.tree:
		s.TreeVersion, s.Author = found.version, found.author
	default:
		s.changes++
		s.TreeVersion = s.changes
		if work := at.Phase.Work; work != nil {
			s.Author = work.Role
		}
		if !s.HasHad(next.Tree) {
			s.firstHad[next.Tree] = s.clock
		}
	}
	s.Tree = next
}

func (s *State) add(item *evidence.Item, at *node) {
	novel := s.Ledger.Add(item)
	if item.Deliverable() && at.Phase.Declares() {
		s.Latest = item
		s.Visit.novel = s.Visit.novel || novel
	}
}

func (s *State) applyToLoop(event Event) bool {
	switch event.Kind {
	case Opened:
		s.Opening, s.OpenedAt, s.Status = *event.Opening, event.At, Running
		s.Tree, s.Baseline = s.Start, s.Start
		if s.Continues != nil {
			s.Baseline = s.Continues.Baseline
		}
		s.firstHad[s.Start.Tree] = 0
	case WasPaused, Closed:
		s.Ending = *event.Ending
	case Resumed:
		if s.Status == Paused {
			s.renewVisit()
		}
		s.Ending = Ending{Status: Running}
		s.Resumes++
	default:
		return false
	}
	return true
}

// renewVisit grants fresh attempts, and starts the phase over if its gate had stopped it.
func (s *State) renewVisit() {
	v := &s.Visit
	over := s.Reason == GateShut || s.Reason == ExternalEffects && len(v.At(Due))+len(v.Open()) == 0
	if over {
		v.done, v.failed = 0, false
	}
	v.spoiled = false
	for i := range v.Seats {
		v.Seats[i].Attempts, v.Seats[i].hold = 0, ""
		if over {
			s.askAgain(&v.Seats[i])
		}
	}
}

func (s *State) applyToRoute(event Event, at *node) bool {
	position := outside
	switch event.Kind {
	case StepSkipped:
	case StepCompleted, MaxIterationsReached, CycleStalled:
		s.frames = slices.DeleteFunc(s.frames, func(f frame) bool { return f.within(at) })
	case StepEntered:
		position = inside
	case IterationStarted:
		position = inside
		next := frame{node: at, iteration: event.Iteration, clock: s.clock, evidence: len(s.Ledger.Items), tree: s.Tree.Tree}
		if event.Iteration > 1 {
			next.stalls = s.stalls(s.innermost())
			s.frames = s.frames[:len(s.frames)-1]
		}
		s.frames = append(s.frames, next)
		s.iterations[at.Name] = event.Iteration
	case PhaseEntered:
		position = inside
		s.enterPhase(at)
	case PhaseAdvanced:
		position = passed
		if work := at.Phase.Work; work != nil && work.EditsProtected {
			s.Baseline = s.Tree
		}
		s.Visit = Visit{}
	default:
		return false
	}
	s.at, s.position = at, position
	return true
}

func (s *State) enterPhase(at *node) {
	s.at, s.Visit = at, Visit{evidence: len(s.Ledger.Items), found: revision{s.Tree.Tree, s.TreeVersion, s.Author}}
	s.runs[at.Name] = phaseRun{clock: s.clock}
	for i := range s.frames {
		s.frames[i].wrote = s.frames[i].wrote || at.Phase.Writes
	}
	if work := at.Phase.Work; work != nil {
		for _, slot := range s.Plan.Roles[work.Role] {
			seat := Seat{Turn: Turn{Slot: slot.ID}}
			s.askAgain(&seat)
			s.Visit.Seats = append(s.Visit.Seats, seat)
		}
	}
}

// askAgain gives the seat a new turn.
func (s *State) askAgain(seat *Seat) {
	ask := seat.Ask + 1
	turn := Turn{attempt.TurnOf(s.Loop, seat.Slot, s.at.Name, s.iterationPath(), ask), seat.Slot, ask, 0}
	*seat = Seat{Turn: turn, Attempts: seat.Attempts}
}

func (s *State) applyToVisit(event Event) bool {
	v := &s.Visit
	switch event.Kind {
	case TurnDispatched:
		seat := v.seat(event.Turn.Slot)
		seat.Turn, seat.Stage, seat.From, seat.fromVersion = *event.Turn, Dispatched, s.Tree, s.TreeVersion
	case TurnWithdrawn, TurnStranded, TurnCompleted, TurnCancelled, GenerationChanged:
		s.endGeneration(event.Kind, v.seat(event.Turn.Slot), event.Ended)
	case PhaseAdvanceBlocked:
		v.Shut = &event.Gates[len(event.Gates)-1]
		for i := range v.Seats {
			if seat := &v.Seats[i]; slices.Contains(event.Again, seat.Slot) {
				s.askAgain(seat)
			} else if len(event.Again) > 0 {
				seat.Stage = Excused
			}
		}
	case CommandFinished:
		v.done++
		v.failed = s.at.Phase.Writes && outcomeOf(event.Runs) != evidence.Green
	case ArtifactEmitted:
		v.done++
	case QuestionAsked:
		s.Question = event.Question
	case DecisionRecorded:
		if slot := s.Question.Slot; slot != "" {
			s.askAgain(v.seat(slot))
		} else {
			v.done, v.failed = 1, event.Evidence[0].Outcome == evidence.Rejected
		}
		s.Exchanges, s.Question = append(s.Exchanges, Exchange{s.Question.Text, event.Evidence[0]}), nil
	default:
		return false
	}
	return true
}

func (s *State) endGeneration(kind Kind, seat *Seat, ended *Ended) {
	v := &s.Visit
	// A stranded generation was paid for when it was stranded.
	if ended.Launched && seat.Stage != Stranded {
		s.Spend.add(ended.Usage, kind == TurnCompleted)
	}
	if failure := ended.Failure; failure != nil {
		v.spoiled = v.spoiled || failure.Offered
		seat.hold = holds[failure.Cause]
		if ended.Launched || seat.hold != "" {
			seat.Failure = failure
		}
		if failure.Cause.SpendsAttempt() {
			seat.Attempts++
		}
	}
	switch kind {
	case TurnStranded:
		seat.Stage = Stranded
	case TurnCancelled:
		seat.Stage = Excused
	case GenerationChanged:
		seat.Stage = Due
		seat.Epoch++
	case TurnCompleted:
		seat.Stage, seat.Question, seat.Failure = Asking, ended.Question, nil
		s.Summaries = slices.DeleteFunc(s.Summaries, func(old Summary) bool { return old.Slot == seat.Slot })
		if ended.Summary.Size > 0 {
			s.Summaries = append(s.Summaries, Summary{seat.Slot, s.at.Name, ended.Summary})
		}
		if ended.Question == "" {
			seat.Stage = Settled
			seat.Attempts++
		}
	default:
		seat.Stage = Due
	}
	run := s.runs[s.at.Name]
	run.quiet = s.cycleIteration() > 1 && !v.novel && !v.spoiled && len(v.At(Settled)) == len(v.Seats)
	s.runs[s.at.Name] = run
}

// holds maps the failures that no retry can mend to the pause that they cause.
var holds = map[attempt.Cause]Reason{
	attempt.CauseSetup:      SetupFailed,
	attempt.CauseAuth:       Auth,
	attempt.CauseUsageLimit: UsageLimit,
}

func (s *State) cycleIteration() int {
	for _, f := range slices.Backward(s.frames) {
		if f.Cycle != nil {
			return f.iteration
		}
	}
	return 0
}

// outcomeOf judges a name by all its commands: a real failure counts before any other fault.
func outcomeOf(runs []CommandRun) evidence.Outcome {
	outcome := evidence.Green
	for _, run := range runs {
		if outcome == evidence.Green || run.Outcome == evidence.Red {
			outcome = run.Outcome
		}
	}
	return outcome
}
