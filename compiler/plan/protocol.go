package plan

import (
	"iter"
	"slices"
)

// Protocol is a structured program: phases and bounded repetition, with no goto.
type Protocol struct {
	Name         string     `json:"name"`
	Description  string     `json:"description,omitzero"`
	Steps        []*Step    `json:"steps"`
	CompleteWhen *Condition `json:"complete_when,omitzero"`
	StopWhen     *Condition `json:"stop_when,omitzero"`
	// Unverified is the reason why changes may be delivered without evidence.
	// It counts only on the outermost protocol.
	Unverified string `json:"unverified,omitzero"`
}

// Step has exactly one of Phase, Cycle, Each and Use. Names are unique in the
// whole protocol: inside a Use, they and every reference to them carry its prefix.
type Step struct {
	Name  string     `json:"name"`
	When  *Condition `json:"when,omitzero"`
	Phase *Phase     `json:"phase,omitzero"`
	Cycle *Cycle     `json:"cycle,omitzero"`
	Each  *Each      `json:"each,omitzero"`
	Use   *Protocol  `json:"use,omitzero"`
}

// Cycle repeats its steps until ExitWhen holds or it is exhausted.
type Cycle struct {
	MaxIterations int         `json:"max_iterations"`
	ExitWhen      *Condition  `json:"exit_when"`
	OnExhausted   OnExhausted `json:"on_exhausted"`
	// StallAfter is 0 when stalls are not looked for.
	StallAfter int     `json:"stall_after"`
	Steps      []*Step `json:"steps"`
}

// Each runs its steps once per item.
type Each struct {
	Items []string `json:"items"`
	Steps []*Step  `json:"steps"`
}

// Phase has exactly one of Work, Run, Ask and Emit.
type Phase struct {
	Work *Work `json:"work,omitzero"`
	// Run holds keys of Plan.Bindings.
	Run  []string `json:"run,omitempty"`
	Ask  string   `json:"ask,omitzero"`
	Emit Emit     `json:"emit,omitzero"`

	Writes   bool       `json:"writes,omitzero"`
	Produces string     `json:"produces,omitzero"`
	Gate     *Condition `json:"gate,omitzero"`
}

// Work is the part of a phase that gives turns to a role's slots.
type Work struct {
	Role           string      `json:"role"`
	Prompt         string      `json:"prompt,omitzero"`
	EditsProtected bool        `json:"edits_protected,omitzero"`
	Context        []string    `json:"context,omitempty"`
	Addresses      string      `json:"addresses,omitzero"`
	AdvanceWhen    AdvanceWhen `json:"advance_when"`
	Attempts       int         `json:"attempts"`
	Timeout        Duration    `json:"timeout"`
	Effects        Effects     `json:"effects"`
}

// Artifact types with a meaning of their own.
const (
	// TypeVerdict is produced by reviewers.
	TypeVerdict = "verdict"
	// TypeReport is what a run phase yields unless it names another type.
	TypeReport = "verify_report"
	// TypeDecision is what an ask phase yields unless it names another type.
	TypeDecision = "decision"
)

// Yields is the type of the artifacts that the phase can add, or "" if it adds none.
func (p *Phase) Yields() string {
	switch {
	case p.Produces != "" || p.Work != nil:
		return p.Produces
	case p.Ask != "":
		return TypeDecision
	case p.Emit != "":
		return string(p.Emit)
	default:
		return TypeReport
	}
}

// Declares reports whether the phase's artifacts become the loop's latest one.
func (p *Phase) Declares() bool { return p.Produces != "" || p.Emit != "" }

// Channel is the way by which the phase's evidence reaches the engine.
func (p *Phase) Channel() Channel {
	switch {
	case p.Work != nil:
		return ChannelCompleteTurn
	case p.Ask != "":
		return ChannelOperatorInput
	case p.Emit != "":
		return ChannelSystemHook
	default:
		return ChannelVerifyCommand
	}
}

// Children returns the steps directly inside s.
func (s *Step) Children() []*Step {
	switch {
	case s.Cycle != nil:
		return s.Cycle.Steps
	case s.Each != nil:
		return s.Each.Steps
	case s.Use != nil:
		return s.Use.Steps
	}
	return nil
}

// Iterates reports whether s is a cycle or an each.
func (s *Step) Iterates() bool { return s.Cycle != nil || s.Each != nil }

// Writes reports whether any of the steps is, or holds, a phase that can change the tree.
func Writes(steps []*Step) bool {
	return slices.ContainsFunc(steps, func(s *Step) bool { return s.Phase != nil && s.Phase.Writes || Writes(s.Children()) })
}

// CanStall reports whether some run of the cycle could end by stall_after.
func (c *Cycle) CanStall() bool {
	return 0 < c.StallAfter && c.StallAfter <= c.MaxIterations && Writes(c.Steps)
}

// Walk yields every step in source order, each before those inside it.
func (p *Protocol) Walk() iter.Seq[*Step] {
	return func(yield func(*Step) bool) { walk(p.Steps, yield) }
}

func walk(steps []*Step, yield func(*Step) bool) bool {
	for _, s := range steps {
		if !yield(s) || !walk(s.Children(), yield) {
			return false
		}
	}
	return true
}

// Conditions returns every condition written in the protocol, at any depth.
func (p *Protocol) Conditions() []*Condition {
	var found []*Condition
	add := func(conditions ...*Condition) {
		for _, c := range conditions {
			if c != nil {
				found = append(found, c)
			}
		}
	}
	add(p.StopWhen, p.CompleteWhen)
	for s := range p.Walk() {
		add(s.When)
		switch {
		case s.Phase != nil:
			add(s.Phase.Gate)
		case s.Cycle != nil:
			add(s.Cycle.ExitWhen)
		case s.Use != nil:
			add(s.Use.StopWhen, s.Use.CompleteWhen)
		}
	}
	return found
}

// Proofs returns the distinct tests in the protocol that can vouch for a tree:
// its command_green, reviewer_green and approved. A run that changed the tree
// completes only if one of them holds at the end.
func (p *Protocol) Proofs() []Test {
	var proofs []Test
	seen := map[Test]bool{}
	for _, c := range p.Conditions() {
		for t := range c.Tests() {
			if t.Vouches() && !seen[t] {
				seen[t] = true
				proofs = append(proofs, t)
			}
		}
	}
	return proofs
}
