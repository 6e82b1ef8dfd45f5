package lang

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Kind is the word that opens a block.
type Kind string

// The kinds of block. File stands for the top level.
const (
	File      Kind = "file"
	Variable  Kind = "variable"
	Locals    Kind = "locals"
	Protocol  Kind = "protocol"
	Phase     Kind = "phase"
	Cycle     Kind = "cycle"
	Each      Kind = "each"
	Use       Kind = "use"
	Agent     Kind = "agent"
	Command   Kind = "command"
	Loop      Kind = "loop"
	Slot      Kind = "slot"
	Override  Kind = "override"
	Budget    Kind = "budget"
	Workspace Kind = "workspace"
	Memory    Kind = "memory"
	Policy    Kind = "policy"
	Grant     Kind = "grant"
	Rollout   Kind = "rollout"
	Writer    Kind = "writer"
	Test      Kind = "test"
)

// Spec returns the kind's entry in Schema.
func (k Kind) Spec() *BlockSpec {
	return Schema[slices.IndexFunc(Schema, func(s *BlockSpec) bool { return s.Kind == k })]
}

// BlockSpec declares a kind of block.
type BlockSpec struct {
	Kind Kind
	Doc  string
	// Label is nil if the block takes none.
	Label  *AttrSpec
	Attrs  []*AttrSpec
	Blocks []Kind
	// Needs holds those of Blocks that must be written.
	Needs []Kind
	// Repeats lets two blocks side by side have one label.
	Repeats bool
}

// Title names a block of this kind in a message.
func (s *BlockSpec) Title(label string) string {
	switch {
	case s.Kind == File:
		return "the top level"
	case s.Label == nil:
		return string(s.Kind)
	}
	return string(s.Kind) + " " + strconv.Quote(label)
}

// Attr finds an attribute's spec, or returns nil.
func (s *BlockSpec) Attr(name string) *AttrSpec {
	for _, attr := range s.Attrs {
		if attr.Name == name {
			return attr
		}
	}
	return nil
}

func (s *BlockSpec) attrNames() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, attr := range s.Attrs {
			if !yield(attr.Name) {
				return
			}
		}
	}
}

// AttrSpec declares an attribute, a label or a predicate's parameter. The
// decoder enforces Type and Required. The compiler enforces the rest, since
// those must hold of a compiled plan as well.
type AttrSpec struct {
	Name     string
	Type     Type
	Doc      string
	Required bool
	Default  *Value
	// Choices and Format constrain a string, or each string in a collection.
	Choices []string
	Format  Format
	// Min and Max bound a whole number or the length of a list. Max is 0 for no bound.
	// Any other number, and a duration, must be above zero.
	Min, Max int
	// RoleOnly marks an attribute that only a phase with a role takes.
	RoleOnly bool
	// Fault is the code for a missing or bad value, where it is not the usual one.
	Fault Code
}

// Code returns the code for a fault in this attribute, given the usual one.
func (a *AttrSpec) Code(usual Code) Code {
	if a.Fault != "" {
		return a.Fault
	}
	return usual
}

// Type is the type of an attribute, spelled for a message.
type Type string

// The types.
const (
	String        Type = "a string"
	Int           Type = "a whole number"
	Number        Type = "a number"
	Bool          Type = "true or false"
	Duration      Type = `a duration such as "90s" or "2h"`
	Strings       Type = "a list of strings"
	Lists         Type = "a list of lists of strings"
	StringMap     Type = "a map of strings"
	ListMap       Type = "a map of lists of strings"
	ConditionType Type = "a condition"
	// Expression is read by the front end alone, and is not in the tree.
	Expression Type = "an expression"
)

// Format constrains a string.
type Format uint8

// The formats.
const (
	// FreeText is any text.
	FreeText Format = iota
	// Prose is text that is not blank.
	Prose
	// Name is not blank, and has no control characters.
	Name
	// Category is a name that can also be a file's name; in a list, it may be "*".
	Category
	// Glob is a doublestar pattern from the repository's top.
	Glob
	// Path is a path that stays inside the repository.
	Path
	// Revision is a name that git cannot take for an option.
	Revision
)

// PredicateSpec declares a test that a condition can call.
type PredicateSpec struct {
	Name   string
	Doc    string
	Params []*AttrSpec
}

// The names of parameters. Each says what the argument refers to.
const (
	ParamCommand   = "command"
	ParamRole      = "role"
	ParamType      = "type"
	ParamPhase     = "phase"
	ParamAskPhase  = "ask_phase"
	ParamRolePhase = "role_phase"
	ParamCycle     = "cycle"
	ParamCount     = "n"
	ParamWindow    = "window"
)

// FindPredicate returns the entry of Predicates with that name, or nil.
func FindPredicate(name string) *PredicateSpec {
	for _, p := range Predicates {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// Signature reads `reviewer_green(role[, n])`.
func (p *PredicateSpec) Signature() string {
	var params strings.Builder
	for i, param := range p.Params {
		word := param.Name
		if param.Choices != nil {
			word = OneOf(param.Choices)
		}
		if i > 0 {
			word = ", " + word
		}
		if !param.Required {
			word = "[" + word + "]"
		}
		params.WriteString(word)
	}
	return p.Name + "(" + params.String() + ")"
}

func text(s string) *Value { return &Value{shape: stringShape, text: s} }

func boolean(b bool) *Value { return &Value{shape: boolShape, text: strconv.FormatBool(b)} }

func number(n float64) *Value {
	return &Value{shape: numberShape, number: n, text: strconv.FormatFloat(n, 'f', -1, 64)}
}

func list(items ...*Value) *Value { return &Value{shape: listShape, Items: items} }

// spell writes out the members of a closed set.
func spell[W ~string](members ...W) (words []string) {
	for _, member := range members {
		words = append(words, string(member))
	}
	return words
}
