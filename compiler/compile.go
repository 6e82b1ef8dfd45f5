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
	"strings"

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

// analyseWith also refuses a value for a variable that is not declared.
func analyseWith(path string, vars map[string]string) *analysis {
	a := analyse(lang.Load, path, vars)
	a.faults = append(a.faults, undeclaredVariables(vars, a.variables, a.partial, a.file)...)
	return a
}

func (a *analysis) requireValues() {
	for _, symbol := range a.variables {
		if symbol.Unset {
			a.faults.Add(lang.MissingField, symbol.Range, "variable %q has no value", symbol.Name).
				Hintf("pass --var %s=VALUE, or give it a default", symbol.Name)
		}
	}
}

// needsValues reports whether anything in a block, other than a loop's goal, waits for a variable.
func needsValues(b *lang.Block) bool {
	return b != nil && (b.Partial || slices.ContainsFunc(b.Blocks, needsValues) || slices.ContainsFunc(b.Attrs, func(attr lang.Attr) bool {
		isGoal := b.Spec.Kind == lang.Loop && attr.Name == "goal"
		return !isGoal && (attr.Value.HasUnknown() || hasUnknownArg(attr.Value.Condition))
	}))
}

func hasUnknownArg(c *lang.Condition) bool {
	return c != nil && (slices.ContainsFunc(c.Args, (*lang.Value).IsUnknown) || slices.ContainsFunc(c.Operands, hasUnknownArg))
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

// analysis is all that is learnt from one file named on the command line.
type analysis struct {
	checker
	loops     []*subject
	sources   []*lang.Source
	imports   []*lang.Source
	variables []*lang.Symbol
	// partial is set if some declarations could not be read.
	partial bool
}

// maxCompiledSize is above lang.MaxFileSize because a compiled plan holds its imports and prompts.
const maxCompiledSize = 128 << 20

// loadFunc is lang.Load, or the Load of an Evaluator that serves many files.
type loadFunc func(*lang.Source, map[string]string) (*lang.Program, lang.Diagnostics)

func analyse(load loadFunc, path string, vars map[string]string) *analysis {
	return analyseUnsaved(load, nil, path, vars)
}

func analyseUnsaved(load loadFunc, unsaved lang.Unsaved, path string, vars map[string]string) *analysis {
	limit := int64(lang.MaxFileSize)
	if filepath.Ext(path) == ".json" {
		limit = maxCompiledSize
	}
	src, faults := unsaved.Read(path, limit)
	if src == nil {
		return &analysis{checker: checker{faults: faults, file: faults[0].Range}, partial: true}
	}
	a := &analysis{checker: checker{file: src.Whole()}, sources: []*lang.Source{src}}
	if limit == maxCompiledSize || !src.IsCUE() && strings.HasPrefix(strings.TrimSpace(src.Text), "{") {
		a.compiled(src)
	} else {
		a.program(load, src, vars)
	}
	for _, src := range a.sources {
		a.secretsInFile(src)
	}
	return a
}

func (a *analysis) program(load loadFunc, src *lang.Source, vars map[string]string) {
	program, faults := load(src, vars)
	a.faults, a.partial, a.imports = faults, program.Top.Partial, program.Imports
	a.sources = slices.Concat(a.sources, program.Imports, program.Inputs)
	for _, symbol := range program.Symbols {
		if symbol.Kind == lang.VariableSymbol {
			a.variables = append(a.variables, symbol)
			a.secretsInFlag("--var "+symbol.Name, vars[symbol.Name], symbol.Range)
		}
	}
	a.loops = newResolver(&a.checker, program).resolveAll()
}

// compiled checks a plan that anyone may have written: a digest is no signature.
func (a *analysis) compiled(src *lang.Source) {
	p, err := plan.Decode([]byte(src.Text))
	if err != nil {
		a.faults.Add(lang.InvalidValue, a.file, "%s", err).Hintf("compile it again from its source")
		return
	}
	if !a.wellFormed(&p.Protocol) {
		return
	}
	for name, agent := range p.Agents {
		a.checkAgent(siteOf(lang.Agent, name, nil), agent)
	}
	for name, command := range p.Commands {
		a.checkCommand(siteOf(lang.Command, name, nil), command)
	}
	for category, globs := range p.Memory {
		a.checkMemory(siteOf(lang.Memory, category, nil), globs)
	}
	loop := newSubject(&p.Protocol, p, &positions{})
	loop.policyInDoubt = !a.checkPolicy(p.Policy, nil)
	if p.ShadowPolicy != nil {
		a.checkPolicy(*p.ShadowPolicy, nil)
	}
	a.checkLoop(loop)
	a.loops = []*subject{loop}
}
