package compiler

import "bclaw/lang"

// unguardedCommands warns of a command that an agent could turn green by editing
// its tests. One that loops run only for its changes, such as a formatter, gives no evidence to guard.
func (r *resolver) unguardedCommands() {
	for b := range r.program.Top.All(lang.Command) {
		mayJudge := r.judged[b.Name()] || !r.used[b] && !r.usesInDoubt && b.Range.Source == r.program.Root
		if mayJudge && !b.Faulty && b.Get("report") == nil && len(b.Get("protect").List()) == 0 {
			r.faults.Add(lang.UnguardedCommand, b.Range, "%s has neither report nor protect", b.Title()).
				Hintf("an agent could pass it by deleting tests: list them in protect, or set report")
		}
	}
}
