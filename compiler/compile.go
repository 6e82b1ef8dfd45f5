// Package compiler checks plans and compiles their loops.
//
// The resolver turns lang's tree into the types of package plan, with a side
// table of where each part was written. The rules then read those types alone,
// and use the table only to place a fault. So one set of rules serves a
// protocol by itself, each loop with its overrides, and a compiled plan that
// comes back as JSON with no table at all.
package compiler

import (
	"path/filepath"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// Options holds what the command line adds to a plan.
type Options struct {
	// Loop may be empty if the plan has one loop. Goal replaces the loop's own.
	Loop, Goal string
	Vars       map[string]string
	// Preview does without a goal, for a loop that is only to be read. Its plan's Goal may be empty.
	Preview bool
}

// Compiled is a loop that is ready to run.
type Compiled struct {
	// Plan is frozen.
	Plan *plan.Plan
	// Sources holds the real absolute path of every user file that was read,
	// and of each symbolic link by which one was named.
	Sources  []string
	Warnings lang.Diagnostics
}

// Compile takes HCL, CUE or a compiled JSON plan. Compiled is nil if any diagnostic is an error.
func Compile(path string, opts Options) (*Compiled, lang.Diagnostics) {
	a := analyseWith(path, opts.Vars)
	if !opts.Preview || needsValues(a.top) {
		a.requireValues()
	}
	var p *plan.Plan
	if !a.faults.HasErrors() {
		p = a.choose(opts)
	}
	if a.faults.HasErrors() {
		return nil, a.faults.Sorted()
	}
	p.Freeze()
	warnings := a.faults.Sorted()
	return &Compiled{p, sourcePaths(a.sources), warnings}, warnings
}

// choose picks the loop and gives it its goal, or reports why it cannot.
func (a *analysis) choose(opts Options) *plan.Plan {
	var names []string
	var named, own []*subject
	for _, loop := range a.loops {
		names = append(names, loop.plan.Loop)
		if loop.plan.Loop == opts.Loop || opts.Loop == "" {
			named = append(named, loop)
			if loop.loopSite().header().Source == a.file.Source {
				own = append(own, loop)
			}
		}
	}
	if len(own) == 1 {
		named = own
	}
	switch {
	case len(a.loops) == 0:
		a.faults.Add(lang.MissingField, a.file, "the plan has no loop").
			Hintf("add a loop block that names a protocol and has a slot for each of its roles")
	case len(named) == 0:
		a.faults.Add(lang.UnknownReference, a.file, "no loop is named %q", opts.Loop).Hintf("--loop takes %s", lang.OneOf(names))
	case len(named) > 1:
		a.faults.Add(lang.MissingField, a.file, "the plan has %d loops", len(named)).Hintf("choose one: --loop takes %s", lang.OneOf(names))
	default:
		a.setGoal(named[0], opts)
		return named[0].plan
	}
	return nil
}

func (a *analysis) setGoal(loop *subject, opts Options) {
	at := loop.loopSite()
	if goal := opts.Goal; goal != "" {
		loop.plan.Goal, at.block = goal, nil
		a.text(at, "goal", goal)
		a.secretsInFlag("--goal", goal, a.file)
	} else if at.at("goal").unknown {
		loop.plan.Goal = ""
	} else if loop.plan.Goal == "" && !opts.Preview {
		a.fault(lang.MissingField, at.header(), "%s has no goal", at).Hintf("set goal in the loop, or pass --goal")
	}
}

func sourcePaths(sources []*lang.Source) []string {
	var paths []string
	for _, src := range sources {
		dir, name := filepath.Split(src.Name)
		paths = append(paths, filepath.Join(lang.RealPath(dir), name), lang.RealPath(src.Name))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
