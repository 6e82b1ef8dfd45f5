package compiler

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"bclaw/lang"
)

// Scope holds the names of one plan, as the resolver binds them.
type Scope struct{ r *resolver }

// ScopeOf returns the names of a saved plan, as far as it can be read.
func ScopeOf(path string) *Scope {
	program := &lang.Program{Top: &lang.Block{Spec: lang.File.Spec()}}
	if src, _ := lang.Read(path, lang.MaxFileSize); src != nil {
		program, _ = lang.Load(src, nil)
	}
	return scopeOf(program)
}

func scopeOf(program *lang.Program) *Scope {
	return &Scope{newResolver(&checker{file: new(lang.Source).Whole()}, program)}
}

// Name is something that a plan can refer to.
type Name struct {
	Text string
	// Title says what it is, and Doc what its author says of it.
	Title, Doc string
	// At is where it is declared, or first used if it needs no declaration.
	At lang.Range
}

// Names lists what the value at a cursor may refer to, the plan's own names first.
func (s *Scope) Names(c lang.Cursor) []Name {
	var names []Name
	switch c.Refers {
	case "", lang.ToFile:
	case lang.ToSymbol, lang.ToVariable:
		for _, symbol := range s.r.program.Symbols {
			name := Name{Text: symbol.Reference(), Title: string(symbol.Kind) + " " + symbol.Name, At: symbol.Range}
			if symbol.Kind == lang.VariableSymbol {
				name.Doc = s.r.declared[lang.Variable][symbol.Name].Written("description").String()
			}
			if c.Refers == lang.ToSymbol {
				names = append(names, name)
			} else if name.Text = symbol.Name; symbol.Kind == lang.VariableSymbol {
				names = append(names, name)
			}
		}
	case lang.ToAgent, lang.ToLoop, lang.ToCommand, lang.ToProtocol, lang.ToPolicy, lang.ToMemory:
		names = s.declarations(lang.Kind(c.Refers))
	default:
		if subject := s.subject(c.Within, c.WithinName); subject != nil {
			names = s.inProtocol(subject, c.Refers)
		}
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(names, func(name Name) bool {
		again := seen[name.Text]
		seen[name.Text] = true
		return again
	})
}

func (s *Scope) declarations(kind lang.Kind) (names []Name) {
	for b := range s.r.program.Top.All(kind) {
		names = append(names, declaration(b))
	}
	lib := builtins()[kind]
	for _, name := range slices.Sorted(maps.Keys(lib)) {
		builtin := declaration(lib[name]())
		builtin.Title = "built-in " + builtin.Title
		names = append(names, builtin)
	}
	return names
}

func declaration(b *lang.Block) Name {
	doc := cmp.Or(b.Written("description").String(), b.Written("goal").String(), strings.Join(b.Written("argv").Strings(), " "), b.Written("harness").String())
	return Name{Text: b.Name(), Title: b.Title(), Doc: doc, At: b.Range}
}

// subject resolves the protocol that a top-level block is, or names.
func (s *Scope) subject(kind lang.Kind, name string) *subject {
	b := s.r.declared[kind][name]
	if loop := b.Written("loop"); loop != nil {
		b = s.r.declared[lang.Loop][loop.String()]
	}
	if protocol := b.Written("protocol"); protocol != nil {
		b = s.r.find(lang.Protocol, protocol)
	} else if own := s.r.declared[lang.Protocol]; kind != lang.Protocol && kind != lang.Loop && len(own) == 1 {
		b = own[sortedKeys(own)[0]]
	}
	if b == nil || b.Spec.Kind != lang.Protocol || s.r.measure(b).tooLarge {
		return nil
	}
	x := s.r.newExpansion(nil)
	return newSubject(x.protocol(b, ""), nil, x.positions)
}

func (s *Scope) inProtocol(subject *subject, of lang.Referent) (names []Name) {
	for _, st := range subject.allSteps {
		// used adds a name that the subject's index holds, so none that is unknown.
		used := func(set nameSet, text, title string, at place) {
			if set.members[text] {
				names = append(names, Name{Text: text, Title: title + " of " + st.String(), At: at.Range})
			}
		}
		switch phase := st.Phase; {
		case st.fits(of):
			names = append(names, Name{Text: st.Name, Title: st.String(), At: st.header().Range})
		case phase == nil:
		case of == lang.ToRole && phase.Work != nil:
			used(subject.roles, phase.Work.Role, "role", st.at("role"))
		case of == lang.ToType:
			used(subject.types, phase.Yields(), "artifact", st.at("produces"))
		case of == lang.ToRun:
			for i, run := range phase.Run {
				if b := s.r.declared[lang.Command][run]; b != nil {
					names = append(names, declaration(b))
				}
				used(subject.commands, run, "command", st.item("run", i))
			}
		}
	}
	return names
}
