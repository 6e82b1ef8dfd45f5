package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A condition is parsed from its syntax and never evaluated; only the
// arguments of its tests are. Any other expression in its place must give a
// string, which is parsed in the same grammar.

func (e hclExpression) condition() *Value {
	p := conditionParser{}
	if !p.isLogic(e.expr) {
		return conditionOf(e.l, e.value())
	}
	c := p.parse(e)
	return &Value{shape: conditionShape, Range: e.at(e.expr.Range()), Condition: c, Unknown: p.incomplete}
}

// conditionOf parses a value that stands for a whole condition.
func conditionOf(l *loader, given *Value) *Value {
	if given.shape == nullShape {
		return given
	}
	p := conditionParser{}
	c := p.parseString(l, given)
	return &Value{shape: conditionShape, Range: given.Range, Condition: c, Unknown: p.incomplete}
}

// conditionParser leaves out each operand that is faulty or unknown, and returns nil if none is left.
type conditionParser struct {
	incomplete bool
	// inString stops a string in a string from being parsed again.
	inString bool
}

func (p *conditionParser) drop() *Condition {
	p.incomplete = true
	return nil
}

// isLogic tells the grammar of conditions from an expression that may give a string.
func (p *conditionParser) isLogic(expr hclsyntax.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return p.isLogic(expr.Expression)
	case *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr:
		return true
	case *hclsyntax.FunctionCallExpr:
		return FindPredicate(expr.Name) != nil || !isFunction(expr.Name)
	case *hclsyntax.ScopeTraversalExpr:
		return FindPredicate(expr.Traversal.RootName()) != nil
	}
	return false
}

const conditionHint = `a condition joins tests such as command_green("tests") with && and ||`

func (p *conditionParser) parse(e hclExpression) *Condition {
	at := e.at(e.expr.Range())
	if !p.isLogic(e.expr) && !p.inString {
		return p.parseString(e.l, e.value())
	}
	switch expr := e.expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return p.parse(e.part(expr.Expression))
	case *hclsyntax.FunctionCallExpr:
		return p.call(e, expr)
	case *hclsyntax.UnaryOpExpr:
		if expr.Op == hclsyntax.OpLogicalNot {
			if operand := p.parse(e.part(expr.Val)); operand != nil {
				return &Condition{Operator: Not, Range: at, Operands: []*Condition{operand}}
			}
			return nil
		}
	case *hclsyntax.BinaryOpExpr:
		switch expr.Op {
		case hclsyntax.OpLogicalAnd:
			return join(And, at, p.parse(e.part(expr.LHS)), p.parse(e.part(expr.RHS)))
		case hclsyntax.OpLogicalOr:
			return join(Or, at, p.parse(e.part(expr.LHS)), p.parse(e.part(expr.RHS)))
		}
	case *hclsyntax.ScopeTraversalExpr:
		if predicate := FindPredicate(expr.Traversal.RootName()); predicate != nil {
			e.l.faults.Add(InvalidValue, at, "%s must be called", predicate.Name).Hintf("write %s", predicate.Signature())
			return p.drop()
		}
	}
	e.l.faults.Add(InvalidValue, at, "this is not a condition").Hint = conditionHint
	return p.drop()
}

// join flattens, so that brackets which change no meaning change no digest.
func join(operator Operator, at Range, left, right *Condition) *Condition {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	case left.Operator != operator:
		left = &Condition{Operator: operator, Operands: []*Condition{left}}
	}
	left.Range = at
	if right.Operator == operator {
		left.Operands = append(left.Operands, right.Operands...)
	} else {
		left.Operands = append(left.Operands, right)
	}
	return left
}

func (p *conditionParser) call(e hclExpression, call *hclsyntax.FunctionCallExpr) *Condition {
	c := &Condition{Range: e.at(call.Range()), Predicate: FindPredicate(call.Name)}
	if c.Predicate == nil {
		fault := e.l.faults.Add(UnknownReference, e.at(call.NameRange), "no test is named %q", call.Name)
		var names []string
		for _, predicate := range Predicates {
			names = append(names, predicate.Name)
		}
		fault.Hintf("the tests are %s", strings.Join(names, ", ")).Suggest(nearest(call.Name, slices.Values(names)))
		return p.drop()
	}
	params := c.Predicate.Params
	if n := len(call.Args); call.ExpandFinal || n > len(params) || n < len(params) && params[n].Required {
		e.l.faults.Add(InvalidValue, c.Range, "%s has the wrong number of arguments", call.Name).Hintf("write %s", c.Predicate.Signature())
		return p.drop()
	}
	for i, arg := range call.Args {
		c.Args = append(c.Args, decoder{&e.l.faults}.convert(e.part(arg).value(), params[i].Type, params[i]))
		p.incomplete = p.incomplete || c.Args[i].Unknown
	}
	return c
}

// parseString parses a condition that is given as a string.
func (p *conditionParser) parseString(l *loader, v *Value) *Condition {
	if v.shape != stringShape && v.shape != anyShape {
		l.faults.Add(InvalidValue, v.Range, "a condition is needed here, not %s", describe(v)).Hint = conditionHint
		return p.drop()
	}
	if v.Unknown {
		return p.drop()
	}
	t := &hclText{l: l, src: v.Range.Source, quoted: quote(v)}
	expr := t.parseExpression(v.text)
	if expr == nil {
		return p.drop()
	}
	p.inString = true
	defer func() { p.inString = false }()
	return p.parse(hclExpression{t, expr, true})
}
