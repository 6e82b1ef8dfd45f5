package compiler

import "bclaw/lang"

// unboundCommands matches the names that a protocol runs to commands. A name
// bound to none would be green without anything having run.
func (c *checker) unboundCommands(s *subject) {
	at := s.loopSite()
	entries := at.entries("commands")
	misspelt := map[string]bool{}
	for name, bound := range s.plan.Bindings {
		entry := entries[name]
		if s.commands.lacks(name) {
			fault := c.fault(lang.UnknownReference, at.key(entry), "%s runs no command %q", s.protocolSite(s.protocol), name)
			misspelt[c.suggest(fault, name, &s.commands)] = true
		}
		if len(bound) == 0 {
			c.fault(lang.UnboundCommand, at.place(entry), "%s binds %q to no command", at, name).Hintf("list at least one")
		}
		seen := map[string]bool{}
		for i, command := range bound {
			item := at.place(itemOf(entry, i))
			if _, ok := s.plan.Commands[command]; !ok {
				c.undeclared(lang.Command, command, item)
			} else if seen[command] {
				c.fault(lang.DuplicateName, item, "%s binds %q to the command %q twice", at, name, command)
			}
			seen[command] = true
		}
	}
	if at.at("commands").unknown || c.top != nil && c.top.Partial {
		return
	}
	for name := range s.commands.all() {
		if _, ok := s.plan.Bindings[name]; ok || misspelt[name] || !isName(name) {
			continue
		}
		fault := c.fault(lang.UnboundCommand, at.header(), "%s has no command for %q", at, name).
			Hintf("add command %q { argv = […] }, or bind others with commands = { %[1]q = […] }", name)
		if meant := c.declaredSpelling(lang.Command, name); meant != "" {
			fault.Hintf("rename the command %q, or add commands = { %q = [%[1]q] }", meant, name)
		}
	}
}
