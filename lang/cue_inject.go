package lang

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"unicode/utf8"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
)

// @tag and @embed mean what they mean to the cue command: a value is unified
// with the field. CUE's own loader would do that too, but it wants a module,
// reads files without saying which, and brings a registry client with it.

// cueTag is a field that --var can set.
type cueTag struct {
	name string
	at   Range
	path []string
}

// inject is false after a fault that leaves the file's values in doubt.
func (f *cueFile) inject(syntax *ast.File) (tags []cueTag, ok bool) {
	syntax.Decls = slices.DeleteFunc(syntax.Decls, func(decl ast.Decl) bool {
		attr, ok := decl.(*ast.Attribute)
		return ok && attr.Text == "@extern(embed)"
	})
	var around []ast.Node
	replaced := map[ast.Node]ast.Node{}
	ast.Walk(syntax, func(node ast.Node) bool {
		around = append(around, node)
		return true
	}, func(node ast.Node) {
		defer func() { around = around[:len(around)-1] }()
		attr, ok := node.(*ast.Attribute)
		if !ok || attr.Name() != "tag" && attr.Name() != "embed" {
			return
		}
		field, onField := around[len(around)-2].(*ast.Field)
		var given ast.Expr
		if !onField {
			f.fault(InvalidValue, f.at(attr), "@%s must follow the value of a field", attr.Name()).Hintf("write _name: string %s", attr.Text)
		} else if attr.Name() == "embed" {
			given = f.embed(attr)
		} else if tag, ok := f.tag(attr, around); ok {
			tags = append(tags, tag)
			given = f.tagValue(tag, attr, field)
		}
		if given != nil {
			both := &ast.BinaryExpr{X: field.Value, Op: token.AND, Y: given}
			replaced[field.Value], field.Value = both, both
		}
	})
	// A reference points at the value of its field.
	ast.Walk(syntax, nil, func(node ast.Node) {
		for ident, ok := node.(*ast.Ident); ok && replaced[ident.Node] != nil; {
			ident.Node = replaced[ident.Node]
		}
	})
	return tags, f.failures == 0
}

// arguments has CUE split an attribute, which it does only for one on a value.
func (f *cueFile) arguments(attr *ast.Attribute) *cue.Attribute {
	holder := &ast.Field{Label: ast.NewIdent("a"), Value: ast.NewNull(), Attrs: []*ast.Attribute{attr}}
	return new(f.ctx.BuildExpr(ast.NewStruct(holder)).LookupPath(cue.MakePath(cue.Str("a"))).Attribute(attr.Name()))
}

func (f *cueFile) tag(attr *ast.Attribute, around []ast.Node) (cueTag, bool) {
	tag := cueTag{at: f.at(attr)}
	if tag.name, _ = f.arguments(attr).String(0); !ast.IsValidIdent(tag.name) {
		f.fault(InvalidValue, tag.at, "@tag needs a name of letters, digits and _").Hintf("write @tag(NAME) or @tag(NAME,type=int)")
		return tag, false
	}
	for _, node := range around {
		fixed := true
		switch node := node.(type) {
		case *ast.ListLit, *ast.Comprehension:
			fixed = false
		case *ast.Field:
			name, static := labelName(node)
			tag.path, fixed = append(tag.path, name), static && node.Constraint == token.ILLEGAL
		}
		if !fixed {
			f.fault(InvalidValue, tag.at, "CUE allows no @tag in a list, a comprehension, a pattern or a field marked ? or !").
				Hintf("write _%s: … %s at the top level, and refer to it here", tag.name, attr.Text)
			return tag, false
		}
	}
	return tag, true
}

// tagValue returns nil if --var gives none.
func (f *cueFile) tagValue(tag cueTag, attr *ast.Attribute, field *ast.Field) ast.Expr {
	kind, stated, _ := f.arguments(attr).Lookup(1, "type")
	if !stated {
		kind = impliedType(field.Value)
	}
	if kinds := []string{"string", "int", "number", "bool"}; !slices.Contains(kinds, kind) {
		f.fault(InvalidValue, tag.at, "the type of a tag cannot be %q", kind).Hintf("it is %s", OneOf(kinds))
		return nil
	}
	given, isGiven := f.l.vars[tag.name]
	switch {
	case !isGiven || !f.l.meter.afford(len(given)):
		return nil
	case kind == "string" && utf8.ValidString(given):
		return ast.NewString(given)
	case kind == "bool":
		if b, err := strconv.ParseBool(given); err == nil {
			return ast.NewBool(b)
		}
	case kind != "string" && f.l.meter.afford(unaffordable):
		expr, err := parser.ParseExpr("--var", given)
		operand := expr
		if signed, ok := expr.(*ast.UnaryExpr); ok && signed.Op == token.SUB {
			operand = signed.X
		}
		if lit, ok := operand.(*ast.BasicLit); ok && err == nil && (lit.Kind == token.INT || lit.Kind == token.FLOAT && kind == "number") {
			if f.numbersInRange(expr, tag.at) {
				return expr
			}
			return nil
		}
	}
	f.fault(InvalidValue, tag.at, "the value from --var does not fit the type of variable %q: %s is required", tag.name, kind)
	return nil
}

// impliedType spares `int @tag(n)` the type=int that the cue command asks for.
func impliedType(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		if expr.Name == "int" || expr.Name == "number" || expr.Name == "bool" {
			return expr.Name
		}
	case *ast.ParenExpr:
		return impliedType(expr.X)
	case *ast.BinaryExpr:
		if kind := impliedType(expr.X); kind != "string" {
			return kind
		}
		return impliedType(expr.Y)
	}
	return "string"
}

// declare makes a variable of each name that tags have. HCL's var cannot see it.
func (f *cueFile) declare(tags []cueTag) {
	symbols := map[string]*Symbol{}
	for _, tag := range tags {
		if symbols[tag.name] == nil {
			symbols[tag.name] = &Symbol{Kind: VariableSymbol, Name: tag.name, Range: tag.at, Used: true}
			f.l.Symbols = append(f.l.Symbols, symbols[tag.name])
		}
		_, isGiven := f.l.vars[tag.name]
		v, found := f.lookup(tag.path)
		if v, _ = v.Default(); !isGiven && !isConflict(v.Err()) && (!found || !v.IsConcrete()) {
			symbols[tag.name].Unset, f.unset = true, true
		}
	}
}

// embed returns nil after a fault.
func (f *cueFile) embed(attr *ast.Attribute) ast.Expr {
	args := f.arguments(attr)
	file, _, _ := args.Lookup(0, "file")
	kind, stated, _ := args.Lookup(0, "type")
	// With no type, the cue command would decode these.
	isData := slices.Contains([]string{".json", ".yaml", ".yml", ".toml"}, path.Ext(file))
	if file == "" || stated && kind != "text" || !stated && isData {
		f.fault(InvalidValue, f.at(attr), "@embed takes one file, as text").
			Hintf(`write @embed(file="prompt.md",type=text); the encoding packages can decode the text`)
		return nil
	}
	src, err := f.l.input(f.src, file)
	if unread, ok := errors.AsType[*readError](err); ok {
		f.failures++
		unread.report(&f.l.faults, f.at(attr))
		return nil
	}
	return ast.NewString(src.Text)
}
