package compiler

import (
	"iter"
	"slices"

	"bclaw/lang"
)

// judgedCommands yields each command that a phase runs for its result, not for the changes that it makes.
func (s *subject) judgedCommands() iter.Seq2[string, place] {
	return func(yield func(string, place) bool) {
		for _, st := range s.allSteps {
			if st.Phase == nil || st.Phase.Writes || st.at("writes").unknown {
				continue
			}
			for i, name := range st.Phase.Run {
				if !yield(name, st.item("run", i)) {
					return
				}
			}
		}
	}
}

// unreadResults warns of a command whose failure would change nothing.
func (c *checker) unreadResults(s *subject) {
	if slices.ContainsFunc(s.allConditions, func(whole condition) bool { return whole.owner.at(string(whole.attr)).unknown }) {
		return
	}
	settled := map[string]bool{}
	for _, t := range s.allTests {
		settled[t.Command] = true
	}
	for name, at := range s.judgedCommands() {
		if !settled[name] {
			settled[name] = true
			c.fault(lang.UnreadResult, at, "no condition reads the result of the command %q", name).
				Hintf("name it in a gate or an exit_when, as command_green(%q)", name)
		}
	}
}
