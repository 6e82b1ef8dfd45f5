package compiler

import "bclaw/lang"

// unboundRoles matches a loop's slots to its protocol's roles and to agents.
func (c *checker) unboundRoles(s *subject) {
	misspelt := map[string]bool{}
	roleOf := map[string]string{}
	for _, role := range sortedKeys(s.plan.Roles) {
		slots := s.plan.Roles[role]
		for i, slot := range slots {
			at := s.slotSite(role, i)
			if s.roles.lacks(role) {
				fault := c.fault(lang.UnknownReference, at.header(), "%s has no role %q", s.protocolSite(s.protocol), role)
				misspelt[c.suggest(fault, role, &s.roles)] = true
			}
			if _, ok := s.plan.Agents[slot.Agent]; !ok {
				c.undeclared(lang.Agent, slot.Agent, at.at("agent"))
			}
			if id := slotID(role, i, len(slots)); slot.ID != id {
				c.fault(lang.InvalidValue, at.header(), "%s must have the id %q, not %q", at, id, slot.ID)
			} else if other, taken := roleOf[id]; taken {
				c.fault(lang.DuplicateName, at.header(), "%s and a slot of the role %q both have the id %q", at, other, id).Hintf("rename one of the roles")
			}
			roleOf[slot.ID] = role
		}
	}
	if s.loop != nil && s.loop.Partial {
		return
	}
	for role := range s.roles.all() {
		if len(s.plan.Roles[role]) == 0 && !misspelt[role] && isName(role) {
			c.fault(lang.UnboundRole, s.loopSite().header(), "%s has no slot for the role %q", s.loopSite(), role).
				Hintf(`add slot %q { agent = "NAME" }`, role)
		}
	}
}
