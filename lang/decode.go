package lang

import (
	"slices"
	"strings"
)

// rawBlock is a block as a front end parsed it, with its parts in source order.
type rawBlock struct {
	kind   string
	kindAt Range
	labels []*Value
	attrs  []rawAttr
	blocks []*rawBlock
	// faulty and partial are a front end's own findings, with the meanings that they have in Block.
	faulty, partial bool
	// undecided says that more may be added once every variable has a value.
	undecided bool
}

type rawAttr struct {
	name   string
	nameAt Range
	expr   expression
}

// expression is evaluated on demand, so that an attribute which is itself
// unknown gives one fault. Both methods report their own errors.
type expression interface {
	value() *Value
	condition() *Value
}

// decoder checks raw blocks against the schema.
type decoder struct{ faults *Diagnostics }

func (d decoder) block(raw *rawBlock, spec *BlockSpec) *Block {
	before := len(*d.faults)
	b := &Block{Spec: spec, Range: raw.kindAt}
	d.label(raw, b)
	if spec.Kind != Locals {
		d.attrs(raw, b)
	}
	d.blocks(raw.blocks, b)
	for _, attr := range spec.Attrs {
		if attr.Required && b.Written(attr.Name) == nil {
			if !raw.undecided {
				d.faults.Add(attr.Code(MissingField), b.Range, "%s has no %s", b.Title(), attr.Name).
					Hintf("set it to %s: %s", attr.Type, lowerFirst(attr.Doc))
			}
			d.assume(b, attr, b.Range)
		}
	}
	for _, kind := range spec.Needs {
		if !b.Partial && !slices.ContainsFunc(b.Blocks, func(inner *Block) bool { return inner.Spec.Kind == kind }) {
			d.faults.Add(MissingField, b.Range, "%s has no %s block", b.Title(), kind).Hintf("add one: %s", lowerFirst(kind.Spec().Doc))
		}
	}
	b.Faulty = raw.faulty || len(*d.faults) > before
	return b
}

// Title reads `phase "verify"`.
func (b *Block) Title() string {
	if b.Label.IsUnknown() {
		return string(b.Spec.Kind)
	}
	return b.Spec.Title(b.Name())
}

func (d decoder) label(raw *rawBlock, b *Block) {
	extra := raw.labels
	if b.Spec.Label != nil {
		if len(raw.labels) == 0 {
			d.faults.Add(MissingField, b.Range, "this %s has no %s", b.Spec.Kind, b.Spec.Label.Name).
				Hintf(`write %s "%s" {`, b.Spec.Kind, strings.ToUpper(b.Spec.Label.Name))
			b.Label = unknown(b.Range, String)
			return
		}
		b.Label, extra = raw.labels[0], raw.labels[1:]
		b.Range.End = max(b.Range.End, b.Label.Range.End)
	}
	if len(extra) > 0 {
		d.faults.Add(Syntax, extra[0].Range, "%s has a label too many", b.Title()).Hintf("remove it")
	}
}

func (d decoder) attrs(raw *rawBlock, b *Block) {
	b.Attrs = make([]Attr, 0, len(raw.attrs))
	b.Partial = raw.partial || raw.undecided
	var strays []rawAttr
	for _, attr := range raw.attrs {
		spec := b.Spec.Attr(attr.name)
		var v *Value
		switch {
		case spec == nil:
			strays = append(strays, attr)
			continue
		case spec.Type == Expression:
			continue
		case spec.Type == ConditionType:
			v = attr.expr.condition()
		default:
			v = attr.expr.value()
		}
		// As in Terraform, null is the same as leaving the attribute out.
		if v.shape != nullShape {
			b.Attrs = append(b.Attrs, Attr{attr.name, attr.nameAt, d.convert(v, spec.Type, spec)})
		}
	}
	for _, attr := range strays {
		fault := d.faults.Add(UnknownField, attr.nameAt, "%s has no attribute %q", b.Title(), attr.name)
		if slices.Contains(b.Spec.Blocks, Kind(attr.name)) {
			fault.Hintf("%s is a block: write it with no =", attr.name)
			b.Partial = true
		} else if meant := nearest(attr.name, b.Spec.attrNames()); meant != "" {
			fault.Suggest(meant)
			d.assume(b, b.Spec.Attr(meant), attr.nameAt)
		} else if len(b.Spec.Attrs) > 0 {
			fault.Hintf("it takes %s", OneOf(slices.Collect(b.Spec.attrNames())))
		}
	}
}

// assume stands an unknown value in for one whose fault is already reported.
func (d decoder) assume(b *Block, attr *AttrSpec, at Range) {
	if b.Written(attr.Name) == nil {
		b.Attrs = append(b.Attrs, Attr{attr.Name, at, unknown(at, attr.Type)})
	}
}

func (d decoder) blocks(raws []*rawBlock, parent *Block) {
	type identity struct {
		kind Kind
		name string
	}
	seen := map[identity]*Block{}
	for _, raw := range raws {
		kind := Kind(raw.kind)
		if !slices.Contains(parent.Spec.Blocks, kind) {
			if kind = d.strayBlock(raw, parent); kind == "" {
				continue
			}
		}
		b := d.block(raw, kind.Spec())
		if b.Label.IsUnknown() {
			parent.Partial = true
			continue
		}
		if !b.Spec.Repeats {
			id := identity{kind, b.Name()}
			if first := seen[id]; first != nil {
				d.faults.Add(DuplicateName, b.Range, "%s is declared twice", b.Title()).Note(first.Range, "the first is here")
				continue
			}
			seen[id] = b
		}
		parent.Blocks = append(parent.Blocks, b)
	}
}

// strayBlock reports a block that does not belong, and returns the kind that was meant, if that is plain.
func (d decoder) strayBlock(raw *rawBlock, parent *Block) Kind {
	fault := d.faults.Add(UnknownField, raw.kindAt, "%s takes no %q block", parent.Title(), raw.kind)
	if attr := parent.Spec.Attr(raw.kind); attr != nil {
		fault.Hintf("%s is an attribute: write %s = …", raw.kind, raw.kind)
		d.assume(parent, attr, raw.kindAt)
		return ""
	}
	kinds := spell(parent.Spec.Blocks...)
	if meant := nearest(raw.kind, slices.Values(kinds)); meant != "" {
		fault.Suggest(meant)
		return Kind(meant)
	}
	if kinds != nil {
		fault.Hintf("it takes %s", OneOf(kinds))
	}
	parent.Partial = true
	return ""
}

func lowerFirst(sentence string) string {
	return strings.ToLower(sentence[:1]) + strings.TrimSuffix(sentence[1:], ".")
}
