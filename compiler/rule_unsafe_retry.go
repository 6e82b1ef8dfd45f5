package compiler

import (
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// unsafeRetries refuses to launch again a turn whose first launch may already have acted on the world.
func (c *checker) unsafeRetries(s *subject) {
	for st, work := range s.rolePhases() {
		if work.Effects == plan.EffectsExternal && work.Attempts > 1 {
			c.fault(lang.UnsafeRetry, s.blame(st, "attempts", "effects"), "%s has external effects, which %d attempts could repeat", st.site, work.Attempts).
				Hintf(`set attempts = 1, or effects = "idempotent" if a second launch does no harm`)
		}
	}
}
