// Package engine decides each step of a protocol. Nothing else does.
//
// A loop's State is a fold over its events. Step takes inputs from the world,
// and returns the events to save and then the one effect to carry out. The
// engine does no I/O and reads no clock, so a live run, a resumed run and a
// simulated run are the same code.
//
// Deciding and applying are kept apart. Only Apply changes a State, and it
// decides nothing, so a stored journal reads the same in every later release.
// An effect depends on the state alone, so after a crash the same one comes again.
package engine

import (
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/evidence"
	"bclaw/runtime/seal"
)

// Engine advances one loop.
type Engine struct {
	*State
	signer    seal.Signer
	evaluator *evidence.Evaluator

	// These last for one Step.
	now    time.Time
	events []Event
	// stopping keeps a generation from being dispatched that would not be launched.
	stopping bool
	// decisions wait for the next event, which they explain.
	decisions []evidence.Decision
}

// Open starts a loop. The event must be saved before anything else is done.
func Open(p *plan.Plan, opening Opening, now time.Time) (*State, Event) {
	state := NewState(p)
	event := Event{Kind: Opened, At: now, Opening: &opening}
	state.apply(event, state.root)
	return state, event
}

// New returns the engine for an opened loop.
func New(state *State, signer seal.Signer, trusted seal.Verifier) *Engine {
	return &Engine{State: state, signer: signer, evaluator: evidence.NewEvaluator(state.Plan, state.Loop, state.OpenedAt, trusted)}
}

// longestBatch is the number of events after which Step returns, though it needs nothing of the world.
const longestBatch = 1000

// Step takes the inputs in order and runs the protocol as far as it can go
// without the world. The events must be saved, as one batch, before the effect
// is carried out. The effect is nil once the loop is paused or closed.
func (e *Engine) Step(now time.Time, inputs ...Input) ([]Event, Effect) {
	e.now, e.events, e.stopping = now, nil, false
	for _, input := range inputs {
		if !e.Status.Closed() {
			input.take(e)
		}
	}
	for e.Status == Running {
		if effect := e.advance(); effect != nil {
			return e.events, effect
		} else if len(e.events) >= longestBatch {
			return e.events, Proceed{}
		}
	}
	return e.events, nil
}

// Eligible returns the artifacts that could count toward a gate, oldest first.
func (e *Engine) Eligible() []*evidence.Item {
	var items []*evidence.Item
	for _, item := range e.Ledger.Items {
		if e.evaluator.Eligible(item, e.now) {
			items = append(items, item)
		}
	}
	return items
}

// record completes an event about a step, applies it and queues it for saving.
func (e *Engine) record(at *node, event Event) {
	event.At, event.Gates, e.decisions = e.now, e.decisions, nil
	if at.Phase != nil {
		event.Phase = at.Name
	} else {
		event.Step = at.Name
	}
	e.apply(event, at)
	e.events = append(e.events, event)
}

func (e *Engine) end(status Status, reason Reason, detail string) {
	kind := Closed
	if status == Paused {
		kind = WasPaused
	}
	e.record(e.at, Event{Kind: kind, Ending: &Ending{status, reason, detail}})
}
