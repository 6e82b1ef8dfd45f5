package lang

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"
)

// cueState says how far a value can be read.
type cueState uint8

const (
	// cueReadable is concrete, though a field or an item in it may be faulty.
	cueReadable cueState = iota
	// cueWaiting may become concrete once every tag has a value.
	cueWaiting
	// cueFaulty has been reported.
	cueFaulty
)

func isConflict(err error) bool { return err != nil && !cue.IsIncomplete(err) }

// judge reports what is wrong with n. The spec is nil unless n is in an attribute.
func (f *cueFile) judge(n cueNode, name string, spec *AttrSpec) cueState {
	if spec == nil {
		spec = &AttrSpec{}
	}
	v, _ := n.value.Default()
	err := v.Err()
	switch {
	case err == nil && v.IsConcrete():
		return cueReadable
	case isConflict(err):
		for _, inner := range arcs(v) {
			if isConflict(inner.Err()) {
				return cueReadable
			}
		}
		f.conflicts(err, n, spec.Code(InvalidValue))
	case f.unset && (f.undecided > 0 || !isLeftOpen(v) && !isMisspelt(err)):
		return cueWaiting
	case err == nil || isRequired(err):
		f.leftOpen(n, v, name, spec)
	default:
		f.conflicts(err, n, spec.Code(InvalidValue))
	}
	return cueFaulty
}

func isRequired(err error) bool {
	return err != nil && strings.Contains(err.Error(), "field is required but not present")
}

// isMisspelt reports whether a selector names no field. A struct that waits for a tag fails in other words.
func isMisspelt(err error) bool {
	return err != nil && strings.Contains(err.Error(), "undefined field")
}

// isLeftOpen reports whether no tag could make v concrete, because it refers to nothing.
func isLeftOpen(v cue.Value) bool {
	field, open := v.Source().(*ast.Field)
	if !open || isRequired(v.Err()) {
		return isRequired(v.Err())
	}
	ast.Walk(field, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Attribute:
			open = open && node.Name() != "tag"
		case *ast.Ident:
			open = open && (node.Node == nil || node == field.Label)
		}
		return open
	}, nil)
	return open
}

// leftOpen reports a field that has a type and no value. If the type comes from a
// definition, the fault is in the block that uses it and leaves the field out.
func (f *cueFile) leftOpen(n cueNode, v cue.Value, name string, spec *AttrSpec) {
	at, declared := n.at, Range{}
	if n.inherited {
		at, declared = n.outer, n.at
	}
	fault := f.fault(spec.Code(MissingField), at, "%s has no value", name).Note(declared, "it is declared here").
		Hintf("give it one, mark a default with *, or let --var set it with @tag(NAME)")
	if v.Err() == nil {
		fault.Message = brief(fmt.Sprintf("%s has no single value: it is still %v", name, v))
	}
}

// conflicts reports those of CUE's own errors that are new.
func (f *cueFile) conflicts(err error, n cueNode, usual Code) {
	for group := range byCause(err) {
		f.failures++
		if !f.isNew(group) {
			continue
		}
		var positions []token.Pos
		var texts []string
		for _, e := range group {
			positions = append(positions, slices.DeleteFunc(errors.Positions(e), func(pos token.Pos) bool { return !f.isHere(pos) })...)
			texts = append(texts, e.Error())
		}
		slices.SortFunc(positions, token.Pos.Compare)
		positions = slices.CompactFunc(positions, func(a, b token.Pos) bool { return a.Offset() == b.Offset() })
		text := texts[0]
		if len(group) > 1 {
			prefix := strings.Join(group[0].Path(), ".") + ": "
			text = prefix + "no alternative fits: " + strings.ReplaceAll(strings.Join(texts[1:], "; "), prefix, "")
		}
		at := f.blame(group[0], positions, n)
		fault := f.fault(cueCode(texts[0], usual), at, "%s", brief(text))
		if name, found := strings.CutSuffix(text[strings.LastIndex(text, " reference ")+1:], " not found"); found && FindPredicate(strings.Trim(strings.TrimPrefix(name, "reference "), `"`)) != nil {
			fault.Hintf(`in CUE a condition is a string: write it between #" and "#`)
		}
		const mostNotes = 3
		for _, pos := range positions {
			if other := f.atPos(pos); len(fault.Notes) < mostNotes && other.Position().Line != at.Position().Line {
				fault.Note(other, "this bears on it")
			}
		}
	}
}

// byCause keeps a failed disjunction together with the reason why each alternative failed.
func byCause(err error) iter.Seq[[]errors.Error] {
	return func(yield func([]errors.Error) bool) {
		for all := errors.Errors(err); len(all) > 0; {
			size, path := 1, all[0].Path()
			if format, _ := all[0].Msg(); strings.Contains(format, "empty disjunction") {
				for size < len(all) && len(all[size].Path()) >= len(path) && slices.Equal(all[size].Path()[:len(path)], path) {
					size++
				}
			}
			if !yield(all[:size]) {
				return
			}
			all = all[size:]
		}
	}
}

// isNew goes by the cause and not the path, as one faulty definition fails wherever it is used.
func (f *cueFile) isNew(group []errors.Error) (isNew bool) {
	for _, e := range group[min(1, len(group)-1):] {
		format, _ := e.Msg()
		key := fmt.Sprint(format, errors.Positions(e))
		if len(errors.Positions(e)) == 0 {
			key = e.Error()
		}
		isNew = isNew || !f.reported[key]
		f.reported[key] = true
	}
	return isNew
}

// blame picks the place that CUE names for a failed operation. Of the sides of a
// conflict it picks one that is written in place, and the later of two such.
func (f *cueFile) blame(e errors.Error, positions []token.Pos, n cueNode) Range {
	if f.isHere(e.Position()) && !strings.Contains(e.Error(), "invalid value") {
		return f.atPos(e.Position())
	}
	for _, pos := range slices.Backward(positions) {
		if slices.ContainsFunc(n.written[:n.inPlace], func(node ast.Node) bool { return f.holds(node, pos) }) {
			return f.atPos(pos)
		}
	}
	if len(positions) > 0 {
		return f.atPos(positions[len(positions)-1])
	}
	if v, _ := f.lookup(e.Path()); n.at.IsWhole() {
		return f.atPos(v.Pos())
	}
	return n.at
}

// cueCode goes by the wording, as CUE's errors have no kinds that it exports.
func cueCode(text string, usual Code) Code {
	has := func(words string) bool { return strings.Contains(text, words) }
	switch {
	case has("conflicting values"), has("invalid value"):
		return usual
	case has("exceeds limit"):
		return LimitExceeded
	case has("field not allowed"):
		return UnknownField
	case has("undefined field"), has("reference") && has("not found"), has("builtin package"):
		return UnknownReference
	case has("field is required"), has("required field"):
		return MissingField
	case has("imported and not used"), has("unreferenced alias"):
		return Syntax
	case has("redeclared"):
		return DuplicateName
	}
	return usual
}

// brief cuts a message in which CUE has printed a whole struct.
func brief(text string) string {
	const longest = 300
	if text = strings.Join(strings.Fields(maskSecrets(text)), " "); len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}
