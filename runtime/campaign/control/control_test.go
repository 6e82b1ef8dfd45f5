package control

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"bclaw/compiler/plan"
)

type story struct {
	name      string
	form      func(*plan.Campaign)
	observe   func(run, *Observation)
	interfere func(*State, Effect, Input) Input
	outcome   Outcome
	reason    string
	applied   bool
}

func (s story) play(t *testing.T) *world {
	return (&world{observe: s.observe, interfere: s.interfere}).play(t, newForm(s.form))
}

func rejecting(gate Gate) func(*State, Effect, Input) Input {
	return func(s *State, _ Effect, in Input) Input {
		if s.Awaited.Gate == gate {
			return Reject{s.Awaited}
		}
		return in
	}
}

// then changes what an observer saw.
func then(first, second func(run, *Observation)) func(run, *Observation) {
	return func(r run, o *Observation) {
		first(r, o)
		second(r, o)
	}
}

func losing(lost func(run) bool) func(run, *Observation) {
	return then(perfect, func(r run, o *Observation) {
		if lost(r) {
			o.Result = Unknown
		}
	})
}

func tokens(baseline, candidate int64) func(run, *Observation) {
	return func(r run, o *Observation) {
		if o.Usage.Tokens = &baseline; r.candidate {
			o.Usage.Tokens = &candidate
		}
	}
}

func mustPass(id string) func(*plan.Campaign) {
	return func(f *plan.Campaign) { f.Safety.MustPass = []string{id} }
}

func guardingTokens(f *plan.Campaign) {
	f.Selection.Guards = []plan.Guard{{Metric: plan.MetricTokens, Margin: 0.25}}
}

var (
	spent      = []HeldOutUse{{Campaign: "c0", Tasks: []plan.Digest{plan.Sum([]byte("unseen7"))}, Alpha: 0.03, Budget: 0.05}}
	allButOne  = passes(func(r run) bool { return r.candidate && r.task > 0 })
	halfIsLost = func(r run) bool { return r.task >= 10 }
)

var stories = []story{
	{"a true gain", nil, perfect, nil, Accepted, "it gains 1", true},
	{"a gain in the second batch", nil, passes(func(r run) bool { return r.candidate && r.trial == 4 }), nil, Accepted, "it gains 1", true},
	{"a saving", savingTokens, then(useless, tokens(1000, 600)), nil, Accepted, "it gains 0.4 on tokens", true},
	{"a saving beyond the clip", savingTokens, then(useless, tokens(1000, 0)), nil, Accepted, "it gains 0.75 on tokens", true},
	{"a gain within its guard", guardingTokens, then(perfect, tokens(100, 124)), nil, Accepted, "it gains 1", true},
	{"a gain that bears its missing pairs", nil, losing(func(r run) bool { return r.task < 2 }), nil, Accepted, "it gains 1", true},

	{"memorised tasks", nil, passes(func(r run) bool { return r.candidate && !r.heldOut }), nil, Inconclusive, "p = 1 is above 0.025", true},
	{"missing held-out pairs", nil, losing(func(r run) bool { return r.heldOut && halfIsLost(r) }), nil, Inconclusive, "30 missing pairs", true},
	{"missing exploration pairs", nil, losing(halfIsLost), nil, Inconclusive, "30 missing pairs", false},
	{"runs that never started", nil, perfect, edit(func(in *Evaluated) { in.Observations = in.Observations[:60] }), Inconclusive, "30 missing pairs", false},
	{"a guard on unreported tokens", guardingTokens, perfect, nil, Inconclusive, "not shown to keep tokens", false},
	{"another scope", nil, perfect, edit(func(in *Evaluated) { in.Scope = plan.ScopeLive }), Inconclusive, "scope", false},
	{"no verdict on a task that must pass", mustPass("seen0"), losing(func(r run) bool { return r.task == 0 }), nil, Inconclusive, "must pass", false},

	{"a broken adapter", nil, losing(func(run) bool { return true }), nil, NoEligibleCandidate, "20 complete pairs", false},
	{"unreported tokens as a saving", savingTokens, useless, nil, NoEligibleCandidate, "20 complete pairs", false},
	{"no ideas", nil, perfect, edit(func(in *Generated) { in.Candidates = nil }), NoEligibleCandidate, "no candidate", false},

	{"a flawed form", nil, perfect, edit(func(in *Validated) { in.Flaw = "stale" }), Rejected, "stale", false},
	{"a flawed proposal", nil, perfect, edit(func(in *Proposed) { in.Flaw = "denied" }), Rejected, "denied", false},
	{"a failed preflight", nil, perfect, edit(func(in *Applied) { *in = Applied{Detail: "edited"} }), Rejected, "edited", false},
	{"the generator's breach", nil, perfect, edit(func(in *Generated) { in.Breach = "a secret" }), Rejected, "a secret", false},
	{"a run's breach", nil, perfect, edit(func(in *Evaluated) { in.Breach = "a write" }), Rejected, "a write", false},
	{"a task that must pass", mustPass("seen0"), allButOne, nil, Rejected, "must pass", false},
	{"no to the form", nil, perfect, rejecting(GateForm), Rejected, "form gate", false},
	{"no to evaluation", nil, perfect, rejecting(GateEvaluation), Rejected, "evaluation gate", false},
	{"no to apply", nil, perfect, rejecting(GateApply), Rejected, "apply gate", false},
	{"no to confirmation", nil, perfect, rejecting(GateConfirmation), Rejected, "confirmation gate", true},
	{"no to rollback", nil, harmful, rejecting(GateRollback), Rejected, "rollback gate", true},

	{"a cancel", nil, perfect, func(*State, Effect, Input) Input { return Cancel{} }, Cancelled, "cancelled", false},

	{"candidates", nil, useless, nil, Exhausted, "candidates, 4", false},
	{"too small a gain", func(f *plan.Campaign) { f.Selection.MinGain = 0.96 }, allButOne, nil, Exhausted, "candidates, 4", false},
	{"a gain past its guard", guardingTokens, then(perfect, tokens(100, 126)), nil, Exhausted, "candidates, 4", false},
	{"a saving by giving up", savingTokens, then(passes(func(r run) bool { return !r.candidate }), tokens(1000, 1)), nil, Exhausted, "candidates, 4", false},
	{"iterations", nil, useless, edit(func(in *Generated) { in.Candidates = in.Candidates[:1] }), Exhausted, "iterations, 2", false},
	{"non-improving", func(f *plan.Campaign) { f.Ceilings.NonImproving = 2 }, useless, nil, Exhausted, "non-improving candidates in a row, 2", false},
	{"repeats", nil, useless, edit(func(in *Generated) { in.Candidates = slices.Repeat([]Candidate{{Digest: "same"}}, 9) }), Exhausted, "invalid candidates in a row, 3", false},
	{"time", func(f *plan.Campaign) { f.Ceilings.Wall = plan.Duration(time.Minute) }, perfect, nil, Exhausted, "running time", false},
	{"unreported tokens", func(f *plan.Campaign) { f.Ceilings.Tokens = 360_000 }, useless, nil, Exhausted, "360000 tokens", false},
	{"another currency", func(f *plan.Campaign) { f.Ceilings.Cost = 360 }, then(useless, func(_ run, o *Observation) {
		o.Usage = Usage{Cost: new(0.0), Currency: "EUR"}
	}), nil, Exhausted, "360 USD", false},
	{"a report that would overflow", nil, then(perfect, tokens(1<<62, 1<<62)), nil, Exhausted, "tokens", false},
	{"alpha spent before", nil, perfect, edit(func(in *Validated) { in.Ledger = spent }), Exhausted, "alpha budget", false},
	{"alpha spent meanwhile", nil, perfect, edit(func(in *Reserved) { in.Ledger = spent }), Exhausted, "alpha budget", true},

	{"harm on the held-out tasks", nil, harmful, nil, RolledBack, "as they were", false},
	{"a held-out task that must pass", mustPass("unseen0"), allButOne, nil, RolledBack, "as they were", false},
	{"a later edit", nil, harmful, edit(func(in *Restored) { *in = Restored{Detail: "edited"} }), ManualResolution, "edited", true},
	{"a write in doubt", nil, perfect, edit(func(in *Applied) { in.Write, in.Detail = InDoubt, "torn" }), ManualResolution, "torn", true},
}

func TestEveryStateAndOutcome(t *testing.T) {
	stages, outcomes := map[Stage]bool{}, map[Outcome]bool{}
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			w := s.play(t)
			if w.Ending.Outcome != s.outcome || !strings.Contains(w.Ending.Reason, s.reason) || w.Applied != s.applied {
				t.Errorf("it ends as %+v, with applied = %t", w.Ending, w.Applied)
			}
			for _, event := range w.events {
				stages[event.Stage] = true
			}
			outcomes[w.Ending.Outcome] = true
			if again := replay(t, w.Form, w.events); string(plan.Canonical(again)) != string(plan.Canonical(w.State)) {
				t.Errorf("its journal folds to %+v", again)
			}
			// Whatever the end, what was applied can be taken back.
			if w.interfere = nil; w.Applied && w.play(t, nil, AskRollback{}).Ending.Outcome != RolledBack {
				t.Errorf("a rollback ends as %+v", w.Ending)
			}
			if events, _, err := w.Step(noon, AskRollback{}); err == nil || events != nil {
				t.Error("it rolls back what is not applied")
			}
		})
	}
	if len(stages) != 12 || len(outcomes) != 8 {
		t.Errorf("only these are reached: %v, %v", stages, outcomes)
	}
}

// Every prefix of a journal is a state that a cancel can find.
func TestCancelAnywhere(t *testing.T) {
	w := story{observe: harmful}.play(t)
	for i := 1; i < len(w.events); i++ {
		state := replay(t, w.Form, w.events[:i])
		stage := state.Stage
		_, effect, _ := state.Step(noon, Cancel{})
		switch effect {
		case Apply{"proposal", true}:
			_, effect, _ = state.Step(noon, Applied{Write: Written})
			if !state.Applied {
				t.Error("a cancel hides a write")
			}
		case RollBack{"proposal", "record", true}:
			_, effect, _ = state.Step(noon, Restored{Write: Untouched})
		}
		if effect != nil || state.Ending.Outcome != Cancelled {
			t.Errorf("a cancel in %s gives %#v and %+v", stage, effect, state.Ending)
		}
	}
}

func TestAnApprovalOpensOnlyItsOwnGate(t *testing.T) {
	w := story{observe: passes(func(r run) bool { return r.trial == 4 && r.candidate != r.heldOut })}.play(t)
	var gates []Gate
	for i, event := range w.events {
		if event.Kind != Requested {
			continue
		}
		gates = append(gates, event.Request.Gate)
		state, opened := replay(t, w.Form, w.events[:i+1]), 0
		for _, given := range w.Approved {
			for _, gate := range Gates {
				if request := (Request{gate, given.Digest}); request == event.Request {
					opened++
				} else if events, _, err := state.Step(noon, Approve{request}, Reject{request}); err == nil || events != nil {
					t.Errorf("%v decides %v", request, event.Request)
				}
			}
		}
		for _, effect := range w.effects {
			if _, isGate := effect.(Await); !isGate && reflect.TypeOf(effect) != reflect.TypeFor[Evaluate]() {
				if events, _, _ := state.Step(noon, w.answer(effect)); events != nil {
					t.Errorf("the answer to %T passes %v", effect, event.Request)
				}
			}
		}
		if opened != 1 {
			t.Errorf("%d approvals share %v", opened, event.Request)
		}
	}
	if want := []Gate{GateForm, GateEvaluation, GateEvaluation, GateApply, GateConfirmation, GateRollback}; !slices.Equal(gates, want) {
		t.Errorf("the gates are %v", gates)
	}
}

func TestDroppingARollbackKeepsTheEnd(t *testing.T) {
	w := story{observe: perfect, interfere: rejecting(GateRollback)}.play(t)
	if w.play(t, nil, AskRollback{}); w.Ending.Outcome != Accepted || !w.Applied {
		t.Errorf("it ends as %+v", w.Ending)
	}
}

func TestTheBestOfABatchIsTestedOnce(t *testing.T) {
	w := story{observe: passes(func(r run) bool { return r.candidate && !r.heldOut && r.task < 5*r.trial })}.play(t)
	if w.Nominee != 2 || count[Evaluate](w.effects) != 3 || count[Generate](w.effects) != 1 {
		t.Errorf("it nominates %d, after %+v", w.Nominee, w.effects)
	}
	m := w.Trials[1].Explored.Primary
	if interval, _ := m.Interval(); m.Estimate != 0.5 || m.P != 1.0/1024 || interval.Low > 0.3 || interval.High < 0.7 {
		t.Errorf("it measures %+v, in %+v", m, interval)
	}
}

func TestNothingStartsThatTheCeilingsCannotPayFor(t *testing.T) {
	for ceiling := int64(240_000); ceiling < 700_000; ceiling += 7_001 {
		w := story{
			form:    func(f *plan.Campaign) { f.Ceilings.Tokens = ceiling },
			observe: passes(func(r run) bool { return r.candidate && r.trial == 3 }),
		}.play(t)
		// Two runs of the generator, three candidates and the held-out test.
		affordable := ceiling >= 482_000
		if s := w.Spent; s.Tokens > ceiling || s.Tokens != 1000*int64(s.Runs) || s.UnreportedTokens != s.Runs || affordable != (w.Ending.Outcome == Accepted) {
			t.Errorf("under %d it spends %+v, and ends as %+v", ceiling, s, w.Ending)
		}
	}
}

func TestGenerateHasNoPlaceForTheHeldOutTasks(t *testing.T) {
	banned := []reflect.Type{reflect.TypeFor[Confirmed](), reflect.TypeFor[State](), reflect.TypeFor[plan.Campaign](), reflect.TypeFor[plan.TaskSet]()}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch kind := typ.Kind(); {
		case slices.Contains(banned, typ) || kind == reflect.Interface || kind == reflect.Func:
			t.Errorf("Generate can hold a %s", typ)
		case kind == reflect.Struct:
			for field := range typ.Fields() {
				visit(field.Type)
			}
		case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
			visit(typ.Elem())
		}
	}
	visit(reflect.TypeFor[Generate]())
}

func TestObservationsMustFitTheSchedule(t *testing.T) {
	for _, observations := range [][]Observation{{{Task: "unseen0"}}, {{Task: "seen0", Repetition: 3}}, {{Task: "seen0"}, {Task: "seen0"}}} {
		if _, err := compare(newForm(), false, Evaluated{Observations: observations}); err == nil {
			t.Errorf("it takes %+v", observations)
		}
	}
}

func TestOverdraft(t *testing.T) {
	use := func(id string, budget float64, tasks ...plan.Digest) HeldOutUse {
		return HeldOutUse{id, tasks, 0.025, budget}
	}
	for name, c := range map[string]struct {
		ledger []HeldOutUse
		fits   bool
	}{
		"one earlier use":         {[]HeldOutUse{use("a", 0.05, "x")}, true},
		"two, of different tasks": {[]HeldOutUse{use("a", 0.05, "x"), use("b", 0.05, "y", "z")}, true},
		"two, of one task":        {[]HeldOutUse{use("a", 0.05, "x"), use("b", 0.05, "z", "x")}, false},
		"a lower budget before":   {[]HeldOutUse{use("a", 0.025, "y")}, false},
		"its own line":            {[]HeldOutUse{use("a", 0.05, "x"), use("new", 0.05, "x", "y")}, true},
	} {
		if why := Overdraft(c.ledger, use("new", 0.05, "x", "y")); (why == "") != c.fits {
			t.Errorf("%s: %q", name, why)
		}
	}
}
