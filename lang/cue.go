package lang

import (
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
	"github.com/zclconf/go-cty/cty"
)

// CUE evaluates a whole file at once, and the result is then read as blocks
// (cue_blocks.go) and values (cue_values.go). A CUE value has many origins and
// tells little of them, so the reader follows the syntax alongside it
// (cue_syntax.go) to find the line that the user would change.

// cueName is what CUE calls the file. It tells positions in the file from all others.
const cueName = "plan"

// cueFile holds the state of reading one file.
type cueFile struct {
	l    *loader
	src  *Source
	ctx  *cue.Context
	root cue.Value
	// top is CUE's _, which unifies with everything.
	top cue.Value
	// unset says that some tag has no value, so that other values may be waiting for it.
	unset bool
	// undecided counts the structs around the current value whose fields are not all known yet.
	undecided int
	// reported holds CUE's errors, which it repeats in every value that depends on them.
	reported map[string]bool
	// failures counts the faults met, repeats included.
	failures int
}

// newCUEContext does without package cuecontext. That one links the tool packages
// and protocol buffers, which adds 8 MB, and a millisecond to the start of every command.
func newCUEContext() *cue.Context {
	var r cue.Runtime            //nolint:staticcheck // the only other way to a context
	_, _ = r.BuildInstances(nil) //nolint:staticcheck // it initialises r, and with nothing to build cannot fail
	return (*cue.Context)(&r)
}

func (l *loader) parseCUE(src *Source) *rawBlock {
	if !l.meter.afford(len(src.Text) * cueBytePrice) {
		return nil
	}
	f := &cueFile{l: l, src: src, reported: map[string]bool{}}
	syntax, err := parser.ParseFile(cueName, src.Text)
	if err != nil {
		f.syntaxErrors(err)
		return nil
	}
	if f.tooDeep(syntax) || !f.numbersInRange(syntax, f.src.Whole()) || !f.importsAllowed(syntax) || !l.meter.affordCUE(syntax) {
		return nil
	}
	f.ctx = newCUEContext()
	f.top = f.ctx.BuildExpr(ast.NewIdent("_"))
	tags, ok := f.inject(syntax)
	if !ok {
		return nil
	}
	f.root = f.ctx.BuildFile(syntax)
	f.declare(tags)
	top := f.block(cueNode{value: f.root, written: []ast.Node{syntax}, inPlace: 1, at: src.Whole()}, File.Spec(), "")
	// Hidden fields and definitions are not read, but a conflict in one is still a fault.
	f.conflicts(f.root.Validate(), cueNode{at: src.Whole()}, InvalidValue)
	return top
}

// fault is Diagnostics.Add for every fault that this front end finds itself.
func (f *cueFile) fault(code Code, at Range, format string, args ...any) *Diagnostic {
	f.failures++
	return f.l.faults.Add(code, at, format, args...)
}

// syntaxErrors reports only the first, since the parser's recovery is a guess.
func (f *cueFile) syntaxErrors(err error) {
	first := errors.Errors(err)[0]
	if at := f.atPos(first.Position()); strings.Contains(first.Error(), "maximum nesting depth") {
		f.fault(LimitExceeded, at, tooNested, MaxNesting)
	} else if fault := f.fault(Syntax, at, "%s", first); strings.Contains(first.Error(), "expected label or ':'") {
		fault.Hintf("in a .cue file every name ends in a colon: agent: claude: harness: \"claude\"")
	}
}

// tooDeep counts a struct in a list as one level with it, so that steps nest as deep as they do in HCL.
func (f *cueFile) tooDeep(syntax *ast.File) (found bool) {
	type level struct {
		isList           bool
		depth, operators int
	}
	open := []level{{}}
	ast.Walk(syntax, func(node ast.Node) bool {
		if found {
			return false
		}
		outer := open[len(open)-1]
		inner := level{depth: outer.depth, operators: outer.operators}
		switch node.(type) {
		case *ast.StructLit:
			if !outer.isList {
				inner.depth++
			}
		case *ast.ListLit:
			inner.isList = true
			inner.depth++
		case *ast.ParenExpr, *ast.UnaryExpr, *ast.CallExpr, *ast.Interpolation:
			inner.depth++
		case *ast.BinaryExpr, *ast.SelectorExpr, *ast.IndexExpr, *ast.SliceExpr:
			inner.operators++
		}
		if inner.depth > MaxNesting {
			f.fault(LimitExceeded, f.atPos(node.Pos()), tooNested, MaxNesting)
		} else if inner.operators > maxOperators {
			f.fault(LimitExceeded, f.atPos(node.Pos()), tooManyOperators, maxOperators)
		}
		if found = f.failures > 0; !found {
			open = append(open, inner)
		}
		return !found
	}, func(ast.Node) { open = open[:len(open)-1] })
	return found
}

// numbersInRange is needed because CUE drops an exponent that is too large for it, and says nothing.
func (f *cueFile) numbersInRange(syntax ast.Node, otherwise Range) bool {
	ast.Walk(syntax, nil, func(node ast.Node) {
		if lit, ok := node.(*ast.BasicLit); ok && lit.Kind == token.FLOAT {
			if n, err := cty.ParseNumberVal(strings.ReplaceAll(lit.Value, "_", "")); err != nil || isOutOfRange(n) {
				at := otherwise
				if f.isHere(lit.Pos()) {
					at = f.at(lit)
				}
				f.fault(LimitExceeded, at, outOfRange)
			}
		}
	})
	return f.failures == 0
}

// importsAllowed says in plain words what CUE would call an undefined package.
func (f *cueFile) importsAllowed(syntax *ast.File) bool {
	for spec := range syntax.ImportSpecs() {
		path, _ := strconv.Unquote(spec.Path.Value)
		if first, _, _ := strings.Cut(path, "/"); first == "tool" {
			f.fault(UnknownReference, f.at(spec), "a plan cannot import %q: it runs nothing while it is read", path).
				Hintf("declare a command, or pass the value with --var")
		} else if strings.Contains(path, ".") {
			f.fault(UnknownReference, f.at(spec), "a plan cannot import %q: only CUE's standard library is at hand", path).
				Hintf(`to share declarations, name the file in a field: imports: ["other.cue"]`)
		}
	}
	return f.failures == 0
}
