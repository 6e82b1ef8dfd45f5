package compiler

import "bclaw/lang"

// actionsOf lists those of role, run, ask and emit that a phase has.
func actionsOf(st step) []string {
	p := st.Phase
	var actions []string
	for _, action := range [...]struct {
		attr string
		set  bool
	}{{"role", p.Work != nil}, {"run", p.Run != nil}, {"ask", p.Ask != ""}, {"emit", p.Emit != ""}} {
		if action.set || st.has(action.attr) {
			actions = append(actions, action.attr)
		}
	}
	return actions
}

// phaseActions requires that a phase does one thing, and has no attribute that would be ignored.
func (c *checker) phaseActions(s *subject) {
	for _, st := range s.allSteps {
		if st.Phase == nil {
			continue
		}
		switch actions := actionsOf(st); {
		case len(actions) == 0:
			c.fault(lang.MissingField, st.header(), "%s does nothing", st.site).Hintf("give it one of role, run, ask and emit")
		case len(actions) > 1:
			c.fault(lang.InvalidValue, s.blame(st, actions[1], actions[0]), "%s has both %s and %s", st.site, actions[0], actions[1]).
				Hintf("a phase does one thing: split it in two")
		case actions[0] == "role":
			c.roleAttrs(s, st)
		default:
			c.rolelessAttrs(st, actions[0])
		}
	}
}

func (c *checker) roleAttrs(s *subject, st step) {
	p := st.Phase
	if p.Work.EditsProtected && !p.Writes {
		c.fault(lang.InvalidValue, s.blame(st, "edits_protected", "writes"), "%s has edits_protected but does not write", st.site).
			Hintf("set writes = true: without it every change is dropped")
	}
	if p.Work.Addresses != "" && p.Produces == "" {
		c.fault(lang.MissingField, st.at("addresses"), "%s has addresses but produces nothing", st.site).
			Hintf("set produces to the type of the artifacts that must cite %q", p.Work.Addresses)
	}
}

func (c *checker) rolelessAttrs(st step, action string) {
	for _, attr := range st.spec.Attrs {
		if attr.RoleOnly && st.has(attr.Name) {
			c.fault(lang.InvalidValue, st.at(attr.Name), "%s: %s applies to a phase with role, not with %s", st.site, attr.Name, action).Hintf("remove it")
		}
	}
	if st.Phase.Writes && action != "run" {
		c.fault(lang.InvalidValue, st.at("writes"), "%s: writes applies to a phase with role or run, not with %s", st.site, action).Hintf("remove it")
	}
}
