package lang

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Work is paid for before it is done, in units of about a byte. Only what is
// known to cost no more than its operands has a price, and the allowance is so
// small that even the libraries' quadratic corners are quick. Going over it is
// no fault: it only moves the load to a worker.
const (
	allowance    = 256 << 10
	nodePrice    = 64
	cueBytePrice = 4
	unaffordable = allowance + 1
)

// meter counts what has been spent. A nil meter affords everything.
type meter struct{ spent int }

// afford reports whether to go on. Once it has said no, it always does.
func (m *meter) afford(price int) bool {
	if m == nil {
		return true
	}
	m.spent = min(m.spent+price, unaffordable)
	return m.spent <= allowance
}

// loadIfCheap leaves a library's panic to the worker too, where it becomes a fault.
func loadIfCheap(r request) (program *Program, faults Diagnostics, ok bool) {
	defer func() { _ = recover() }()
	l := &loader{vars: r.vars, unsaved: r.unsaved, meter: &meter{}}
	program, faults = l.load(r.root)
	return program, faults, l.meter.afford(0)
}

// cheapFunctions give no more than they take. The two that read a file pay for it then.
var cheapFunctions = []string{"file", "templatefile", "chomp", "concat", "length", "lower", "merge", "trimspace", "upper"}

func (m *meter) affordHCL(expr hclsyntax.Expression, scope map[string]cty.Value) bool {
	if m != nil {
		_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
			if m.afford(nodePrice) && !m.isCheap(node, scope) {
				m.afford(unaffordable)
			}
			return nil
		})
	}
	return m.afford(0)
}

// isCheap pays for the values that the node brings in.
func (m *meter) isCheap(node hclsyntax.Node, scope map[string]cty.Value) bool {
	switch node := node.(type) {
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr,
		*hclsyntax.ObjectConsKeyExpr, *hclsyntax.ParenthesesExpr:
		return true
	case *hclsyntax.LiteralValueExpr:
		return m.affordValue(node.Val)
	case *hclsyntax.ScopeTraversalExpr:
		// A string that indexes a list is read as a number, of any size.
		indexes := slices.ContainsFunc(node.Traversal, func(step hcl.Traverser) bool {
			index, ok := step.(hcl.TraverseIndex)
			return ok && (index.Key.Type() != cty.Number || !m.affordValue(index.Key))
		})
		value, named := scope[node.Traversal.RootName()]
		return !indexes && (!named || m.affordValue(value))
	case *hclsyntax.FunctionCallExpr:
		return slices.Contains(cheapFunctions, node.Name)
	case *hclsyntax.BinaryOpExpr:
		return slices.Contains([]*hclsyntax.Operation{hclsyntax.OpEqual, hclsyntax.OpNotEqual, hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr}, node.Op)
	case *hclsyntax.ConditionalExpr:
		// To find one type for two collections can take far longer than to read them.
		return isScalar(node.TrueResult) && isScalar(node.FalseResult)
	}
	return false
}

func isScalar(expr hclsyntax.Expression) bool {
	switch expr.(type) {
	case *hclsyntax.LiteralValueExpr, *hclsyntax.TemplateExpr:
		return true
	}
	return false
}

func (m *meter) affordValue(v cty.Value) bool {
	switch {
	case !m.afford(nodePrice) || !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		m.afford(len(v.AsString()))
	case v.Type() == cty.Number:
		// To spell it takes a digit for every few bits of its exponent.
		exponent := v.AsBigFloat().MantExp(nil)
		m.afford(min(max(exponent, -exponent), allowance/nodePrice) * nodePrice)
	case v.CanIterateElements():
		for key, element := range v.Elements() {
			if !m.affordValue(key) || !m.affordValue(element) {
				break
			}
		}
	}
	return m.afford(0)
}

// affordType refuses a type with defaults, since those are expressions.
func (m *meter) affordType(expr hclsyntax.Expression) bool {
	_, diags := typeexpr.TypeConstraint(expr)
	return !diags.HasErrors() || m.afford(unaffordable)
}

// affordConversion is for giving a variable its type.
func (m *meter) affordConversion(v cty.Value, to cty.Type) bool {
	flat := to.IsPrimitiveType() || to == cty.DynamicPseudoType || to.Equals(cty.List(cty.String)) || to.Equals(cty.Map(cty.String))
	return m == nil || flat && m.affordValue(v) || m.afford(unaffordable)
}

// affordCUE accepts plain data alone: one reference can double the work, and one disjunction too.
func (m *meter) affordCUE(file *ast.File) bool {
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.StructLit, *ast.ListLit, *ast.Attribute:
			return true
		case *ast.Package:
			return false
		case *ast.Field:
			if _, static := labelName(node); static {
				ast.Walk(node.Value, visit, nil)
				return false
			}
		case *ast.BasicLit:
			if node.Kind != token.FLOAT || isPlainDecimal(node.Value) {
				return false
			}
		}
		return m.afford(unaffordable)
	}
	if m != nil {
		ast.Walk(file, visit, nil)
	}
	return m.afford(0)
}

func isPlainDecimal(literal string) bool { return strings.Trim(literal, "0123456789") == "." }
