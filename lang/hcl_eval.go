package lang

import (
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// hclExpression implements expression.
type hclExpression struct {
	*hclText
	expr hclsyntax.Expression
	// constant forbids var and local.
	constant bool
}

func (e hclExpression) part(expr hclsyntax.Expression) hclExpression {
	e.expr = expr
	return e
}

func (e hclExpression) value() *Value {
	if tuple, ok := e.expr.(*hclsyntax.TupleConsExpr); ok {
		// Item by item, so that each has its own range and one fault hides no other.
		v := &Value{shape: listShape, Range: e.at(tuple.Range()), Items: make([]*Value, len(tuple.Exprs))}
		for i, item := range tuple.Exprs {
			v.Items[i] = e.part(item).value()
		}
		return v
	}
	return e.neutral(e.evaluate(), e.expr, deepestType)
}

// evaluate gives cty.DynamicVal after a fault.
func (e hclExpression) evaluate() cty.Value {
	switch expr := e.expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if !isOutOfRange(expr.Val) {
			return expr.Val
		}
	case *hclsyntax.TemplateExpr:
		if expr.IsStringLiteral() {
			return expr.Parts[0].(*hclsyntax.LiteralValueExpr).Val
		}
	}
	// A chain of locals is followed by recursion, and is paid for on the way down.
	if !e.l.meter.afford(nodePrice) {
		return cty.DynamicVal
	}
	scope, ok := e.scope()
	if !ok {
		return cty.DynamicVal
	}
	return e.evaluateIn(e.expr, scope)
}

func (t *hclText) evaluateIn(expr hclsyntax.Expression, scope map[string]cty.Value) cty.Value {
	defer t.l.busy(t.at(expr.Range()))()
	ctx, before := &hcl.EvalContext{}, len(t.l.faults)
	var objects []*hclsyntax.ObjectConsExpr
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			ctx = t.withFunctions()
		case *hclsyntax.ObjectConsExpr:
			objects = append(objects, node)
		case *hclsyntax.LiteralValueExpr:
			if isOutOfRange(node.Val) {
				t.l.faults.Add(LimitExceeded, t.at(node.Range()), outOfRange)
			}
		}
		return nil
	})
	if len(t.l.faults) > before || !t.l.meter.affordHCL(expr, scope) {
		return cty.DynamicVal
	}
	ctx = ctx.NewChild()
	ctx.Variables = scope
	v, diags := expr.Value(ctx)
	if diags.HasErrors() {
		t.evaluated(diags, expr)
		return cty.DynamicVal
	}
	// Some functions answer null with unknown. Only an unset variable may do that, or a stand-in would be compiled.
	if !v.IsWhollyKnown() && cty.ObjectVal(scope).IsWhollyKnown() {
		t.l.faults.Add(InvalidValue, t.at(expr.Range()), "this expression has no value").Hintf("look for a null among the arguments")
	}
	for _, object := range objects {
		t.repeatedKeys(object, ctx)
	}
	return v
}

// repeatedKeys reports what HCL would settle silently, by keeping the last.
func (t *hclText) repeatedKeys(object *hclsyntax.ObjectConsExpr, ctx *hcl.EvalContext) {
	seen := map[string]hcl.Range{}
	for _, item := range object.Items {
		key, ok := keyOf(item, ctx)
		if first, repeated := seen[key]; ok && repeated {
			t.l.faults.Add(DuplicateName, t.at(item.KeyExpr.Range()), keySetTwice, key).Note(t.at(first), "the first is here")
		} else if ok {
			seen[key] = item.KeyExpr.Range()
		}
	}
}

func keyOf(item hclsyntax.ObjectConsItem, ctx *hcl.EvalContext) (string, bool) {
	key, diags := item.KeyExpr.Value(ctx)
	key, err := convert.Convert(key, cty.String)
	if diags.HasErrors() || err != nil || !key.IsKnown() || key.IsNull() {
		return "", false
	}
	return key.AsString(), true
}

// scope evaluates the variables and locals that the expression names, and no others.
func (e hclExpression) scope() (scope map[string]cty.Value, ok bool) {
	ok = true
	named := map[string]map[string]cty.Value{}
	for _, ref := range e.expr.Variables() {
		symbol := e.symbol(ref)
		if symbol == nil {
			ok = false
			continue
		}
		root := ref.RootName()
		if named[root] == nil {
			named[root] = map[string]cty.Value{}
		}
		symbol.Used = true
		named[root][symbol.Name] = e.l.valueOf(symbol, e.at(ref.SourceRange()))
	}
	scope = map[string]cty.Value{}
	for root, values := range named {
		scope[root] = cty.ObjectVal(values)
	}
	return scope, ok
}

// symbol returns nil after reporting a fault.
func (e hclExpression) symbol(ref hcl.Traversal) *Symbol {
	at, faults := e.at(ref.SourceRange()), &e.l.faults
	kind, isSymbol := symbolRoots[ref.RootName()]
	if !isSymbol {
		fault := faults.Add(UnknownReference, at, "nothing is named %s", ref.RootName())
		if inTemplate(at) {
			fault.Hintf("write $${%s} for the text itself; a variable is ${var.NAME}", at.Text())
		} else {
			fault.Hintf("write %q for a string; a variable is var.NAME", at.Text())
		}
		return nil
	}
	name, ok := firstStep(ref)
	switch {
	case !ok:
		faults.Add(InvalidValue, at, "%s needs a name after it", ref.RootName()).Hintf("write %s.NAME", ref.RootName())
	case e.constant:
		faults.Add(InvalidValue, at, "variables and locals cannot be used here").Hintf("write the value itself")
	case e.l.symbols[symbolKey{kind, name}] != nil:
		return e.l.symbols[symbolKey{kind, name}]
	case !e.l.Top.Partial:
		faults.Add(UnknownReference, at, "no %s is named %q", kind, name).Suggest(faults.Spelling(name, func(yield func(string) bool) {
			for key := range maps.Keys(e.l.symbols) {
				if key.kind == kind && !yield(key.name) {
					return
				}
			}
		}))
	}
	return nil
}

func inTemplate(at Range) bool { return at.Start >= 2 && at.Source.Text[at.Start-2:at.Start] == "${" }

// firstStep returns the b of a.b or a["b"].
func firstStep(ref hcl.Traversal) (string, bool) {
	if len(ref) > 1 {
		switch step := ref[1].(type) {
		case hcl.TraverseAttr:
			return cty.NormalizeString(step.Name), true
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString(), true
			}
		}
	}
	return "", false
}

// neutral turns the value of expr into a Value, down to the given depth. Its
// parts have their own ranges as far as expr spells them out.
func (t *hclText) neutral(value cty.Value, expr hclsyntax.Expression, depth int) *Value {
	v := &Value{shape: shapeOf(value.Type()), Unknown: !value.IsKnown()}
	switch {
	case v.Unknown:
	case value.IsNull():
		v.shape = nullShape
	case v.shape == stringShape:
		v.text = value.AsString()
	case v.shape == boolShape:
		v = boolean(value.True())
	case isOutOfRange(value):
		t.l.faults.Add(LimitExceeded, t.at(expr.Range()), outOfRange)
		v = &Value{Unknown: true}
	case v.shape == numberShape:
		v.setNumber(value)
	case depth > 0:
		v.Items = t.items(value, expr, depth-1)
	}
	v.Range = t.at(expr.Range())
	return v
}

func (t *hclText) items(value cty.Value, expr hclsyntax.Expression, depth int) []*Value {
	entries := map[string]hclsyntax.ObjectConsItem{}
	if object, ok := expr.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			if key, ok := keyOf(item, nil); ok {
				entries[key] = item
			}
		}
	}
	tuple, _ := expr.(*hclsyntax.TupleConsExpr)
	var items []*Value
	for key, element := range value.Elements() {
		written := hclsyntax.ObjectConsItem{KeyExpr: expr, ValueExpr: expr}
		isEntry := shapeOf(value.Type()) == mapShape
		if isEntry && entries[key.AsString()].KeyExpr != nil {
			written = entries[key.AsString()]
		} else if tuple != nil && len(tuple.Exprs) == value.LengthInt() {
			written.ValueExpr = tuple.Exprs[len(items)]
		}
		item := t.neutral(element, written.ValueExpr, depth)
		if isEntry {
			item.Key = t.neutral(key, written.KeyExpr, 0)
		}
		items = append(items, item)
	}
	return items
}

func shapeOf(t cty.Type) shape {
	switch {
	case t == cty.String:
		return stringShape
	case t == cty.Number:
		return numberShape
	case t == cty.Bool:
		return boolShape
	case t.IsListType() || t.IsTupleType() || t.IsSetType():
		return listShape
	case t.IsMapType() || t.IsObjectType():
		return mapShape
	}
	return anyShape
}
