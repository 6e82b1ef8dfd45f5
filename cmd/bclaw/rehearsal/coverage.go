package rehearsal

import (
	"cmp"
	"slices"

	"bclaw/compiler"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
)

// choice is a branch as a run knows it.
type choice struct {
	step string
	way  compiler.Way
}

// ways says what it means for a condition to hold, and not to.
var ways = map[evidence.Gate]map[bool]compiler.Way{
	evidence.When:         {true: compiler.Runs, false: compiler.Skipped},
	evidence.PhaseGate:    {true: compiler.GateOpens, false: compiler.GateShuts},
	evidence.ExitWhen:     {true: compiler.Exits},
	evidence.StopWhen:     {true: compiler.Stops},
	evidence.CompleteWhen: {true: compiler.Completes, false: compiler.Incomplete},
}

func (r *Result) cover(event engine.Event) {
	for _, d := range event.Gates {
		r.taken[choice{d.Step, ways[d.Gate][d.Passed]}] = true
	}
	var way compiler.Way
	switch {
	case event.Kind == engine.IterationStarted && event.Iteration > 1:
		way = compiler.Repeats
	case event.Kind == engine.MaxIterationsReached:
		way = compiler.RunsOut
	case event.Kind == engine.CycleStalled:
		way = compiler.Stalls
	case event.Kind == engine.DecisionRecorded && event.Evidence[0].Outcome == evidence.Rejected:
		way = compiler.Rejected
	}
	r.taken[choice{event.About(), way}] = true
}

// Coverage says which branches the tests took.
type Coverage struct {
	Total  int
	Missed []compiler.Branch
}

// Cover counts each branch once, in whichever loop or use of its protocol a test took it. A test that failed takes none.
func Cover(suite *compiler.Suite, results []*Result) Coverage {
	type written struct {
		file, owner string
		offset      int
		way         compiler.Way
	}
	keyOf := func(b compiler.Branch) written { return written{b.Range.Source.Name, b.Owner, b.Range.Start, b.Way} }
	all, taken := slices.Clone(suite.Branches), map[written]bool{}
	for _, r := range results {
		all = append(all, r.Target.Branches...)
		for _, b := range r.Target.Branches {
			if r.Failures == nil && r.taken[choice{b.Step, b.Way}] {
				taken[keyOf(b)] = true
			}
		}
	}
	var coverage Coverage
	seen := map[written]bool{}
	for _, b := range all {
		if key := keyOf(b); !seen[key] {
			seen[key] = true
			if coverage.Total++; !taken[key] {
				coverage.Missed = append(coverage.Missed, b)
			}
		}
	}
	slices.SortStableFunc(coverage.Missed, func(a, b compiler.Branch) int {
		return cmp.Or(cmp.Compare(a.Range.Source.Name, b.Range.Source.Name), cmp.Compare(a.Range.Start, b.Range.Start))
	})
	return coverage
}
