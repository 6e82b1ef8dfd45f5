package compiler

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"bclaw/lang"
)

// checked is what Check keeps of an analysis, so that memory does not grow with every file's tree.
type checked struct {
	faults    lang.Diagnostics
	imports   []string
	variables []*lang.Symbol
	partial   bool
}

func (a *analysis) checked() checked {
	c := checked{faults: a.faults, variables: a.variables, partial: a.partial}
	for _, src := range a.imports {
		c.imports = append(c.imports, lang.RealPath(src.Name))
	}
	return c
}

// Check returns every fault in the files, sorted. A file that another of them
// imports is checked as a part of that one, since it may need that one's declarations.
// With a nil inspect, no campaign's form is held to its repository.
func Check(paths []string, vars map[string]string, inspect Inspector) lang.Diagnostics {
	results := make([]checked, len(paths))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(paths), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			var evaluator lang.Evaluator
			defer evaluator.Close()
			for i := int(next.Add(1)) - 1; i < len(paths); i = int(next.Add(1)) - 1 {
				a := analyse(evaluator.Load, paths[i], vars)
				for _, f := range a.forms {
					a.inspect(inspect, f)
				}
				results[i] = a.checked()
			}
		})
	}
	workers.Wait()
	return faultsOf(paths, vars, results)
}

func faultsOf(paths []string, vars map[string]string, results []checked) lang.Diagnostics {
	var all checked
	for _, i := range outermost(paths, results) {
		result := results[i]
		all.faults = append(all.faults, result.faults...)
		all.variables = append(all.variables, result.variables...)
		all.partial = all.partial || result.partial
	}
	if len(paths) > 0 {
		first := &lang.Source{Name: paths[0]}
		all.faults = append(all.faults, undeclaredVariables(vars, all.variables, all.partial, first.Whole())...)
	}
	return all.faults.Sorted()
}

// outermost returns the indexes of the files that no kept one imports. Of files that import each other, the first stays.
func outermost(paths []string, results []checked) []int {
	order := make([]int, len(paths))
	for i := range order {
		order[i] = i
	}
	if !slices.ContainsFunc(results, func(r checked) bool { return r.imports != nil }) {
		return order
	}
	// A file has more imports than any that it imports, outside a cycle.
	slices.SortStableFunc(order, func(a, b int) int { return len(results[b].imports) - len(results[a].imports) })
	var kept []int
	covered := map[string]bool{}
	for _, i := range order {
		if !covered[lang.RealPath(paths[i])] {
			kept = append(kept, i)
			for _, path := range results[i].imports {
				covered[path] = true
			}
		}
	}
	return kept
}

// undeclaredVariables refuses a --var that would be ignored, unless its declaration may be in a file that could not be read.
func undeclaredVariables(vars map[string]string, declared []*lang.Symbol, partial bool, at lang.Range) lang.Diagnostics {
	if partial {
		return nil
	}
	names := map[string]bool{}
	for _, symbol := range declared {
		names[symbol.Name] = true
	}
	var faults lang.Diagnostics
	for name := range vars {
		if !names[name] {
			faults.Add(lang.UnknownReference, at, "--var sets %q, but no variable has that name", name).
				Hintf("declare it, or leave the flag out").Suggest(faults.Spelling(name, maps.Keys(names)))
		}
	}
	return faults
}
