package compiler

import (
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// maxConditionDepth is what source can reach: each level of brackets can hold an || of an &&.
const maxConditionDepth = 2 * (lang.MaxNesting + 1)

// wellFormed checks what the resolver ensures by construction and JSON does
// not. Nothing may walk a compiled protocol before it has passed.
func (c *checker) wellFormed(p *plan.Protocol) bool {
	at := siteOf(lang.Protocol, p.Name, nil)
	var s size
	if !stepsWellFormed(p.Steps, 1, &s) {
		c.fault(lang.InvalidValue, at.header(), "%s: each step must have exactly one of phase, cycle, each and use", at)
		return false
	}
	for _, condition := range p.Conditions() {
		if !conditionWellFormed(condition, 1) {
			c.fault(lang.InvalidValue, at.header(), "%s: each condition must have exactly one of all, any, not and test, and none can be empty or nest without bound", at)
			return false
		}
	}
	return c.withinLimits(at, s)
}

func stepsWellFormed(steps []*plan.Step, depth int, total *size) bool {
	for _, s := range steps {
		total.steps++
		total.depth = max(total.depth, depth)
		if s == nil || !exactlyOne(s.Phase != nil, s.Cycle != nil, s.Each != nil, s.Use != nil) || !stepsWellFormed(s.Children(), depth+1, total) {
			return false
		}
	}
	return true
}

func conditionWellFormed(c *plan.Condition, depth int) bool {
	if c == nil || depth > maxConditionDepth || !exactlyOne(c.All != nil, c.Any != nil, c.Not != nil, c.Test != nil) {
		return false
	}
	operands := slices.Concat(c.All, c.Any)
	if c.Not != nil {
		operands = append(operands, c.Not)
	}
	return c.Test != nil || len(operands) > 0 && !slices.ContainsFunc(operands, func(c *plan.Condition) bool { return !conditionWellFormed(c, depth+1) })
}

func exactlyOne(flags ...bool) bool {
	first := slices.Index(flags, true)
	return first >= 0 && !slices.Contains(flags[first+1:], true)
}
