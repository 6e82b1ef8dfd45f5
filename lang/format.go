package lang

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// formatter lays out one syntax.
type formatter struct {
	// parses reports the faults of text that cannot be laid out.
	parses func(*loader, *Source) bool
	layOut func([]byte) ([]byte, error)
	// essence lists all that the text says, comments included, without its layout.
	essence func([]byte) []string
}

var (
	hclFormatter = formatter{
		parses:  func(l *loader, src *Source) bool { return l.parseHCL(src) != nil },
		layOut:  func(text []byte) ([]byte, error) { return hclwrite.Format(text), nil },
		essence: hclEssence,
	}
	cueFormatter = formatter{
		parses:  cueParses,
		layOut:  func(text []byte) ([]byte, error) { return format.Source(text) },
		essence: cueEssence,
	}
)

// Formatted returns the whole content of a file in the standard layout, with
// its byte order mark and its line ends. It evaluates nothing.
func Formatted(name, content string) (string, Diagnostics) {
	src, faults := Unsaved{RealPath(name): content}.Read(name, MaxFileSize)
	if src == nil {
		return "", faults
	}
	f := hclFormatter
	if src.IsCUE() {
		f = cueFormatter
	}
	if l := new(loader); !f.parses(l, src) {
		return "", l.faults.Sorted()
	}
	text := src.Text
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	laidOut, err := f.settle(text)
	if err == nil && laidOut == src.Text {
		return content, nil
	}
	result := dressLike(content, laidOut)
	// The libraries are not taken on trust: a formatter that changes a plan is worse than none.
	if err != nil || !slices.Equal(f.essence([]byte(text)), f.essence([]byte(NewSource(name, []byte(result)).Text))) {
		faults.Add(InvalidValue, src.Whole(), "this file cannot be formatted without changing what it says").
			Hintf("look for a comment in the middle of an expression, or a stray carriage return")
		return "", faults
	}
	return result, nil
}

// settle repeats the layout until it changes nothing, which for CUE can take a second pass.
func (f formatter) settle(text string) (_ string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	const passes = 5
	for range passes {
		next, err := f.layOut([]byte(text))
		if err != nil || string(next) == text {
			return text, err
		}
		text = string(next)
	}
	return "", fmt.Errorf("the layout still changes after %d passes", passes)
}

// dressLike undoes NewSource. Of mixed line ends, the more common wins.
func dressLike(original, text string) string {
	if lines := strings.Count(original, "\n"); lines == 0 && strings.Contains(original, "\r") {
		text = strings.ReplaceAll(text, "\n", "\r")
	} else if 2*strings.Count(original, "\r\n") > lines {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if strings.HasPrefix(original, "\ufeff") {
		text = "\ufeff" + text
	}
	return text
}

func hclEssence(text []byte) (words []string) {
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos) // a fault is a token too
	for _, t := range tokens {
		words = append(words, string(rune(t.Type))+string(t.Bytes))
	}
	return words
}

func cueParses(l *loader, src *Source) bool {
	f := &cueFile{l: l, src: src}
	syntax, err := parser.ParseFile(cueName, src.Text)
	if err != nil {
		f.syntaxErrors(err)
	}
	return err == nil && !f.tooDeep(syntax)
}

// cueEssence goes by the tree, since CUE's layout also moves commas, indents strings and respells numbers.
func cueEssence(text []byte) []string {
	syntax, err := parser.ParseFile(cueName, text, parser.ParseComments)
	if err != nil {
		return []string{err.Error()}
	}
	var words, unordered []string
	ast.Walk(syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CommentGroup:
			for _, comment := range node.List {
				unordered = append(unordered, strings.TrimSpace(comment.Text))
			}
			return false
		case *ast.ParenExpr:
		case *ast.Interpolation:
			words = append(words, "interpolation")
			unindent(node)
		default:
			words = append(words, reflect.TypeOf(node).String(), cueWord(node))
		}
		return true
	}, func(node ast.Node) {
		if _, isBrackets := node.(*ast.ParenExpr); !isBrackets {
			words = append(words, "end")
		}
	})
	slices.Sort(unordered)
	return append(words, unordered...)
}

// unindent takes from each line of a string the indentation of its closing quotes, as CUE does.
func unindent(text *ast.Interpolation) {
	last, _ := text.Elts[len(text.Elts)-1].(*ast.BasicLit)
	if last == nil || !strings.Contains(last.Value, "\n") {
		return
	}
	indent := strings.TrimRight(last.Value[strings.LastIndexByte(last.Value, '\n'):], `"'#`)
	for i := 0; i < len(text.Elts); i += 2 {
		if piece, ok := text.Elts[i].(*ast.BasicLit); ok {
			piece.Value = strings.ReplaceAll(piece.Value, indent, "\n")
		}
	}
}

// cueWord is what a node says, apart from the nodes inside it.
func cueWord(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Ident:
		return node.Name
	case *ast.Attribute:
		return node.Text
	case *ast.Field:
		return node.Constraint.String()
	case *ast.BinaryExpr:
		return node.Op.String()
	case *ast.UnaryExpr:
		return node.Op.String()
	case *ast.BasicLit:
		var number literal.NumInfo
		if node.Kind != token.STRING && literal.ParseNum(node.Value, &number) == nil {
			value, _, _ := big.ParseFloat(number.String(), 0, 512, big.ToNearestEven)
			if value != nil {
				return fmt.Sprint(node.Kind, value.Text('p', 0), number.Multiplier())
			}
		}
		if text, err := literal.Unquote(node.Value); err == nil {
			return text
		}
		return node.Value
	}
	return ""
}
