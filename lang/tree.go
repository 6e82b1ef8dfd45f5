// Package lang reads a plan's files into one positioned, evaluated tree that
// does not depend on their syntax, and defines the diagnostics of every later stage.
//
// A front end (hcl*.go, cue*.go) parses a file into raw blocks whose expressions are not
// yet evaluated. The decoder walks those with the schema, asks for each value,
// and gives it its declared type. A value that is faulty, or that waits for a
// variable, is marked Unknown and stays in the tree, so that later stages can
// find every other fault and say nothing more about that one.
package lang

import (
	"iter"
	"slices"
	"time"
)

// Block is a decoded block: it holds only what its spec allows, and all that it requires.
type Block struct {
	Spec *BlockSpec
	// Label is nil for a kind that has none.
	Label *Value
	// Range covers the block's kind and label.
	Range  Range
	Attrs  []Attr
	Blocks []*Block
	// Faulty is set if decoding this block, or one inside it, gave an error.
	Faulty bool
	// Partial is set if something directly inside it was dropped as unrecognisable.
	Partial bool
}

// Attr is an attribute that was written.
type Attr struct {
	Name string
	// Range covers the name.
	Range Range
	Value *Value
}

// Name returns the block's label.
func (b *Block) Name() string { return b.Label.String() }

// Written returns the attribute's value if it was written. A nil block has none.
func (b *Block) Written(name string) *Value {
	if b != nil {
		for i := range b.Attrs {
			if b.Attrs[i].Name == name {
				return b.Attrs[i].Value
			}
		}
	}
	return nil
}

// Get returns the attribute's value, its default, or nil.
func (b *Block) Get(name string) *Value {
	if v := b.Written(name); v != nil {
		return v
	}
	return b.Spec.Attr(name).Default
}

// All yields the blocks of one kind directly inside b. A nil block has none.
func (b *Block) All(kind Kind) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		if b == nil {
			return
		}
		for _, inner := range b.Blocks {
			if inner.Spec.Kind == kind && !yield(inner) {
				return
			}
		}
	}
}

// Only returns the block of a kind that occurs at most once, or an empty one, which holds the defaults.
func (b *Block) Only(kind Kind) *Block {
	for inner := range b.All(kind) {
		return inner
	}
	return &Block{Spec: kind.Spec(), Range: b.Range}
}

// shape is what a front end found, before the decoder gives it a type.
type shape uint8

const (
	anyShape shape = iota // unknown, and so is its type
	nullShape
	stringShape
	numberShape
	boolShape
	listShape
	mapShape
	conditionShape
)

// Value is an evaluated expression. Its methods take nil as the zero value.
type Value struct {
	Range Range
	// Unknown marks a value that is faulty or waits for a variable. Such a
	// string reads as its source text, so that two uses of one variable are
	// equal; such a list holds one unknown item; such a condition holds the
	// operands that are known; anything else is zero.
	Unknown bool
	// Items holds a list's items, or a map's entries.
	Items []*Value
	// Key is set on an entry of a map.
	Key       *Value
	Condition *Condition

	shape  shape
	text   string
	number float64
}

func (v *Value) String() string {
	if v == nil {
		return ""
	}
	return v.text
}

// Number returns a number's value.
func (v *Value) Number() float64 {
	if v == nil {
		return 0
	}
	return v.number
}

// Int returns a whole number's value.
func (v *Value) Int() int { return int(v.Number()) }

// Bool returns a bool's value.
func (v *Value) Bool() bool { return v.String() == "true" }

// Duration returns a duration's value.
func (v *Value) Duration() time.Duration {
	if v == nil {
		return 0
	}
	d, _ := time.ParseDuration(v.text) // zero if unknown; otherwise the decoder has parsed it
	return d
}

// List returns a list's items or a map's entries.
func (v *Value) List() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}

// Strings returns a list of strings.
func (v *Value) Strings() []string {
	var texts []string
	for _, item := range v.List() {
		texts = append(texts, item.text)
	}
	return texts
}

// HasUnknown reports whether any attribute of b, or an item of one, is unknown.
func (b *Block) HasUnknown() bool {
	return b != nil && slices.ContainsFunc(b.Attrs, func(a Attr) bool { return a.Value.HasUnknown() })
}

// HasUnknown reports whether the value or any item of it is unknown.
func (v *Value) HasUnknown() bool {
	return v.IsUnknown() || slices.ContainsFunc(v.List(), (*Value).HasUnknown)
}

// IsUnknown reports whether the value is written and unknown.
func (v *Value) IsUnknown() bool { return v != nil && v.Unknown }

// Operator joins or negates conditions.
type Operator uint8

// The operators. Call is a leaf.
const (
	Call Operator = iota
	And
	Or
	Not
)

// Condition is a parsed condition. No And is directly inside an And, nor an Or inside an Or.
type Condition struct {
	Operator Operator
	Range    Range
	Operands []*Condition
	// Predicate and Args are set on a Call. Args follow Predicate.Params.
	Predicate *PredicateSpec
	Args      []*Value
}
