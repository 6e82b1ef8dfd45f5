// Package forecast says what a loop would do, before it runs.
package forecast

import (
	"maps"
	"math/big"

	"bclaw/compiler/plan"
	"bclaw/compiler/worst"
	"bclaw/lang"
)

// Forecast is what bclaw plan prints.
type Forecast struct {
	Loop     string `json:"loop"`
	Protocol string `json:"protocol"`
	Goal     string `json:"goal"`
	// Digest is empty without a goal, which is a part of what is digested.
	Digest plan.Digest `json:"digest,omitzero"`
	Policy string      `json:"policy"`
	Steps  []Step      `json:"steps"`
	Endings
	Agents   map[string]Agent        `json:"agents"`
	Commands map[string]plan.Command `json:"commands"`
	Setup    [][]string              `json:"setup,omitempty"`

	Proved    []Claim `json:"proved"`
	NotProved []Claim `json:"not_proved"`

	MaxTurns       *big.Int    `json:"max_turns"`
	Unbudgeted     *big.Int    `json:"max_turns_without_budget"`
	TurnsPerResume *big.Int    `json:"max_turns_per_resume"`
	MaxSeconds     *big.Int    `json:"max_seconds"`
	Budget         plan.Budget `json:"budget"`
}

// Agent leaves out the environment, which is no reader's business.
type Agent struct {
	Harness  plan.Harness `json:"harness"`
	Model    string       `json:"model,omitzero"`
	Argv     []string     `json:"argv,omitempty"`
	Writable []string     `json:"writable,omitempty"`
	Sandbox  bool         `json:"sandbox"`
}

// Endings are the conditions of a protocol.
type Endings struct {
	StopWhen     string `json:"stop_when,omitzero"`
	CompleteWhen string `json:"complete_when,omitzero"`
}

// Step sets only the fields of its kind. Its worst case is that of one run of it.
type Step struct {
	Name string    `json:"name"`
	Kind lang.Kind `json:"kind"`
	When string    `json:"when,omitzero"`

	Role           string           `json:"role,omitzero"`
	Slots          []Slot           `json:"slots,omitempty"`
	AdvanceWhen    plan.AdvanceWhen `json:"advance_when,omitzero"`
	Attempts       int              `json:"attempts,omitzero"`
	Timeout        plan.Duration    `json:"timeout,omitzero"`
	Effects        plan.Effects     `json:"effects,omitzero"`
	Commands       []string         `json:"commands,omitempty"`
	Ask            string           `json:"ask,omitzero"`
	Emit           plan.Emit        `json:"emit,omitzero"`
	Writes         bool             `json:"writes,omitzero"`
	EditsProtected bool             `json:"edits_protected,omitzero"`
	Produces       string           `json:"produces,omitzero"`
	Gate           string           `json:"gate,omitzero"`

	MaxIterations int              `json:"max_iterations,omitzero"`
	ExitWhen      string           `json:"exit_when,omitzero"`
	OnExhausted   plan.OnExhausted `json:"on_exhausted,omitzero"`
	Items         []string         `json:"items,omitempty"`
	Protocol      string           `json:"protocol,omitzero"`
	Endings

	MaxTurns   *big.Int `json:"max_turns"`
	MaxSeconds *big.Int `json:"max_seconds"`
	Steps      []Step   `json:"steps,omitempty"`
}

// Slot has a scope only in a phase that writes.
type Slot struct {
	ID    string   `json:"id"`
	Agent string   `json:"agent"`
	Scope []string `json:"scope,omitempty"`
}

// Of describes a loop that has passed the checker with those warnings.
func Of(p *plan.Plan, warnings lang.Diagnostics) Forecast {
	bounds := worst.Of(p)
	f := Forecast{
		Loop: p.Loop, Protocol: p.Protocol.Name, Goal: p.Goal, Policy: p.Policy.Name,
		Steps: stepsOf(p, p.Protocol.Steps, bounds), Endings: endingsOf(&p.Protocol),
		Agents: map[string]Agent{}, Commands: maps.Clone(p.Commands), Setup: p.Workspace.Setup,
		MaxTurns: bounds.MaxTurns(p.Budget), Unbudgeted: bounds.Turns, TurnsPerResume: bounds.PerResume, MaxSeconds: bounds.Seconds(), Budget: p.Budget,
	}
	if p.Goal != "" {
		f.Digest = p.Digest
	}
	for name, a := range p.Agents {
		f.Agents[name] = Agent{a.Harness, a.Model, a.Argv, a.Writable, a.Sandbox}
	}
	for name, command := range f.Commands {
		command.Env = nil
		f.Commands[name] = command
	}
	f.Proved, f.NotProved = claims(p, warnings)
	return f
}

func stepsOf(p *plan.Plan, steps []*plan.Step, bounds *worst.Bounds) (described []Step) {
	for _, step := range steps {
		s := Step{
			Name: step.Name, When: step.When.String(), Steps: stepsOf(p, step.Children(), bounds),
			MaxTurns: bounds.Steps[step].Turns, MaxSeconds: bounds.Steps[step].Seconds(),
		}
		switch {
		case step.Cycle != nil:
			s.Kind, s.MaxIterations, s.ExitWhen, s.OnExhausted = lang.Cycle, step.Cycle.MaxIterations, step.Cycle.ExitWhen.String(), step.Cycle.OnExhausted
		case step.Each != nil:
			s.Kind, s.Items = lang.Each, step.Each.Items
		case step.Use != nil:
			s.Kind, s.Protocol, s.Endings = lang.Use, step.Use.Name, endingsOf(step.Use)
		default:
			s.setPhase(p, step.Phase)
		}
		described = append(described, s)
	}
	return described
}

func (s *Step) setPhase(p *plan.Plan, phase *plan.Phase) {
	s.Kind, s.Ask, s.Emit, s.Writes, s.Produces, s.Gate = lang.Phase, phase.Ask, phase.Emit, phase.Writes, phase.Produces, phase.Gate.String()
	for _, name := range phase.Run {
		s.Commands = append(s.Commands, p.Bindings[name]...)
	}
	work := phase.Work
	if work == nil {
		return
	}
	s.Role, s.AdvanceWhen, s.Attempts, s.Timeout, s.Effects, s.EditsProtected = work.Role, work.AdvanceWhen, work.Attempts, work.Timeout, work.Effects, work.EditsProtected
	for _, slot := range p.Roles[work.Role] {
		if !phase.Writes {
			slot.Scope = nil
		}
		s.Slots = append(s.Slots, Slot{slot.ID, slot.Agent, slot.Scope})
	}
}

func endingsOf(p *plan.Protocol) Endings {
	return Endings{p.StopWhen.String(), p.CompleteWhen.String()}
}
