package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/attempt"
	"bclaw/runtime/brief"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/worker"
)

// order gathers all that a generation is told.
func (d *driver) order(seat engine.Seat, generation attempt.Generation) (worker.Order, error) {
	l, phase := d.Loop, d.Loop.Current().Phase
	slot, _ := l.Plan.Slot(seat.Slot)
	sources := brief.Sources{State: l.State, Seat: seat, Eligible: d.engine.Eligible(), Read: l.ReadBody, Memory: d.Memory}
	var err error
	if !phase.Writes {
		if sources.Diff, err = d.diff(); err != nil {
			return worker.Order{}, err
		}
	}
	order := worker.Order{
		Contract: worker.Contract{
			Fence: generation.Fence, Place: d.place(), Slot: slot.ID, Program: l.Turns.Programs[slot.Agent],
			Writes: phase.Writes, Produces: phase.Produces, Addresses: phase.Work.Addresses,
		},
		Site: generation.Site, Agent: l.Plan.Agents[slot.Agent], Timeout: time.Duration(phase.Work.Timeout), Message: d.message(slot.ID),
	}
	order.MaxCostUSD = l.Spend.Dollars(l.Plan.Budget) / float64(len(l.Visit.At(engine.Dispatched)))
	if wall := l.Plan.Budget.Wall; wall > 0 {
		order.Timeout = min(order.Timeout, max(time.Millisecond, time.Duration(wall-l.Spend.Wall)))
	}
	if order.Contract.Inputs, err = d.inputs(sources.Eligible); err != nil {
		return order, err
	}
	order.Brief, err = brief.Compose(sources)
	return order, err
}

func (d *driver) place() worker.Place {
	place := worker.Place{Loop: d.Loop.Loop, Phase: d.Loop.Current().Name, Iteration: d.Loop.Iteration()}
	if item, ok := d.Loop.Item(); ok {
		place.Item = &item
	}
	return place
}

// message writes a commit message: what was asked for, and then who did it when.
func (d *driver) message(author string) string {
	item, _ := d.Loop.Item()
	subject, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(item, d.Loop.Plan.Goal)), "\n")
	place := d.place()
	return fmt.Sprintf("%.72s\n\nMade by %s in phase %s, iteration %d.\n\nBclaw-Loop: %s\n",
		subject, author, place.Phase, place.Iteration, place.Loop)
}

// inputsLimit is how many bytes of stored bodies a contract holds, so that a turn's cost does not grow with every diff before it.
const inputsLimit = 8 << 20

func (d *driver) inputs(items []*evidence.Item) ([]worker.Input, error) {
	artifacts := slices.Grow(slices.Clip(d.Loop.Inherited()), len(items))
	for _, item := range items {
		artifacts = append(artifacts, item.Artifact)
	}
	inputs, room := make([]worker.Input, len(artifacts)), inputsLimit
	for i, item := range slices.Backward(artifacts) {
		inputs[i] = worker.Input{ID: item.ID, Type: item.Type, Phase: item.Phase}
		if room -= item.Body.Size; room < 0 && !item.Body.Inline() {
			inputs[i].BodyFile = d.Loop.BodyPath(item.Body)
			continue
		}
		var err error
		if inputs[i].Body, err = d.Loop.ReadBody(item.Body); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// diff returns the change from the diff base to the current tree.
func (d *driver) diff() (string, error) {
	commit := d.Loop.Tree.Commit
	if commit == d.Loop.DiffBase {
		return "", nil
	}
	if d.diffs.of != commit {
		var text strings.Builder
		if err := d.Repo.Diff(d.steady, d.Loop.DiffBase, commit, &text); err != nil {
			return "", err
		}
		d.diffs.of, d.diffs.text = commit, text.String()
	}
	return d.diffs.text, nil
}

func (d *driver) emit(effect engine.EmitArtifact) (engine.Input, error) {
	text, err := d.Loop.Plan.Goal, error(nil)
	if effect.What == plan.EmitDiff {
		text, err = d.diff()
	}
	if err != nil || text == "" {
		return engine.Emitted{}, err
	}
	body, err := d.Loop.PutBody([]byte(text))
	return engine.Emitted{Body: &body}, err
}
