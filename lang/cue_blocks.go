package lang

import (
	"slices"
	"strings"
)

// stepsField holds the phases, cycles, eaches and uses of a block, since their order matters.
const stepsField = "steps"

// cueKinds returns the kinds of block that are fields of this one, each named after its kind.
func (s *BlockSpec) cueKinds() []Kind {
	return slices.DeleteFunc(slices.Clone(s.Blocks), func(k Kind) bool {
		return k == Variable || k == Locals || slices.Contains(stepKinds, k)
	})
}

// cueFields names every field that a struct of this kind takes.
func (s *BlockSpec) cueFields() []string {
	names := append(slices.Collect(s.attrNames()), spell(s.cueKinds()...)...)
	if s.holdsSteps() {
		names = append(names, stepsField)
	}
	return names
}

func (s *BlockSpec) holdsSteps() bool { return slices.Contains(s.Blocks, Phase) }

// open returns what is in a struct or a list. If it is not whole, the fault is
// reported, or else a condition or a name in it waits for a tag. Null is whole and empty.
func (f *cueFile) open(n cueNode, name string, want shape, form string) (children []cueField, whole bool) {
	switch f.judge(n, name, nil) {
	case cueFaulty:
		return nil, false
	case cueWaiting:
		return slices.DeleteFunc(f.children(n), func(child cueField) bool { return child.isItem != (want == listShape) }), false
	default:
	}
	if got := n.shape(); got != want && got != nullShape {
		f.fault(InvalidValue, f.expression(n), "%s must be a %s", name, map[shape]string{listShape: "list", mapShape: "struct"}[want]).Hintf("write %s", form)
		return nil, false
	}
	return f.children(n), true
}

// block reads a struct. It returns nil if nothing can be said of it.
func (f *cueFile) block(n cueNode, spec *BlockSpec, label string) *rawBlock {
	fields, whole := f.open(n, spec.Title(label), mapShape, "{name: value, …}")
	if !whole && len(fields) == 0 {
		return nil
	}
	return f.fields(fields, whole, spec, spec.Title(label), n.at)
}

func (f *cueFile) fields(fields []cueField, whole bool, spec *BlockSpec, title string, at Range) *rawBlock {
	before := f.failures
	if !whole {
		f.undecided++
		defer func() { f.undecided-- }()
	}
	// An undecided struct further out may add to this one, though hardly to its steps.
	raw := &rawBlock{kind: string(spec.Kind), kindAt: at, undecided: !whole || f.undecided > 0 && !spec.holdsSteps()}
	for _, field := range fields {
		if attr := spec.Attr(field.name); attr != nil {
			v := f.value(field.cueNode, attr, deepestType)
			raw.attrs = append(raw.attrs, rawAttr{field.name, field.at, cueExpression{f.l, v}})
			continue
		}
		switch name := f.blockField(field, spec, title, raw); name {
		case "":
		case stepsField:
			f.steps(field.cueNode, raw)
		default:
			f.blocks(field.cueNode, Kind(name).Spec(), raw)
		}
	}
	raw.faulty = !whole || f.failures > before
	return raw
}

// blockField returns the name of the field of blocks that was meant. It leaves any other field to the decoder.
func (f *cueFile) blockField(field cueField, spec *BlockSpec, title string, raw *rawBlock) string {
	all := spec.cueFields()
	if slices.Contains(all, field.name) {
		return field.name
	}
	// One fault is enough for a field, and a definition of the user's may have refused it too.
	for group := range byCause(field.value.Err()) {
		f.isNew(group)
	}
	meant, kind := nearest(field.name, slices.Values(all)), Kind(field.name)
	if spec.Attr(meant) != nil || spec.Blocks == nil {
		raw.attrs = append(raw.attrs, rawAttr{name: field.name, nameAt: field.at})
		return ""
	}
	fault := f.fault(UnknownField, field.at, "%s has no field %q", title, field.name)
	switch {
	case slices.Contains(spec.Blocks, kind) && spec.holdsSteps():
		fault.Hintf(`steps are a list: steps: [{%s: "NAME", …}]`, kind)
	case slices.Contains(spec.Blocks, kind):
		fault.Hintf("in CUE a hidden field does the work of a local, and with @tag of a variable: _name: string @tag(name)")
	case meant != "":
		fault.Suggest(meant)
		return meant
	default:
		fault.Hintf("it takes %s; a field of your own starts with _ or #", OneOf(all))
	}
	raw.partial = true
	return ""
}

// blocks reads `kind: {…}` or `kind: LABEL: {…}`, and for a kind that repeats, also `kind: LABEL: [{…}, …]`.
func (f *cueFile) blocks(n cueNode, spec *BlockSpec, parent *rawBlock) {
	add := func(n cueNode, label *Value) {
		if settled, _ := n.value.Default(); settled.IsNull() {
			return
		}
		raw := f.block(n, spec, label.String())
		if raw == nil {
			parent.partial = true
			return
		}
		if label != nil {
			raw.labels = []*Value{{shape: stringShape, text: label.text, Range: n.at}}
		}
		parent.blocks = append(parent.blocks, raw)
	}
	if spec.Label == nil {
		add(n, nil)
		return
	}
	form := string(spec.Kind) + ": " + strings.ToUpper(spec.Label.Name) + ": {…}"
	named, whole := f.open(n, string(spec.Kind), mapShape, form)
	if !whole {
		parent.partial = true
		f.undecided++
		defer func() { f.undecided-- }()
	}
	for _, field := range named {
		if !spec.Repeats || field.shape() != listShape {
			add(field.cueNode, text(field.name))
			continue
		}
		items, whole := f.open(field.cueNode, spec.Title(field.name), listShape, form)
		parent.partial = parent.partial || !whole
		for i, item := range items {
			if i == 0 {
				item.at = field.at
			}
			add(item.cueNode, text(field.name))
		}
	}
}

func (f *cueFile) steps(n cueNode, parent *rawBlock) {
	items, whole := f.open(n, stepsField, listShape, `steps: [{phase: "NAME", …}, …]`)
	parent.partial = parent.partial || !whole
	for _, item := range items {
		if raw := f.step(item.cueNode); raw != nil {
			parent.blocks = append(parent.blocks, raw)
		} else {
			parent.partial = true
		}
	}
}

// step reads a struct in which one field gives both the kind and the name.
func (f *cueFile) step(n cueNode) *rawBlock {
	fields, whole := f.open(n, "a step", mapShape, `{phase: "NAME", …}`)
	if !whole {
		return nil
	}
	isKind := func(field cueField) bool { return slices.Contains(stepKinds, Kind(field.name)) }
	i := slices.IndexFunc(fields, isKind)
	if i < 0 {
		f.unnamedStep(n, fields)
		return nil
	}
	key := fields[i]
	if fields = slices.Delete(fields, i, i+1); slices.ContainsFunc(fields, isKind) {
		other := fields[slices.IndexFunc(fields, isKind)]
		f.fault(InvalidValue, other.at, "this step has both %s and %s", key.name, other.name).Hintf("make two steps of it")
		return nil
	}
	name := &AttrSpec{Name: key.name, Type: String}
	label := decoder{&f.l.faults}.convert(f.value(key.cueNode, name, 0), String, name)
	if label.Unknown {
		return nil
	}
	// A template may hold the field, but the step is where the template is used.
	header := n.at
	if !key.inherited {
		header = key.at
		header.End = max(header.End, f.expression(key.cueNode).End)
	}
	label.Range = header
	spec := Kind(key.name).Spec()
	raw := f.fields(fields, true, spec, spec.Title(label.text), header)
	raw.labels = []*Value{label}
	return raw
}

func (f *cueFile) unnamedStep(n cueNode, fields []cueField) {
	kinds := spell(stepKinds...)
	for _, field := range fields {
		if meant := nearest(field.name, slices.Values(kinds)); meant != "" && Override.Spec().Attr(field.name) == nil {
			f.fault(UnknownField, field.at, "a step has no field %q", field.name).Suggest(meant)
			return
		}
	}
	f.fault(MissingField, n.at, "this step has no kind and no name").Hintf(`give it one of the fields %s: {phase: "NAME", …}`, OneOf(kinds))
}
