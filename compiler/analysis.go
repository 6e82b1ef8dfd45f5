package compiler

import (
	"path/filepath"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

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

// analyseWith also refuses a value for a variable that is not declared.
func analyseWith(path string, vars map[string]string) *analysis {
	a := analyse(lang.Load, path, vars)
	a.faults = append(a.faults, undeclaredVariables(vars, a.variables, a.partial, a.file)...)
	return a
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
