package compiler

import "bclaw/lang"

// unusedDeclarations warns only in a file that has a loop: any other may be a
// library. It keeps quiet beside an error, which is often why a name went unused.
func (r *resolver) unusedDeclarations() {
	root := r.program.Root
	hasLoop := false
	for loop := range r.program.Top.All(lang.Loop) {
		hasLoop = hasLoop || loop.Range.Source == root
	}
	if !hasLoop || r.faults.HasErrors() {
		return
	}
	for _, symbol := range r.program.Symbols {
		if !symbol.Used && symbol.Range.Source == root {
			r.faults.Add(lang.UnusedDeclaration, symbol.Range, "%s %q is never used", symbol.Kind, symbol.Name).Hintf("remove it")
		}
	}
	for _, b := range r.program.Top.Blocks {
		switch b.Spec.Kind {
		case lang.Agent, lang.Command, lang.Memory, lang.Policy, lang.Protocol:
			if !r.used[b] && !r.usesInDoubt && b.Range.Source == root {
				r.faults.Add(lang.UnusedDeclaration, b.Range, "%s is never used", b.Title()).Hintf("name it in a loop, or remove it")
			}
		default:
		}
	}
}
