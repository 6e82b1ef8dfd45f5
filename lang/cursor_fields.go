package lang

// Field is an attribute or a kind of block, as one syntax writes it.
type Field struct {
	Name, Doc string
	// Attr is nil for a block, and Block for an attribute. Both are for CUE's list of steps.
	Attr  *AttrSpec
	Block *BlockSpec
	// Form is how it starts, as a snippet in the syntax that editors share.
	Form string
}

// Fields lists what the block at the cursor takes.
func (c Cursor) Fields() (fields []Field) {
	cue := c.Word.Source.IsCUE()
	kinds := c.Block.Blocks
	if c.inSteps {
		kinds = stepKinds
	} else {
		for _, attr := range c.Block.Attrs {
			form := attr.Name + " = "
			if cue {
				form = attr.Name + ": "
			}
			fields = append(fields, Field{Name: attr.Name, Doc: attr.Doc, Attr: attr, Form: form})
		}
		if cue {
			kinds = c.Block.cueKinds()
		}
		if cue && c.Block.holdsSteps() {
			fields = append(fields, Field{Name: stepsField, Doc: "Phases, cycles, eaches and uses, in order.", Form: stepsField + ": [\n\t{$0},\n]"})
		}
	}
	for _, kind := range kinds {
		spec, form := kind.Spec(), " {\n\t$0\n}"
		switch {
		case c.inSteps:
			form = `: "$1", $0`
		case cue && spec.Label != nil:
			form = ": $1:" + form
		case cue:
			form = ":" + form
		case spec.Label != nil:
			form = ` "$1"` + form
		}
		fields = append(fields, Field{Name: string(kind), Doc: spec.Doc, Block: spec, Form: string(kind) + form})
	}
	return fields
}
