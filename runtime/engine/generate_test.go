package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"bclaw/compiler/plan"
)

// generator makes small protocols over the whole language. Most of a condition's
// tests are about phases that it can see, or few protocols would be free of faults.
type generator struct {
	*rand.Rand
	names, phasesLeft int
	steps             []*plan.Step
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// generate returns a loop whose only faults can be those of its runs.
func generate(seed uint64, policy plan.Policy) *plan.Plan {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.phasesLeft = 2 + g.IntN(5)
	p := &plan.Plan{
		Loop: "l", Goal: "g", Protocol: *g.protocol(0), Policy: policy, Workspace: plan.Workspace{From: "HEAD"},
		Roles: map[string][]plan.Slot{}, Bindings: map[string][]string{}, Commands: map[string]plan.Command{},
		Agents: map[string]plan.Agent{"a": {Harness: plan.HarnessClaude}},
	}
	for _, step := range g.steps {
		if step.Phase == nil {
			continue
		}
		for _, name := range step.Phase.Run {
			p.Bindings[name], p.Commands[name] = []string{name}, plan.Command{Program: plan.Program{Argv: []string{name}}, Timeout: plan.Duration(time.Minute), MinTests: 1}
		}
		if work := step.Phase.Work; work != nil && p.Roles[work.Role] == nil {
			if p.Roles[work.Role] = []plan.Slot{{ID: work.Role, Agent: "a"}}; g.chance(30) {
				p.Roles[work.Role] = []plan.Slot{{ID: work.Role + ".1", Agent: "a"}, {ID: work.Role + ".2", Agent: "a"}}
			}
		}
	}
	if g.chance(8) {
		p.Protocol.Unverified = "a draft"
	}
	if refused := oneOf(g, plan.ChannelSystemHook, plan.ChannelVerifyCommand, plan.ChannelCompleteTurn); g.chance(6) {
		p.Policy.Grants = slices.DeleteFunc(slices.Clone(policy.Grants), func(grant plan.Grant) bool {
			return grant.Right == plan.RightArtifact && grant.Channel == refused
		})
	}
	p.Freeze()
	return p
}

func (g *generator) protocol(depth int) *plan.Protocol {
	from := len(g.steps)
	p := &plan.Protocol{Name: "p", Steps: g.sequence(depth)}
	if g.chance(12) {
		p.StopWhen = g.condition(g.steps[from:], false)
	}
	if g.chance(35) {
		p.CompleteWhen = g.condition(g.steps[from:], false)
	}
	return p
}

func (g *generator) sequence(depth int) (steps []*plan.Step) {
	for len(steps) == 0 || g.phasesLeft > 0 && (depth == 0 || g.chance(65)) {
		steps = append(steps, g.step(depth))
	}
	return steps
}

func (g *generator) step(depth int) *plan.Step {
	g.names++
	s, from := &plan.Step{Name: fmt.Sprint("s", g.names)}, len(g.steps)
	if from > 0 && g.chance(18) {
		s.When = g.condition(g.steps, true)
	}
	g.steps = append(g.steps, s)
	switch kind := g.IntN(100); {
	case depth >= 3 || g.phasesLeft < 2 || kind < 60:
		g.phasesLeft--
		if s.Phase = g.phase(); g.chance(30) {
			s.Phase.Gate = g.condition(oneOf(g, g.steps, g.steps[from:], g.steps[from:]), false)
		}
	case kind < 86:
		s.Cycle = &plan.Cycle{
			MaxIterations: oneOf(g, 1, 2, 2, 3, 3), StallAfter: oneOf(g, 0, 1, 2, 2),
			OnExhausted: oneOf(g, plan.ExhaustedBlock, plan.ExhaustedBlock, plan.ExhaustedContinue),
		}
		s.Cycle.Steps = g.sequence(depth + 1)
		s.Cycle.ExitWhen = g.condition(g.steps[from:], false)
	case kind < 94:
		s.Each = &plan.Each{Items: []string{"x", "y", "z"}[:oneOf(g, 0, 1, 2, 2, 2, 3)]}
		s.Each.Steps = g.sequence(depth + 1)
	default:
		s.Use = g.protocol(depth + 1)
	}
	return s
}

func (g *generator) phase() *plan.Phase {
	work := func(role string) *plan.Work {
		return &plan.Work{
			Role: role, AdvanceWhen: oneOf(g, plan.AdvanceAll, plan.AdvanceAll, plan.AdvanceAny), Attempts: oneOf(g, 1, 1, 2),
			Timeout: plan.Duration(time.Minute), Effects: plan.EffectsNone,
		}
	}
	switch kind := g.IntN(100); {
	case kind < 27:
		return &plan.Phase{Work: work(oneOf(g, "coder", "coder", "critic")), Writes: true, Produces: oneOf(g, "", "", "", "", "note", plan.TypeVerdict)}
	case kind < 53:
		return &plan.Phase{Run: oneOf(g, []string{"unit"}, []string{"unit"}, []string{"lint"}, []string{"unit", "lint"}), Produces: oneOf(g, "", "", "", "note")}
	case kind < 58:
		return &plan.Phase{Run: []string{oneOf(g, "format", "lint")}, Writes: true}
	case kind < 73:
		return &plan.Phase{Work: work(oneOf(g, "critic", "critic", "coder")), Produces: plan.TypeVerdict}
	case kind < 84:
		return &plan.Phase{Work: work("critic"), Produces: oneOf(g, "note", "note", "")}
	case kind < 93:
		return &plan.Phase{Ask: "well?", Produces: oneOf(g, "", "", "", "note")}
	}
	return &plan.Phase{Emit: oneOf(g, plan.EmitGoal, plan.EmitDiff, plan.EmitLatest), Produces: oneOf(g, "", "note", plan.TypeVerdict)}
}

func (g *generator) condition(near []*plan.Step, negations bool) *plan.Condition {
	switch kind := g.IntN(100); {
	case negations && kind < 35:
		return &plan.Condition{Not: g.condition(near, false)}
	case kind >= 82:
		return &plan.Condition{All: []*plan.Condition{g.condition(near, negations), g.condition(near, negations)}}
	case kind >= 70:
		return &plan.Condition{Any: []*plan.Condition{g.condition(near, negations), g.condition(near, negations)}}
	case g.chance(10):
		near = g.steps
	}
	return &plan.Condition{Test: new(g.test(near[max(g.IntN(len(near)), g.IntN(len(near)))]))}
}

func (g *generator) test(about *plan.Step) plan.Test {
	p := about.Phase
	switch {
	case about.Iterates():
		return plan.Test{Is: plan.MinIterations, Step: about.Name, N: oneOf(g, 1, 2, 2, 3)}
	case p == nil:
		return plan.Test{Is: plan.TreeChanged}
	case g.chance(6):
		return plan.Test{Is: plan.PhaseReached, Step: about.Name}
	case p.Run != nil && !p.Writes && g.chance(90):
		return plan.Test{Is: oneOf(g, plan.CommandGreen, plan.CommandGreen, plan.CommandGreen, plan.CommandRed), Command: oneOf(g, p.Run...)}
	case p.Work != nil && p.Produces == plan.TypeVerdict && g.chance(85):
		return plan.Test{Is: plan.ReviewerGreen, Role: p.Work.Role, N: oneOf(g, 0, 0, 1, 1, 2)}
	case p.Ask != "" && g.chance(90):
		return plan.Test{Is: plan.Approved, Step: about.Name}
	case p.Writes && g.chance(70):
		return plan.Test{Is: plan.TreeChanged}
	case p.Work != nil && (p.Produces == "" || g.chance(20)):
		return plan.Test{Is: plan.CriticSignal, Step: oneOf(g, "", about.Name)}
	case p.Work != nil && g.chance(30):
		return plan.Test{Is: plan.NoNewArtifacts, Type: p.Produces}
	case g.chance(40):
		return plan.Test{Is: plan.MinArtifacts, Type: p.Yields(), N: oneOf(g, 1, 2, 2, 3), WholeLoop: g.chance(30)}
	}
	return plan.Test{Is: plan.ArtifactProduced, Type: p.Yields(), Step: oneOf(g, "", about.Name)}
}
