package compiler

import (
	"slices"

	"bclaw/compiler/plan"
	"bclaw/compiler/script"
	"bclaw/lang"
)

// Suite is the tests of some files.
type Suite struct {
	Tests []*Test
	// Branches holds those of each protocol declared in the files, tested or not.
	Branches []Branch
}

// Written is a value and its place. A default has the place of its block.
type Written[T any] struct {
	Value T
	Range lang.Range
}

// Test is a test block, resolved.
type Test struct {
	Name    string
	Range   lang.Range
	Target  *Target
	Script  []Line
	Resumes Written[int]
	// Route is nil if any will do.
	Route *Written[[]Written[string]]
	// Ends is a status, or "status/reason".
	Ends Written[string]
}

// Title is how reports name the test, and what --run matches.
func (t *Test) Title() string { return t.Target.Name + ": " + t.Name }

// Line holds the outcomes of one part, in order.
type Line struct {
	Part     script.Part
	Range    lang.Range
	Outcomes []Written[script.Outcome]
}

// Target is a loop or a protocol under test. A protocol's plan has stand-ins for slots, and no commands.
type Target struct {
	Kind     lang.Kind
	Name     string
	Plan     *plan.Plan
	Branches []Branch
}

func (t *Target) String() string { return t.Kind.Spec().Title(t.Name) }

// Tests returns the tests in the files and in what they import. The suite is nil if any diagnostic is an error.
func Tests(paths []string, vars map[string]string) (*Suite, lang.Diagnostics) {
	var evaluator lang.Evaluator
	defer evaluator.Close()
	results, analyses := make([]checked, len(paths)), make([]*analysis, len(paths))
	for i, path := range paths {
		a := analyse(evaluator.Load, path, vars)
		if hasTests(a.top) && needsValues(a.top) {
			a.requireValues()
		}
		results[i], analyses[i] = a.checked(), a
	}
	faults := faultsOf(paths, vars, results)
	if faults.HasErrors() {
		return nil, faults
	}
	suite := &Suite{}
	for _, i := range slices.Sorted(slices.Values(outermost(paths, results))) {
		suite.Tests = append(suite.Tests, analyses[i].tests...)
		for _, s := range analyses[i].protocols {
			suite.Branches = append(suite.Branches, s.branches()...)
		}
	}
	return suite, faults
}

func hasTests(top *lang.Block) bool {
	for range top.All(lang.Test) {
		return true
	}
	return false
}
