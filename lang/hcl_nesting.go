package lang

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// HCL parses and evaluates by recursion, and a stack overflow cannot be
// recovered from. Its lexer does not recurse, so depth is measured on tokens
// first. Lexing is most of the cost of a parse, so a glance at the bytes
// decides whether to measure at all.

// maxOperators bounds a chain such as 1+1+1…, which is as deep to evaluate as it is long.
const maxOperators = 10_000

type lexer func(src []byte, filename string, start hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// tooDeep reports text that is not safe to parse.
func (t *hclText) tooDeep(data []byte, lex lexer) bool {
	if !mayBeDeep(data) {
		return false
	}
	// A token takes a hundred bytes, so longer and longer beginnings are tried before the whole.
	for _, part := range []int{len(data) / 256, len(data) / 16} {
		head := data[:part]
		// Cut short, a comment would be read as code.
		opened := bytes.LastIndex(head, []byte("/*"))
		if (opened < 0 || bytes.Contains(head[opened+2:], []byte("*/"))) && t.measureDepth(head, lex) {
			return true
		}
	}
	return t.measureDepth(data, lex)
}

func (t *hclText) measureDepth(data []byte, lex lexer) (tooDeep bool) {
	tokens, _ := lex(data, "", hcl.InitialPos) // the parser reports the lexer's faults
	gauge := depthGauge{open: []level{{closer: hclsyntax.TokenEOF, endsAtNewline: true}}}
	for i := range tokens {
		gauge.step(&tokens[i])
		switch {
		case gauge.depth+gauge.prefixes > MaxNesting:
			t.l.faults.Add(LimitExceeded, t.at(tokens[i].Range), tooNested, MaxNesting)
		case gauge.operators > maxOperators:
			t.l.faults.Add(LimitExceeded, t.at(tokens[i].Range), tooManyOperators, maxOperators)
		default:
			continue
		}
		return true
	}
	return false
}

// mayBeDeep knows nothing of strings or comments, so brackets in them can hide
// depth from it. But each level of recursion needs one of the bytes counted as
// marks, and text with few of those is safe to parse whatever it holds.
func mayBeDeep(data []byte) bool {
	const safeMarks = 5000
	var marks, depth, deepest, unclosed int
	var last byte
	for _, c := range data {
		switch c {
		case ' ', '\t', '\n':
			continue
		case '(', '[', '{':
			marks++
			depth++
			deepest = max(deepest, depth)
			if last == '%' {
				unclosed++
			}
		case ')', ']', '}':
			depth = max(0, depth-1)
		case '!', '?':
			marks++
			unclosed++
		case '-', '=':
			if last == c {
				unclosed++
			}
			if last == c || c == '-' {
				marks++
			}
		case '+', '*', '/', '%', '&', '|', '<', '>':
			marks++
		}
		last = c
	}
	return marks > safeMarks || deepest+unclosed >= MaxNesting
}

// level is an open bracket or string, with its share of the gauge's totals.
type level struct {
	closer           hclsyntax.TokenType
	weight           int // the bracket, and the prefix operators before it
	chain, operators int // of the current expression; chain counts ?: and template directives
	endsAtNewline    bool
}

type depthGauge struct {
	open             []level
	depth, operators int
	// prefixes counts the run of ! and - that ends at the current token.
	prefixes int
	last     hclsyntax.TokenType
}

func (g *depthGauge) top() *level { return &g.open[len(g.open)-1] }

func (g *depthGauge) step(token *hclsyntax.Token) {
	prefixes := 0
	switch token.Type {
	case hclsyntax.TokenNewline, hclsyntax.TokenComment:
		if g.top().endsAtNewline && token.Bytes[len(token.Bytes)-1] == '\n' {
			g.endExpression()
		}
		return
	case hclsyntax.TokenComma:
		g.endExpression()
	case hclsyntax.TokenBang, hclsyntax.TokenMinus:
		prefixes = g.prefixes + 1
		g.operator()
	case hclsyntax.TokenQuestion:
		g.chain(1)
	case hclsyntax.TokenOParen:
		g.push(hclsyntax.TokenCParen, 1)
	case hclsyntax.TokenOBrack:
		g.operator() // it may be an index
		g.push(hclsyntax.TokenCBrack, 1)
	case hclsyntax.TokenOBrace:
		g.push(hclsyntax.TokenCBrace, 1)
		g.top().endsAtNewline = true
	case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		g.push(hclsyntax.TokenTemplateSeqEnd, 1)
	case hclsyntax.TokenOQuote:
		g.push(hclsyntax.TokenCQuote, 0)
	case hclsyntax.TokenOHeredoc:
		g.push(hclsyntax.TokenCHeredoc, 0)
	case hclsyntax.TokenIdent:
		g.keyword(string(token.Bytes))
	case hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd,
		hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan,
		hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		g.operator()
	case g.top().closer:
		g.endExpression()
		g.depth -= g.top().weight
		g.open = g.open[:len(g.open)-1]
	default:
	}
	g.prefixes, g.last = prefixes, token.Type
}

func (g *depthGauge) keyword(word string) {
	if g.last == hclsyntax.TokenOBrace && word == "for" {
		g.top().endsAtNewline = false
	}
	if g.last != hclsyntax.TokenTemplateControl {
		return
	}
	// A directive nests in the template around its %{ }.
	template := &g.open[len(g.open)-2]
	if word == "if" || word == "for" {
		template.chain++
		g.depth++
	} else if (word == "endif" || word == "endfor") && template.chain > 0 {
		template.chain--
		g.depth--
	}
}

func (g *depthGauge) push(closer hclsyntax.TokenType, weight int) {
	g.open = append(g.open, level{closer: closer, weight: weight + g.prefixes})
	g.depth += weight + g.prefixes
}

func (g *depthGauge) chain(by int) {
	g.top().chain += by
	g.depth += by
}

func (g *depthGauge) operator() {
	g.top().operators++
	g.operators++
}

func (g *depthGauge) endExpression() {
	g.chain(-g.top().chain)
	g.operators -= g.top().operators
	g.top().operators = 0
}
