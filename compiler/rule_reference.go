package compiler

import (
	"maps"
	"slices"
	"strings"

	"bclaw/lang"
)

// protocolReferences requires that whatever a condition or an addresses names is in the protocol.
func (c *checker) protocolReferences(s *subject) {
	for _, t := range s.allTests {
		spec := lang.FindPredicate(string(t.Is))
		if spec == nil {
			continue
		}
		for i, param := range spec.Params {
			name := nameIn(t.Test, param.Name)
			if name == nil || !isName(*name) {
				continue
			}
			at := t.owner.place(t.arg(i))
			switch wanted := lang.ParamRefers(param.Name); wanted {
			case lang.ToRun:
				c.member(&s.commands, *name, at, t.essential, "no phase runs the command %q")
			case lang.ToRole:
				c.member(&s.roles, *name, at, t.essential, "no phase has the role %q")
			case lang.ToType:
				c.member(&s.types, *name, at, t.essential, "no phase produces %q")
			default:
				c.stepReference(s, t, wanted, at)
			}
		}
	}
	for st, work := range s.rolePhases() {
		if isName(work.Addresses) {
			c.member(&s.types, work.Addresses, st.at("addresses"), false, "no phase produces %q")
		}
	}
}

// isName is false for a string that is left out, or that another rule reports.
func isName(s string) bool {
	fault, _ := misformed(lang.Name, s)
	return fault == ""
}

// member requires a name that some phase uses. Unless it is misspelt, a condition that cannot do without it is unsatisfiable.
func (c *checker) member(set *nameSet, name string, at place, essential bool, format string) {
	if !set.lacks(name) {
		return
	}
	code := lang.UnknownReference
	if essential && c.faults.Spelling(name, set.all()) == "" {
		code, format = lang.UnsatisfiableCondition, "this condition can never hold: "+format
	}
	c.suggest(c.fault(code, at, format, name).Hintf("add a phase that does"), name, set)
}

// suggest hints at the member of set that was meant, or lists a small set. It returns the one that was meant.
func (c *checker) suggest(fault *lang.Diagnostic, name string, set *nameSet) string {
	const listable = 8
	if n := len(set.members); n > 0 && n <= listable {
		fault.Hintf("the protocol has %s", strings.Replace(lang.OneOf(sortedKeys(set.members)), `" or "`, `" and "`, 1))
	}
	meant := c.faults.Spelling(name, set.all())
	fault.Suggest(meant)
	return meant
}

// findStep reports a name that no step has.
func (c *checker) findStep(s *subject, name string, at place) (step, bool) {
	st, found := s.stepNamed[name]
	if !found && !s.partial {
		meant := c.faults.Spelling(name, maps.Keys(s.stepNamed))
		if meant == "" {
			if i := slices.IndexFunc(s.allSteps, func(st step) bool { return strings.HasSuffix(st.Name, "."+name) }); i >= 0 {
				meant = s.allSteps[i].Name
			}
		}
		c.fault(lang.UnknownReference, at, "%s has no step %q", s.protocolSite(s.protocol), name).Suggest(meant)
	}
	return st, found
}

func (c *checker) stepReference(s *subject, t test, wanted lang.Referent, at place) {
	st, found := c.findStep(s, t.Step, at)
	if !found {
		return
	}
	// A phase with no action is reported, and may have been meant as any kind.
	anyKind := st.Phase != nil && len(actionsOf(st)) == 0 && wanted != lang.ToCycle
	if !anyKind && !st.fits(wanted) {
		c.fault(lang.UnknownReference, at, "%s must name a %s, and %s is not one", t.Is, wanted, st.site).Note(st.header().Range, "it is declared here")
	}
}

// overrideTargets requires that each override reaches a step that takes all of its attributes.
func (c *checker) overrideTargets(s *subject) {
	for override := range s.loop.All(lang.Override) {
		at := place{Range: override.Label.Range}
		st, found := c.findStep(s, override.Name(), at)
		if !found {
			continue
		}
		if !st.fits(lang.ToOverridable) {
			c.fault(lang.UnknownReference, at, "an override must name a phase or a cycle, and %s is neither", st.site)
			continue
		}
		for _, attr := range override.Attrs {
			// The stand-in for a misspelt attribute has the range of its name.
			if st.spec.Attr(attr.Name) == nil && attr.Value.Range != attr.Range {
				c.fault(lang.UnknownField, place{Range: attr.Range}, "%s has no attribute %q", st.site, attr.Name).
					Hintf("a phase and the cycle around it each need an override of their own")
			}
		}
	}
}

func (c *checker) memoryReferences(s *subject) {
	for st, work := range s.rolePhases() {
		for i, category := range work.Context {
			if _, ok := s.plan.Memory[category]; !ok {
				c.fault(lang.UnknownReference, st.item("context", i), "%s: the plan has no memory category %q", st.site, category)
			}
		}
	}
}

// undeclared reports a reference to a top-level block, unless that may be in a file that could not be read.
func (c *checker) undeclared(kind lang.Kind, name string, at place) {
	if c.top == nil || !c.top.Partial {
		fault := c.fault(lang.UnknownReference, at, "no %s is named %q", kind, name).Hintf("declare it, or import the file that does")
		if lib := builtins()[kind]; lib != nil {
			fault.Hintf("declare it, or name a built-in one: %s", lang.OneOf(sortedKeys(lib)))
		}
		fault.Suggest(c.declaredSpelling(kind, name))
	}
}

func (c *checker) declaredSpelling(kind lang.Kind, name string) string {
	return c.faults.Spelling(name, func(yield func(string) bool) {
		for b := range c.top.All(kind) {
			if !yield(b.Name()) {
				return
			}
		}
		maps.Keys(builtins()[kind])(yield)
	})
}

// fits reports whether a name of that kind may refer to the step.
func (st step) fits(of lang.Referent) bool {
	switch of {
	case lang.ToPhase:
		return st.Phase != nil
	case lang.ToAskPhase:
		return st.Phase != nil && slices.Contains(actionsOf(st), "ask")
	case lang.ToRolePhase:
		return st.Phase != nil && slices.Contains(actionsOf(st), "role")
	case lang.ToCycle:
		return st.Iterates()
	case lang.ToOverridable:
		return st.Phase != nil || st.Cycle != nil
	default:
		return false
	}
}
