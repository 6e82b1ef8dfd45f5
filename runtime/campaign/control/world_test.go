package control

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"bclaw/compiler/plan"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func tasks(prefix string, n int) (set plan.TaskSet) {
	set.Path = prefix + ".json"
	for i := range n {
		id := fmt.Sprint(prefix, i)
		set.Tasks = append(set.Tasks, plan.Task{ID: id, Digest: plan.Sum([]byte(id))})
	}
	return set
}

// newForm has 20 + 20 tasks and 3 repetitions, and room for all of its candidates.
func newForm(changes ...func(*plan.Campaign)) *plan.Campaign {
	form := &plan.Campaign{
		Exploration: tasks("seen", 20), HeldOut: tasks("unseen", 20), Evaluation: plan.Evaluation{Repetitions: 3, Seed: "s"},
		Selection: plan.Selection{
			Metric: plan.MetricPassRate, MinGain: 0.01, MinPairs: 20, Screen: 0.2, Alpha: 0.025, AlphaBudget: 0.05, Clip: 4, Evidence: plan.ScopeOffline,
		},
		PerRun: plan.PerRun{Timeout: plan.Duration(time.Minute), Tokens: 1000, Cost: 1},
		Ceilings: plan.Ceilings{
			Candidates: 4, Iterations: 2, Invalid: 3, NonImproving: 1000, Wall: plan.Duration(time.Hour), Tokens: 1e9, Cost: 1e6, Currency: "USD",
		},
	}
	for _, change := range changes {
		if change != nil {
			change(form)
		}
	}
	form.Freeze()
	return form
}

// run is one place in an experiment.
type run struct {
	heldOut, candidate bool
	// trial is the candidate's number, and task an index.
	trial, task int
}

// world answers every effect, and approves every gate.
type world struct {
	*State
	observe func(run, *Observation)
	// interfere may replace the answer to an effect.
	interfere func(*State, Effect, Input) Input
	events    []Event
	effects   []Effect
}

func (w *world) answer(effect Effect) Input {
	switch e := effect.(type) {
	case Validate:
		return Validated{}
	case Await:
		return Approve{e.Request}
	case Generate:
		in := Generated{Elapsed: time.Second}
		for i := range e.Most {
			in.Candidates = append(in.Candidates, Candidate{Digest: plan.Digest(fmt.Sprint(len(e.Earlier) + i + 1))})
		}
		return in
	case Evaluate:
		return w.evaluate(e)
	case Propose:
		return Proposed{Digest: "proposal"}
	case Apply:
		return Applied{Write: Written, Record: "record"}
	case Reserve:
		return Reserved{}
	default:
		return Restored{Write: Written}
	}
}

func (w *world) evaluate(e Evaluate) Evaluated {
	in := Evaluated{Experiment: e.ID, Scope: plan.ScopeOffline, Elapsed: time.Minute, Observations: make([]Observation, e.Runs)}
	set, trial := w.Form.HeldOut, w.Nominee
	if !e.HeldOut {
		set, trial = w.Form.Exploration, w.pending().Number
	}
	for i := range in.Observations {
		o, task := &in.Observations[i], i/2/e.Repetitions
		o.Task, o.Repetition, o.Candidate = set.Tasks[task].ID, i/2%e.Repetitions, i%2 == 1
		w.observe(run{e.HeldOut, o.Candidate, trial, task}, o)
	}
	return in
}

// play goes on from the inputs to an end, opening a campaign if there is a form.
func (w *world) play(t testing.TB, form *plan.Campaign, inputs ...Input) *world {
	if form != nil {
		state, opened := Open(form, "c1", noon)
		w.State, w.events = state, []Event{opened}
	}
	for {
		events, effect, err := w.Step(noon, inputs...)
		if err != nil {
			t.Fatal(err)
		}
		if w.events = append(w.events, events...); effect == nil {
			return w
		}
		w.effects = append(w.effects, effect)
		input := w.answer(effect)
		if w.interfere != nil {
			input = w.interfere(w.State, effect, input)
		}
		inputs = []Input{input}
	}
}

// replay folds events as a journal would give them back.
func replay(t *testing.T, form *plan.Campaign, events []Event) *State {
	t.Helper()
	var stored []Event
	if err := json.Unmarshal(plan.Canonical(events), &stored); err != nil {
		t.Fatal(err)
	}
	state := NewState(form)
	for _, event := range stored {
		if err := state.Apply(event); err != nil {
			t.Fatal(err)
		}
	}
	return state
}

func result(passed bool) Result {
	if passed {
		return Passed
	}
	return Failed
}

// passes makes an observer from a rule for the verdict.
func passes(rule func(run) bool) func(run, *Observation) {
	return func(r run, o *Observation) { o.Result = result(rule(r)) }
}

var (
	perfect = passes(func(r run) bool { return r.candidate })
	useless = passes(func(r run) bool { return r.task%2 == 0 })
	harmful = passes(func(r run) bool { return r.candidate != r.heldOut })
)

// edit changes each answer of one type.
func edit[I Input](change func(*I)) func(*State, Effect, Input) Input {
	return func(_ *State, _ Effect, input Input) Input {
		if in, ok := input.(I); ok {
			change(&in)
			return in
		}
		return input
	}
}

func count[E Effect](effects []Effect) (n int) {
	for _, effect := range effects {
		if reflect.TypeOf(effect) == reflect.TypeFor[E]() {
			n++
		}
	}
	return n
}
