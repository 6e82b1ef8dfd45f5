package lang

import (
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// SymbolKind tells variables from locals.
type SymbolKind string

// The kinds of symbol.
const (
	VariableSymbol SymbolKind = "variable"
	LocalSymbol    SymbolKind = "local"
)

var symbolRoots = map[string]SymbolKind{"var": VariableSymbol, "local": LocalSymbol}

// Symbol is a variable or a local.
type Symbol struct {
	Kind  SymbolKind
	Name  string
	Range Range
	Used  bool
	// Unset marks a variable with no default that was given no value.
	Unset bool

	value cty.Value
	// pending is a local's expression until it has been evaluated.
	pending    *hclExpression
	evaluating bool
}

type symbolKey struct {
	kind SymbolKind
	name string
}

// declareSymbols evaluates every variable and local, used or not.
func (l *loader) declareSymbols() {
	for _, raw := range l.blocks {
		switch Kind(raw.kind) {
		case Variable:
			// The decoder reports a missing or repeated name.
			if len(raw.labels) > 0 && l.symbols[symbolKey{VariableSymbol, raw.labels[0].text}] == nil {
				symbol := &Symbol{Kind: VariableSymbol, Name: raw.labels[0].text, Range: raw.labels[0].Range}
				symbol.value = l.variable(symbol, raw)
				l.declare(symbol)
			}
		case Locals:
			for _, attr := range raw.attrs {
				if first := l.symbols[symbolKey{LocalSymbol, attr.name}]; first != nil {
					l.faults.Add(DuplicateName, attr.nameAt, "local %q is declared twice", attr.name).Note(first.Range, "the first is here")
				} else if expr, ok := attr.expr.(hclExpression); ok {
					l.declare(&Symbol{Kind: LocalSymbol, Name: attr.name, Range: attr.nameAt, pending: &expr})
				}
			}
		default:
		}
	}
	for _, symbol := range l.Symbols {
		l.valueOf(symbol, symbol.Range)
	}
}

func (l *loader) declare(symbol *Symbol) {
	if l.symbols == nil {
		l.symbols = map[symbolKey]*Symbol{}
	}
	l.symbols[symbolKey{symbol.Kind, symbol.Name}] = symbol
	l.Symbols = append(l.Symbols, symbol)
}

func (l *loader) valueOf(symbol *Symbol, usedAt Range) cty.Value {
	if symbol.evaluating {
		l.faults.Add(InvalidValue, usedAt, "local %q is defined in terms of itself", symbol.Name)
		return cty.DynamicVal
	}
	if symbol.pending != nil {
		symbol.evaluating = true
		symbol.value = symbol.pending.evaluate()
		symbol.evaluating, symbol.pending = false, nil
	}
	return symbol.value
}

// variable returns the value from --var, or else the default, or else an unknown of the declared type.
func (l *loader) variable(symbol *Symbol, raw *rawBlock) cty.Value {
	attrs := map[string]hclExpression{}
	for _, attr := range raw.attrs {
		if expr, ok := attr.expr.(hclExpression); ok {
			attrs[attr.name] = expr
		}
	}
	declared := cty.DynamicPseudoType
	var optional *typeexpr.Defaults
	if e, ok := attrs["type"]; ok && l.meter.affordType(e.expr) {
		constraint, defaults, diags := typeexpr.TypeConstraintWithDefaults(e.expr)
		e.evaluated(diags, e.expr)
		if !diags.HasErrors() {
			declared, optional = constraint, defaults
		}
	}
	value := cty.UnknownVal(declared.WithoutOptionalAttributesDeep())
	set := func(to cty.Value, at Range, origin string) {
		if !l.meter.affordConversion(to, declared) {
			return
		}
		defer l.busy(at)()
		if optional != nil {
			to = optional.Apply(to)
		}
		if converted, err := convert.Convert(to, declared); err == nil {
			value = converted
		} else {
			l.faults.Add(InvalidValue, at, "%s does not fit the type of variable %q: %s", origin, symbol.Name, err)
		}
	}
	e, hasDefault := attrs["default"]
	if hasDefault {
		set(e.evaluate(), e.at(e.expr.Range()), "the default")
	}
	given, isGiven := l.vars[symbol.Name]
	switch {
	case !isGiven:
		symbol.Unset = !hasDefault
	case declared.IsPrimitiveType() || declared == cty.DynamicPseudoType:
		set(cty.StringVal(given), symbol.Range, "the value from --var")
	default:
		// As in Terraform, a list or a map is written as an expression.
		t := &hclText{l: l, src: symbol.Range.Source, quoted: &quotation{within: symbol.Range}}
		before := len(l.faults)
		if expr := t.parseExpression(given); expr != nil {
			set(hclExpression{t, expr, true}.evaluate(), symbol.Range, "the value from --var")
		}
		for _, fault := range l.faults[before:] {
			fault.Hintf(`--var takes a %s as an expression, such as '%s=["a", "b"]' or '%[2]s={a = "b"}'`, typeexpr.TypeString(declared), symbol.Name)
		}
	}
	return value
}

// Reference is how an expression names the symbol.
func (s *Symbol) Reference() string {
	for root, kind := range symbolRoots {
		if kind == s.Kind {
			return root + "." + s.Name
		}
	}
	return s.Name
}
