package compiler

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bclaw/lang"
)

// Editor checks the files that are open in one, as Check would once they were
// saved. It names every file by its real path.
type Editor struct {
	evaluator lang.Evaluator
	// own holds the open files that are plans or parts of one, and not prompts.
	own map[string]bool
	// nearby holds the plans that may import an open file. It is nil when they must be found again.
	nearby []string
	// results holds what is known of each plan, until a file that it reads changes.
	results map[string]*result
	// imported holds what each plan imported when it could last be read in full.
	imported map[string][]string
	// parsed holds the last text of each open plan that could be read in full.
	parsed map[string]string
}

type result struct {
	checked
	reads  []string
	stamps stamps
}

// NewEditor returns an editor with no file open.
func NewEditor() *Editor {
	return &Editor{
		evaluator: lang.Evaluator{Unsaved: lang.Unsaved{}},
		own:       map[string]bool{}, results: map[string]*result{}, imported: map[string][]string{}, parsed: map[string]string{},
	}
}

// Close ends the evaluator's process, if it has one.
func (e *Editor) Close() { e.evaluator.Close() }

// Set gives a file its unsaved text. One that is no plan counts only where a plan reads it.
func (e *Editor) Set(path, text string, isPlan bool) {
	if _, wasOpen := e.evaluator.Unsaved[path]; !wasOpen {
		e.Rescan()
		// It may be new, in a folder that a plan imports.
		maps.DeleteFunc(e.results, func(_ string, r *result) bool { return r.stamps[filepath.Dir(path)] != nil })
	}
	if e.evaluator.Unsaved[path] = text; isPlan {
		e.own[path] = true
	}
	maps.DeleteFunc(e.results, func(_ string, r *result) bool { return slices.Contains(r.reads, path) })
}

// Drop goes back to what is on disk.
func (e *Editor) Drop(path string) {
	e.Rescan()
	delete(e.evaluator.Unsaved, path)
	delete(e.own, path)
	delete(e.parsed, path)
}

// Rescan looks at the disk again. It keeps only what it knows of plans that have
// nothing to do with an open file, lacked no file, and whose own look the same.
func (e *Editor) Rescan() {
	e.nearby = nil
	maps.DeleteFunc(e.results, func(_ string, r *result) bool {
		return e.readsOpen(r) || r.partial || len(r.faults.Errors()) > 0 || !r.stamps.hold()
	})
}

func (e *Editor) readsOpen(r *result) bool {
	return slices.ContainsFunc(r.reads, func(read string) bool { _, isOpen := e.evaluator.Unsaved[read]; return isOpen })
}

// Faults returns every fault of the plans that an open file is a part of, sorted.
func (e *Editor) Faults() lang.Diagnostics {
	paths, results := e.plans()
	return faultsOf(paths, nil, results)
}

// plans lists the files that read an open one.
func (e *Editor) plans() (paths []string, results []checked) {
	if e.nearby == nil {
		e.nearby = plansNear(slices.Sorted(maps.Keys(e.evaluator.Unsaved)))
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(e.nearby), maps.Keys(e.own))))) {
		if r := e.check(path); e.readsOpen(r) {
			paths, results = append(paths, path), append(results, r.checked)
		}
	}
	return paths, results
}

func (e *Editor) check(path string) *result {
	if e.results[path] == nil {
		a := analyseUnsaved(e.evaluator.Load, e.evaluator.Unsaved, path, nil)
		r := &result{checked: a.checked(), reads: append(sourcePaths(a.sources), path)}
		// While a plan is half typed, its parts would otherwise be judged alone, and seem full of faults.
		if r.partial {
			r.imports = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.imports, e.imported[path]))))
		} else {
			e.imported[path] = r.imports
			if e.own[path] {
				e.parsed[path] = e.evaluator.Unsaved[path]
			}
		}
		r.reads = append(r.reads, r.imports...)
		r.stamps, e.results[path] = stampsOf(r), r
	}
	return e.results[path]
}

// plansNear finds the plans in the repository of each file. Outside one, it looks only in the folders above the file.
func plansNear(files []string) []string {
	plans, searched, listed := []string{}, map[string]bool{}, map[string]bool{}
	for _, file := range files {
		dir := filepath.Dir(file)
		if searched[dir] {
			continue
		}
		searched[dir] = true
		top, err := git("-C", dir, "rev-parse", "--show-toplevel")
		if err != nil {
			plans = append(plans, plansAbove(dir)...)
		} else if top = filepath.Clean(strings.TrimSuffix(top, "\n")); !listed[top] {
			listed[top] = true
			found, _ := Discover(Search{Dir: top}) // without them, each open file is judged by itself
			plans = append(plans, found...)
		}
	}
	for i, path := range plans {
		plans[i] = lang.RealPath(path)
	}
	return plans
}

func plansAbove(dir string) (plans []string) {
	for below := ""; dir != below; dir, below = filepath.Dir(dir), dir {
		names, _ := doublestar.Glob(os.DirFS(dir), strings.TrimPrefix(planFiles, "**/"), doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		for _, name := range names {
			plans = append(plans, filepath.Join(dir, name))
		}
	}
	return plans
}

// Scope returns the names that a file can use. The statement at the offset may be half typed.
func (e *Editor) Scope(src *lang.Source, offset int) *Scope {
	path, root := src.Name, src.Name
	paths, results := e.plans()
	for _, i := range outermost(paths, results) {
		if slices.Contains(results[i].imports, path) {
			root = paths[i]
		}
	}
	texts := slices.Collect(lang.Mendings(src, offset))
	if text, ok := e.parsed[path]; ok {
		texts = append(texts, text)
	}
	typed := e.evaluator.Unsaved[path]
	defer func() { e.evaluator.Unsaved[path] = typed }()
	best := &lang.Program{Top: &lang.Block{Spec: lang.File.Spec()}}
	// The plan around the file may be half typed too.
	for _, root := range slices.Compact([]string{root, path}) {
		for _, text := range texts {
			e.evaluator.Unsaved[path] = text
			top, _ := e.evaluator.Unsaved.Read(root, lang.MaxFileSize)
			if top == nil {
				break
			}
			program, faults := e.evaluator.Load(top, nil)
			// Past a limit, another guess would only use it up again.
			if slices.ContainsFunc(faults, func(d *lang.Diagnostic) bool { return d.Code == lang.LimitExceeded }) ||
				slices.ContainsFunc(program.Top.Blocks, func(b *lang.Block) bool { return lang.RealPath(b.Range.Source.Name) == path }) {
				return scopeOf(program)
			}
			if len(program.Top.Blocks) > len(best.Top.Blocks) {
				best = program
			}
		}
	}
	return scopeOf(best)
}
