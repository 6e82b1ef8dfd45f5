package lang

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"github.com/zclconf/go-cty/cty"
)

// cueExpression implements expression for a value that CUE has already worked out.
type cueExpression struct {
	l     *loader
	given *Value
}

func (e cueExpression) value() *Value { return e.given }

func (e cueExpression) condition() *Value { return conditionOf(e.l, e.given) }

// value reads n down to the given depth.
func (f *cueFile) value(n cueNode, spec *AttrSpec, depth int) *Value {
	v := &Value{Range: f.expression(n)}
	if state := f.judge(n, spec.Name, spec); state != cueReadable {
		if v.Unknown = true; state == cueWaiting {
			v.shape = cueShape(n.value.IncompleteKind())
		}
		return v
	}
	settled, _ := n.value.Default()
	switch v.shape = n.shape(); v.shape {
	case nullShape:
	case listShape, mapShape:
		if depth > 0 {
			f.items(v, n, spec, depth-1)
		}
	case boolShape:
		b, _ := settled.Bool() // this and the two below fail only on another kind
		v = boolean(b)
		v.Range = f.origin(n)
	case stringShape:
		s, _ := settled.String()
		// In NFC, like every string in HCL.
		v.text, v.Range = cty.NormalizeString(s), f.origin(n)
	case numberShape:
		digits, _ := settled.MarshalJSON()
		exact, err := cty.ParseNumberVal(string(digits))
		if v.Range = f.origin(n); err != nil || isOutOfRange(exact) {
			f.fault(LimitExceeded, v.Range, outOfRange)
			return &Value{Range: v.Range, Unknown: true}
		}
		v.setNumber(exact)
	default:
		f.fault(InvalidValue, f.origin(n), "%s cannot hold bytes", spec.Name).Hintf("write a string in double quotes")
		v.Unknown = true
	}
	return v
}

func (f *cueFile) items(v *Value, n cueNode, spec *AttrSpec, depth int) {
	keys := map[string]Range{}
	for _, child := range f.children(n) {
		item := f.value(child.cueNode, spec, depth)
		if v.shape == mapShape {
			// Two keys that CUE tells apart may be one in NFC.
			if first, repeated := keys[child.name]; repeated {
				f.fault(DuplicateName, child.at, keySetTwice, child.name).Note(first, "the first is here")
				continue
			}
			keys[child.name] = child.at
			item.Key = &Value{shape: stringShape, text: child.name, Range: child.at}
		}
		v.Items = append(v.Items, item)
	}
	if v.shape == mapShape {
		slices.SortFunc(v.Items, func(a, b *Value) int { return strings.Compare(a.Key.text, b.Key.text) })
	}
}

// shape is for a readable value. One with a faulty part has no kind, but its parts tell.
func (n cueNode) shape() shape {
	settled, _ := n.value.Default()
	if kind := settled.Kind(); kind != cue.BottomKind {
		return cueShape(kind)
	}
	for selector := range arcs(settled) {
		if selector.LabelType() == cue.IndexLabel {
			return listShape
		}
	}
	return mapShape
}

func cueShape(kind cue.Kind) shape {
	switch kind {
	case cue.NullKind:
		return nullShape
	case cue.StringKind:
		return stringShape
	case cue.BoolKind:
		return boolShape
	case cue.IntKind, cue.FloatKind, cue.NumberKind:
		return numberShape
	case cue.ListKind:
		return listShape
	case cue.StructKind:
		return mapShape
	default:
		return anyShape
	}
}
