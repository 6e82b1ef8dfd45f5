package compiler

import "bclaw/lang"

// duplicateSteps runs on the expanded protocol, where a step named "a.b" can meet the step "b" of a use "a".
func (c *checker) duplicateSteps(s *subject) {
	// Two uses with one name repeat every name inside them too.
	inRepeat := 0
	for _, st := range s.allSteps {
		if inRepeat > 0 {
			inRepeat--
		} else if first := s.stepNamed[st.Name]; first.Step != st.Step {
			c.fault(lang.DuplicateName, st.header(), "two steps are named %q", st.Name).
				Hintf("the steps of a protocol share one name space, at any depth").Note(first.header().Range, "the first is here")
			if st.Use != nil {
				for range st.Use.Walk() {
					inRepeat++
				}
			}
		}
	}
}
