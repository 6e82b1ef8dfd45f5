package compiler

import (
	"slices"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// Outline is the shape of a loop or of a protocol alone: enough to draw, and not enough to run.
type Outline struct {
	Protocol *plan.Protocol
	// Roles is nil for a protocol alone.
	Roles map[string][]plan.Slot
}

// OutlineOf returns a file's loop, or else its one protocol that no other uses. If protocol is set, it returns
// the protocol of that name, without any loop's overrides. It needs no goal.
// Outline is nil if any diagnostic is an error.
func OutlineOf(path, protocol string, opts Options) (*Outline, lang.Diagnostics) {
	a := analyseWith(path, opts.Vars)
	if needsValues(a.top) {
		a.requireValues()
	}
	var outline *Outline
	switch opts.Preview = true; {
	case a.faults.HasErrors():
	case protocol != "" && a.top == nil:
		a.faults.Add(lang.InvalidValue, a.file, "a compiled plan holds one loop, and no protocol apart from it").Hintf("leave --protocol out")
	case protocol != "" || len(a.loops) == 0 && opts.Loop == "":
		outline = a.protocolAlone(protocol)
	default:
		if p := a.choose(opts); p != nil {
			outline = &Outline{&p.Protocol, p.Roles}
		}
	}
	return outline, a.faults.Sorted()
}

// BuiltinProtocols returns the names that BuiltinOutline takes.
func BuiltinProtocols() []string { return sortedKeys(builtins()[lang.Protocol]) }

// BuiltinOutline returns a built-in protocol, or nil if none has that name.
func BuiltinOutline(name string) *Outline {
	load := builtins()[lang.Protocol][name]
	if load == nil {
		return nil
	}
	r := newResolver(&checker{}, &lang.Program{Top: &lang.Block{}})
	return r.outline(load())
}

func (r *resolver) outline(protocol *lang.Block) *Outline {
	r.measure(protocol)
	return &Outline{Protocol: r.alone(protocol).protocol}
}

// protocolAlone picks a protocol from a program that has no errors, or reports why it cannot.
func (a *analysis) protocolAlone(name string) *Outline {
	r := newResolver(&checker{}, &lang.Program{Top: a.top})
	if name != "" {
		if b := r.declared[lang.Protocol][name]; b != nil {
			return r.outline(b)
		} else if builtin := BuiltinOutline(name); builtin != nil {
			return builtin
		}
		a.faults.Add(lang.UnknownReference, a.file, "no protocol is named %q", name).
			Hintf("--protocol takes %s", lang.OneOf(append(sortedKeys(r.declared[lang.Protocol]), BuiltinProtocols()...)))
		return nil
	}
	for b := range a.top.All(lang.Protocol) {
		r.measure(b)
	}
	outermost := slices.DeleteFunc(slices.Collect(a.top.All(lang.Protocol)), func(b *lang.Block) bool { return r.used[b] })
	own := slices.DeleteFunc(slices.Clone(outermost), func(b *lang.Block) bool { return b.Range.Source != a.file.Source })
	switch {
	case len(own) == 1:
		return r.outline(own[0])
	case len(outermost) == 1:
		return r.outline(outermost[0])
	case len(outermost) == 0:
		a.faults.Add(lang.MissingField, a.file, "the plan has no loop and no protocol").Hintf("add one, or name a built-in protocol with --protocol")
	default:
		names := sortedKeys(r.declared[lang.Protocol])
		a.faults.Add(lang.MissingField, a.file, "the plan has %d protocols and no loop", len(names)).Hintf("choose one: --protocol takes %s", lang.OneOf(names))
	}
	return nil
}
