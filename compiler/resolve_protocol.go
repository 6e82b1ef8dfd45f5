package compiler

import (
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// expansion builds one protocol, with its uses inlined and a loop's overrides applied.
type expansion struct {
	*positions
	targets     map[*lang.Block]*lang.Block
	overrideFor map[string]*lang.Block
}

func (r *resolver) newExpansion(loop *lang.Block) *expansion {
	x := &expansion{targets: r.targets, positions: &positions{
		protocols:  map[*plan.Protocol]*lang.Block{},
		steps:      map[*plan.Step]*lang.Block{},
		conditions: map[*plan.Condition]*lang.Condition{},
		loop:       loop,
	}}
	if loop != nil {
		x.overrideFor, x.overrides = map[string]*lang.Block{}, map[*plan.Step]*lang.Block{}
		x.anchor, x.faulty = loop.Get("protocol").Range, loop.Faulty
		for override := range loop.All(lang.Override) {
			if len(x.overrideFor) == 0 {
				x.anchor = override.Range
			}
			x.overrideFor[override.Name()] = override
		}
	}
	return x
}

// overlay returns base with those attributes of over that it takes.
func overlay(base, over *lang.Block) *lang.Block {
	merged := *base
	merged.Attrs = slices.DeleteFunc(slices.Clone(base.Attrs), func(a lang.Attr) bool { return over.Written(a.Name) != nil })
	for _, attr := range over.Attrs {
		if base.Spec.Attr(attr.Name) != nil {
			merged.Attrs = append(merged.Attrs, attr)
		}
	}
	return &merged
}

// protocol expands b, and puts prefix before the names of its steps.
func (x *expansion) protocol(b *lang.Block, prefix string) *plan.Protocol {
	p := &plan.Protocol{
		Name:         b.Name(),
		Description:  b.Get("description").String(),
		Unverified:   wording(b.Get("unverified")),
		CompleteWhen: x.condition(b.Get("complete_when"), prefix),
		StopWhen:     x.condition(b.Get("stop_when"), prefix),
		Steps:        x.stepsOf(b, prefix),
	}
	x.protocols[p] = b
	x.faulty = x.faulty || b.Faulty
	return p
}

func (x *expansion) stepsOf(parent *lang.Block, prefix string) []*plan.Step {
	x.partial = x.partial || parent.Partial
	steps := make([]*plan.Step, len(parent.Blocks))
	for i, b := range parent.Blocks {
		steps[i] = x.step(b, prefix)
	}
	return steps
}

func (x *expansion) step(b *lang.Block, prefix string) *plan.Step {
	s := &plan.Step{Name: prefix + b.Name()}
	var override *lang.Block
	if kind := b.Spec.Kind; kind == lang.Phase || kind == lang.Cycle {
		override = x.overrideFor[s.Name]
	}
	if override != nil {
		x.overrides[s] = override
		if b = overlay(b, override); b.Range.Source.IsBuiltin() {
			b.Range = override.Range
		}
	}
	x.steps[s] = b
	condition := func(attr string) *plan.Condition {
		// An override is written outside every use, so it names steps in full.
		if override.Written(attr) != nil {
			return x.condition(b.Get(attr), "")
		}
		return x.condition(b.Get(attr), prefix)
	}

	s.When = condition("when")
	switch b.Spec.Kind {
	case lang.Phase:
		s.Phase = phaseOf(b)
		s.Phase.Gate = condition("gate")
	case lang.Cycle:
		s.Cycle = &plan.Cycle{
			MaxIterations: b.Get("max_iterations").Int(),
			ExitWhen:      condition("exit_when"),
			OnExhausted:   plan.OnExhausted(b.Get("on_exhausted").String()),
			StallAfter:    b.Get("stall_after").Int(),
			Steps:         x.stepsOf(b, prefix),
		}
	case lang.Each:
		s.Each = &plan.Each{Items: b.Get("items").Strings(), Steps: x.stepsOf(b, prefix)}
	default:
		s.Use = x.use(b, s.Name+".")
	}
	return s
}

func (x *expansion) use(b *lang.Block, prefix string) *plan.Protocol {
	target := x.targets[b]
	if target == nil {
		return x.missing()
	}
	if x.anchor.Source == nil && target.Range.Source.IsBuiltin() {
		x.anchor = b.Get("protocol").Range
	}
	return x.protocol(target, prefix)
}

// missing stands in for a protocol that did not resolve, in a form of which the rules have nothing to say.
func (x *expansion) missing() *plan.Protocol {
	p := &plan.Protocol{Name: "unresolved"}
	x.protocols[p] = &lang.Block{Spec: lang.Protocol.Spec(), Partial: true}
	x.partial = true
	return p
}

// wording is never empty for text that waits for a variable: that it is there is all that matters to a run.
func wording(v *lang.Value) string {
	if v.IsUnknown() {
		return "…"
	}
	return v.String()
}

func phaseOf(b *lang.Block) *plan.Phase {
	p := &plan.Phase{
		Run:      b.Get("run").Strings(),
		Ask:      wording(b.Get("ask")),
		Emit:     plan.Emit(b.Get("emit").String()),
		Writes:   b.Get("writes").Bool(),
		Produces: b.Get("produces").String(),
	}
	if b.Written("role") == nil {
		return p
	}
	p.Work = &plan.Work{
		Role:           b.Get("role").String(),
		Prompt:         b.Get("prompt").String(),
		EditsProtected: b.Get("edits_protected").Bool(),
		Context:        b.Get("context").Strings(),
		Addresses:      b.Get("addresses").String(),
		AdvanceWhen:    plan.AdvanceWhen(b.Get("advance_when").String()),
		Attempts:       b.Get("attempts").Int(),
		Timeout:        plan.Duration(b.Get("timeout").Duration()),
		Effects:        plan.Effects(b.Get("effects").String()),
	}
	if p.Work.Effects == plan.EffectsExternal && b.Written("attempts") == nil {
		p.Work.Attempts = 1
	}
	return p
}

func (x *expansion) condition(v *lang.Value, prefix string) *plan.Condition {
	if v == nil || v.Condition == nil {
		return nil
	}
	return x.logic(v.Condition, prefix)
}

func (x *expansion) logic(written *lang.Condition, prefix string) *plan.Condition {
	c := &plan.Condition{}
	x.conditions[c] = written
	var operands []*plan.Condition
	for _, operand := range written.Operands {
		operands = append(operands, x.logic(operand, prefix))
	}
	switch written.Operator {
	case lang.And:
		c.All = operands
	case lang.Or:
		c.Any = operands
	case lang.Not:
		c.Not = operands[0]
	case lang.Call:
		c.Test = testOf(written, prefix)
	}
	return c
}

func testOf(call *lang.Condition, prefix string) *plan.Test {
	t := &plan.Test{Is: plan.Predicate(call.Predicate.Name)}
	for i, arg := range call.Args {
		switch param := call.Predicate.Params[i].Name; param {
		case lang.ParamCount:
			t.N = arg.Int()
		case lang.ParamWindow:
			t.WholeLoop = true
		default:
			*nameIn(t, param) = arg.String()
		}
	}
	if t.Step != "" {
		t.Step = prefix + t.Step
	}
	return t
}
