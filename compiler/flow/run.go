package flow

import (
	"fmt"
	"slices"
	"strings"

	"bclaw/compiler/plan"
)

// Run is one way through a protocol. It is empty if finding it took too long.
type Run []Move

// Move is one thing that happens in a run.
type Move struct {
	Step  *plan.Step
	Event Event
	// Text tells it in words.
	Text string
	// Wrote is set for a phase that changed the tree.
	Wrote bool
}

// Event is a kind of move.
type Event int

// What can happen to a step.
const (
	silent    Event = iota
	Ran             // a phase ran
	Resumed         // a phase ran once more
	Skipped         // when did not hold
	Exited          // exit_when held
	Stopped         // stop_when held
	Repeated        // the next iteration began
	Exhausted       // the last iteration ended, and the run went on
	Stalled         // the cycle stalled, and the run went on

	// The rest are details of a phase's run.
	wrote
	reverted
	idled
	signalled
	saturated
	barren
	objected
	replaced
)

func (a *Analysis) tell(strides []stride) (run Run) {
	// repeats counts those shown since each cycle or each was entered.
	repeats := map[*step]int{}
	for i, s := range strides {
		move := Move{Event: s.event}
		switch s.event {
		case Ran, Resumed:
			// A phase lasts until the next move.
			length := slices.IndexFunc(strides[i+1:], func(next stride) bool { return next.event > silent && next.event < wrote })
			if length < 0 {
				length = len(strides) - i - 1
			}
			move.Text, move.Wrote = a.tellPhase(s.step, strides[i:i+1+length])
		case Skipped:
			move.Text = "is skipped: its when does not hold"
		case Exited:
			move.Text = "ends, because " + a.grounds(s.step.exit, s.step.exit.Condition, s.state)
		case Stopped:
			move.Text = "stops early, because " + a.grounds(s.step.stop, s.step.stop.Condition, s.state)
		case Repeated:
			repeats[s.step]++
			move.Text = pickOf(s.step.Each != nil, "goes on to the next item", "goes round again")
			for _, mark := range a.tallies[topic{series: rounds, step: s.step.Name}] {
				if mark.n > repeats[s.step]+1 && a.holds(s.state, mark.variable) {
					repeats[s.step], move.Text = mark.n-1, fmt.Sprintf("goes on like this until iteration %d", mark.n)
				}
			}
		case Stalled:
			move.Text = "stalls, and the loop goes on"
		case Exhausted:
			if s.step.Cycle != nil {
				move.Text = "uses up its iterations with exit_when still false, and the loop goes on"
			} else if repeats[s.step]+1 < a.limit(s.step) {
				move.Text = "goes through its other items in the same way"
			}
		default:
		}
		if s.event == Exited || s.event == Exhausted || s.event == Stalled {
			delete(repeats, s.step)
		}
		if move.Text != "" {
			move.Step = s.step.Step
			run = append(run, move)
		}
	}
	return run
}

// grounds names the tests that make a condition hold in a state.
func (a *Analysis) grounds(c *Check, part *plan.Condition, state set) string {
	for _, choice := range part.Any {
		if a.filter(state, a.formula(c, choice)) != none {
			return a.grounds(c, choice, state)
		}
	}
	return fmt.Sprintf("%.200s holds", part)
}

func (a *Analysis) tellPhase(s *step, strides []stride) (text string, changes bool) {
	var deeds []string
	p := s.Phase
	// What the phase found is what held before it changed the tree.
	state := strides[len(strides)-1].state
	for i, part := range strides {
		switch part.event {
		case wrote:
			deeds, changes, state = append(deeds, "changes the tree"), true, strides[i-1].state
		case reverted:
			deeds[len(deeds)-1] = "changes the tree back"
		case idled:
			deeds = append(deeds, "changes nothing")
		case signalled:
			deeds = append(deeds, "sets the signal")
		case saturated:
			deeds = append(deeds, "has nothing new")
		case barren:
			deeds = append(deeds, "yields no "+p.Yields())
		case replaced:
			deeds = append(deeds, fmt.Sprintf("replaces the %s that was approved in %q", p.Yields(), part.step.Name))
		default:
		}
	}
	has := func(of series, name, phase string) (known, holds bool) {
		counts := a.seenFrom(s, topic{series: of, name: name, step: phase})
		return counts != nil, counts != nil && a.holds(state, counts[0][0].variable)
	}
	who, did := "the engine", "records the "+p.Yields()
	switch {
	case p.Work != nil:
		who, did = p.Work.Role, "takes its turn"
		if known, holds := has(accepts, who, ""); known && p.Produces == plan.TypeVerdict {
			holds = holds && !slices.ContainsFunc(strides, func(part stride) bool { return part.event == objected })
			deeds = slices.Insert(deeds, 0, pickOf(holds, "accepts", "requests changes"))
		} else if p.Produces != "" {
			did = "returns its " + p.Produces
		}
	case p.Ask != "":
		who, did = "a person", "replies"
		if known, holds := has(approval, "", s.Name); known {
			deeds = slices.Insert(deeds, 0, pickOf(holds, "approves", "does not approve"))
		}
	case p.Writes:
		who = "the command"
	case p.Run != nil:
		return tellCommands(p.Run, func(of series, name string) (bool, bool) { return has(of, name, "") }), false
	}
	if deeds != nil {
		did = strings.Join(deeds, " and ")
	}
	return who + " " + did, changes
}

func tellCommands(names []string, has func(series, string) (known, holds bool)) string {
	const most = 5
	var parts []string
	for _, name := range names[:min(most, len(names))] {
		read, isGreen := has(green, name)
		_, isRed := has(red, name)
		outcome := "runs"
		if isGreen || isRed || read {
			outcome = pickOf(isGreen, "passes", pickOf(isRed, "fails", "does not pass"))
		}
		parts = append(parts, fmt.Sprintf("%q %s", name, outcome))
	}
	if len(names) > most {
		parts = append(parts, fmt.Sprintf("and %d more run", len(names)-most))
	}
	return strings.Join(parts, ", ")
}

func pickOf(holds bool, yes, no string) string {
	if holds {
		return yes
	}
	return no
}
