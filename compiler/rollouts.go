package compiler

import (
	"bclaw/compiler/plan"
	"bclaw/lang"
)

// Rollouts returns those of a file, in order of epoch. They are nil if any diagnostic is an error.
func Rollouts(path string, vars map[string]string) ([]plan.Rollout, lang.Diagnostics) {
	a := analyseWith(path, vars)
	a.requireValues()
	if !a.faults.HasErrors() && len(a.rollouts) == 0 {
		a.faults.Add(lang.MissingField, a.file, "the file has no rollout").Hintf("add a rollout block with epoch = 1 and a writer for each device; 'bclaw rollout key' prints a device's key")
	}
	if a.faults.HasErrors() {
		return nil, a.faults.Sorted()
	}
	return a.rollouts, a.faults.Sorted()
}
