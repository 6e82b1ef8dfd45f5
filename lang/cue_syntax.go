package lang

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
	"github.com/zclconf/go-cty/cty"
)

// cueNode is a value with the places in which it was written.
type cueNode struct {
	value cue.Value
	// written holds the fields or list items that give it, as far as they are known.
	// The first inPlace of them are not behind a reference.
	written []ast.Node
	inPlace int
	// at covers its name, or the start of a list item, and outer does that for the value around it.
	at, outer Range
	// inherited marks a value that is not written where the one around it is.
	inherited bool
}

// cueField is a regular field of a struct, or an item of a list.
type cueField struct {
	name   string
	isItem bool
	cueNode
}

// isHere is false of what a flag, another file or CUE's library put in.
func (f *cueFile) isHere(pos token.Pos) bool {
	return pos.File() != nil && pos.Filename() == cueName && pos.Offset() <= len(f.src.Text)
}

// atPos covers the word or string that starts at pos.
func (f *cueFile) atPos(pos token.Pos) Range {
	if !f.isHere(pos) {
		return f.src.Whole()
	}
	rest := f.src.Text[pos.Offset():]
	size := len(rest) - len(strings.TrimLeftFunc(rest, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '#'
	}))
	if quoted, err := strconv.QuotedPrefix(rest); err == nil {
		size = len(quoted)
	}
	for _, first := range rest {
		size = max(size, len(string(first)))
		break
	}
	return Range{f.src, pos.Offset(), min(pos.Offset()+size, len(f.src.Text))}
}

func (f *cueFile) at(node ast.Node) Range {
	at := f.atPos(node.Pos())
	if end := node.End(); !at.IsWhole() && f.isHere(end) && end.Offset() > at.Start {
		at.End = end.Offset()
	}
	return at
}

func (f *cueFile) holds(node ast.Node, pos token.Pos) bool {
	at := f.at(node)
	return f.isHere(pos) && at.Start <= pos.Offset() && pos.Offset() < at.End
}

// labelName is false of a name that is computed, or a pattern.
func labelName(field *ast.Field) (name string, static bool) {
	name, _, err := ast.LabelName(field.Label)
	return name, err == nil
}

// parts gathers the fields and list literals that an expression spells out.
// It looks behind references last, so that what is written in place comes first.
type parts struct {
	fields   map[string][]ast.Node
	computed []ast.Node
	lists    []*ast.ListLit
	// fixed holds the number of items before the first comprehension of each list.
	fixed map[*ast.ListLit]int
	// inPlace holds those of the fields and items that are not behind a reference.
	inPlace  map[ast.Node]bool
	referred bool
	queue    []ast.Node
}

func partsOf(n cueNode) *parts {
	p := &parts{fields: map[string][]ast.Node{}, fixed: map[*ast.ListLit]int{}, inPlace: map[ast.Node]bool{}}
	for _, node := range n.written {
		if field, ok := node.(*ast.Field); ok {
			node = field.Value
		}
		p.queue = append(p.queue, node)
	}
	seen := map[ast.Node]bool{}
	for taken := 0; len(p.queue) > 0; taken++ {
		node := p.queue[0]
		if p.queue = p.queue[1:]; !seen[node] {
			seen[node], p.referred = true, taken >= max(n.inPlace, 1)
			ast.Walk(node, p.visit, nil)
		}
	}
	return p
}

func (p *parts) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.File, *ast.StructLit, *ast.EmbedDecl, *ast.ParenExpr, *ast.BinaryExpr, *ast.UnaryExpr, *ast.Alias:
		return true
	case *ast.Comprehension:
		ast.Walk(node.Value, p.visit, nil)
	case *ast.ListLit:
		p.lists = append(p.lists, node)
		for _, item := range node.Elts {
			p.inPlace[item] = !p.referred
		}
	case *ast.Ident:
		if target, ok := node.Node.(ast.Expr); ok {
			p.queue = append(p.queue, target)
		}
	case *ast.Field:
		p.inPlace[node] = !p.referred
		if name, static := labelName(node); static {
			p.fields[name] = append(p.fields[name], node)
		} else if _, isPattern := node.Label.(*ast.ListLit); !isPattern {
			p.computed = append(p.computed, node)
		}
	}
	return false
}

// children returns the regular fields or the items of n, even if some of them are faulty.
func (f *cueFile) children(n cueNode) (children []cueField) {
	p := partsOf(n)
	for selector, value := range arcs(n.value) {
		child := cueField{cueNode: cueNode{value: value, at: n.at, outer: n.at}}
		switch selector.LabelType() {
		case cue.StringLabel:
			child.name, child.written = cty.NormalizeString(selector.Unquoted()), p.fields[selector.Unquoted()]
		case cue.IndexLabel:
			child.isItem, child.written = true, p.item(selector.Index())
		default:
			continue
		}
		// What the syntax does not show, such as a field that a pattern or a function brings, CUE may know.
		if source := value.Source(); source != nil && f.isHere(source.Pos()) && child.written == nil {
			child.written = []ast.Node{source}
		}
		if child.written == nil && len(p.computed) == 1 {
			child.written = p.computed
		}
		child.place(f, p)
		children = append(children, child)
	}
	return children
}

// item finds the i-th item in the literals in which no comprehension moves it.
func (p *parts) item(i int) (written []ast.Node) {
	for _, list := range p.lists {
		if i < len(list.Elts) && i < p.fixedItems(list) {
			written = append(written, list.Elts[i])
		}
	}
	return written
}

func (p *parts) fixedItems(list *ast.ListLit) int {
	if _, ok := p.fixed[list]; !ok {
		p.fixed[list] = slices.IndexFunc(append(slices.Clip(list.Elts), &ast.Ellipsis{}), func(item ast.Expr) bool {
			switch item.(type) {
			case *ast.Comprehension, *ast.Ellipsis:
				return true
			}
			return false
		})
	}
	return p.fixed[list]
}

// place picks, of the fields that give a value, the one that holds what CUE settled on.
func (n *cueNode) place(f *cueFile, p *parts) {
	for n.inPlace < len(n.written) && p.inPlace[n.written[n.inPlace]] {
		n.inPlace++
	}
	n.inherited = n.inPlace == 0
	pos := n.value.Pos()
	if len(n.written) == 0 {
		if f.isHere(pos) {
			n.at = f.atPos(pos)
		}
		return
	}
	if n.value.Kind()&^(cue.StructKind|cue.ListKind) != 0 {
		if i := slices.IndexFunc(n.written[:n.inPlace], func(node ast.Node) bool { return f.holds(node, pos) }); i > 0 {
			n.written = slices.Concat(n.written[i:i+1], n.written[:i], n.written[i+1:])
		}
	}
	if field, ok := n.written[0].(*ast.Field); ok {
		n.at = f.at(field.Label)
	} else if f.isHere(n.written[0].Pos()) {
		n.at = f.atPos(n.written[0].Pos())
	}
}

// expression covers what follows the name, with any @tag or @embed.
func (f *cueFile) expression(n cueNode) Range {
	if len(n.written) == 0 {
		return n.at
	}
	at := f.at(n.written[0])
	if field, ok := n.written[0].(*ast.Field); ok {
		at = f.atPos(field.Value.Pos())
		at.End = max(at.End, f.at(field).End)
	}
	if at.IsWhole() {
		return n.at
	}
	return at
}

// origin covers the literal that a string, a number or a bool comes from,
// by way of any references, definitions, comprehensions and defaults.
func (f *cueFile) origin(n cueNode) Range {
	// Of a value with one conjunct, Source gives that; of one with more, the literal.
	source := n.value.Source()
	if field, ok := source.(*ast.Field); ok {
		source = field.Value
	}
	if _, isLiteral := source.(*ast.BasicLit); !isLiteral {
		settled, _ := n.value.Default()
		source = settled.Eval().Unify(f.top).Source()
	}
	switch source.(type) {
	case *ast.BasicLit, *ast.Interpolation:
		if f.isHere(source.Pos()) {
			return f.at(source)
		}
	}
	return f.expression(n)
}

// arcs yields all that is directly in v. Asking for definitions too makes CUE answer for a list, and despite errors.
func arcs(v cue.Value) iter.Seq2[cue.Selector, cue.Value] {
	return func(yield func(cue.Selector, cue.Value) bool) {
		it, err := v.Fields(cue.Definitions(true), cue.Hidden(true))
		for err == nil && it.Next() {
			if !yield(it.Selector(), it.Value()) {
				return
			}
		}
	}
}

// lookup follows a path whose labels are spelled as in CUE. It stops at the last value that exists.
func (f *cueFile) lookup(path []string) (v cue.Value, found bool) {
	v = f.root
	for _, label := range path {
		found = false
		for selector, inner := range arcs(v) {
			if selector.String() == label || selector.LabelType() == cue.StringLabel && selector.Unquoted() == label {
				v, found = inner, true
				break
			}
		}
		if !found {
			break
		}
	}
	return v, found
}
