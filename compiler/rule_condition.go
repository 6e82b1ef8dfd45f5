package compiler

import (
	"bclaw/compiler/flow"
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// conditionForms keeps negation out of every condition that can open a gate, and checks each test's arguments.
func (c *checker) conditionForms(s *subject) {
	for _, whole := range s.allConditions {
		if whole.attr == flow.When {
			continue
		}
		for part := range whole.Parts() {
			if part.Not != nil {
				var at place
				if written := s.conditions[part]; written != nil {
					at.Range = written.Range
				}
				c.fault(lang.InvalidValue, at, "%s: ! is allowed in when, but not in %s", whole.owner, whole.attr).
					Hintf("a lack of evidence must never open a gate: name the evidence that is needed")
				break
			}
		}
	}
	for _, t := range s.allTests {
		c.arguments(t)
	}
}

func (c *checker) arguments(t test) {
	spec := lang.FindPredicate(string(t.Is))
	if spec == nil {
		c.fault(lang.UnknownReference, t.at(), "%s: no test is named %q", t.owner, t.Is)
		return
	}
	// taken gets each field that the predicate has a parameter for.
	taken := plan.Test{Is: t.Is}
	for i, param := range spec.Params {
		at, isGiven := t.owner.place(t.arg(i)), param.Required || t.arg(i) != nil
		switch param.Name {
		case lang.ParamCount:
			if taken.N = t.N; isGiven || t.N != 0 {
				c.bound(t.owner, param, at, int64(t.N))
			}
		case lang.ParamWindow:
			if taken.WholeLoop = t.WholeLoop; isGiven {
				c.constrain(t.owner, param, at, t.arg(i).String())
			}
		default:
			name := *nameIn(t.Test, param.Name)
			if *nameIn(&taken, param.Name) = name; isGiven || name != "" {
				c.constrain(t.owner, param, at, name)
			}
		}
	}
	if taken != *t.Test {
		c.fault(lang.InvalidValue, t.at(), "%s: %s has an argument that it does not take", t.owner, t.Is).Hintf("it is %s", spec.Signature())
	}
}
