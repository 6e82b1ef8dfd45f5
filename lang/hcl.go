package lang

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// hclText is a piece of HCL: a file, a template, a --var or a condition in a string.
type hclText struct {
	l   *loader
	src *Source
	// quoted is set if the text is not all of src, but a value that comes from it.
	quoted *quotation
	// isTemplate marks a file that templatefile read.
	isTemplate bool
	// functions is made on the first call.
	functions *hcl.EvalContext
}

func (t *hclText) at(r hcl.Range) Range {
	if t.quoted != nil {
		return t.quoted.at(r.Start.Byte, r.End.Byte)
	}
	size := len(t.src.Text)
	start := min(r.Start.Byte, size)
	return Range{t.src, start, min(max(r.End.Byte, start+1), size)}
}

func (l *loader) parseHCL(src *Source) *rawBlock {
	t := &hclText{l: l, src: src}
	data := []byte(src.Text)
	if t.tooDeep(data, hclsyntax.LexConfig) {
		return nil
	}
	file, diags := hclsyntax.ParseConfig(data, "", hcl.InitialPos)
	if !t.parsed(diags) {
		return nil
	}
	top := &rawBlock{}
	t.body(file.Body.(*hclsyntax.Body), top, true)
	return top
}

// parseExpression returns nil after reporting a fault.
func (t *hclText) parseExpression(source string) hclsyntax.Expression {
	if !t.l.meter.afford(len(source)) || t.tooDeep([]byte(source), hclsyntax.LexExpression) {
		return nil
	}
	expr, diags := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if !t.parsed(diags) {
		return nil
	}
	return expr
}

// parsed reports the parser's faults, and whether its tree can be trusted.
func (t *hclText) parsed(diags hcl.Diagnostics) bool {
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int { return cmp.Compare(a.Subject.Start.Line, b.Subject.Start.Line) })
	faultyLine := 0
	for _, diag := range diags {
		switch {
		case diag.Summary == "Attribute redefined":
			at := t.at(*diag.Subject)
			t.l.faults.Add(DuplicateName, at, "%s is set twice", at.Text()).Hintf("remove one of the two")
		case isHeredoc(t.at(*diag.Subject)):
			t.l.faults.Add(Syntax, t.at(*diag.Subject), "this does not start a heredoc").
				Hintf("write <<-EOT, and end the line there: even a space after it is too much")
			return false
		case diag.Subject.Start.Line != faultyLine:
			faultyLine = diag.Subject.Start.Line
			t.l.faults.Add(Syntax, t.at(*diag.Subject), "%s", lowerFirst(diag.Summary)).Hint = diag.Detail
			// After an unclosed string, code reads as text and text as code.
			if diag.Summary == "Invalid multi-line string" {
				return false
			}
		}
	}
	return faultyLine == 0
}

func isHeredoc(at Range) bool {
	return at.Text() == "<" && strings.HasPrefix(at.Source.Text[at.Start:], "<<")
}

func (t *hclText) body(body *hclsyntax.Body, raw *rawBlock, constant bool) {
	raw.attrs = make([]rawAttr, 0, len(body.Attributes))
	for name, attr := range body.Attributes {
		raw.attrs = append(raw.attrs, rawAttr{cty.NormalizeString(name), t.at(attr.NameRange), hclExpression{t, attr.Expr, constant}})
	}
	slices.SortFunc(raw.attrs, func(a, b rawAttr) int { return cmp.Compare(a.nameAt.Start, b.nameAt.Start) })
	for _, block := range body.Blocks {
		inner := &rawBlock{kind: block.Type, kindAt: t.at(block.TypeRange)}
		for i, label := range block.Labels {
			// Every string value is in NFC, so a label must be too, or no reference could match it.
			inner.labels = append(inner.labels, &Value{shape: stringShape, text: cty.NormalizeString(label), Range: t.at(block.LabelRanges[i])})
		}
		t.body(block.Body, inner, Kind(block.Type) == Variable)
		raw.blocks = append(raw.blocks, inner)
	}
}

// errReported is the error of a function that has reported its own faults, at better places than its call.
var errReported = errors.New("already reported")

// evaluated reports the faults of an evaluation.
func (t *hclText) evaluated(diags hcl.Diagnostics, expr hcl.Expression) {
	for _, diag := range diags {
		at := t.at(expr.Range())
		if diag.Subject != nil {
			at = t.at(*diag.Subject)
		}
		if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallUnknownDiagExtra](diag); ok {
			t.unknownFunction(call.CalledFunctionName(), at)
			continue
		}
		if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diag); ok {
			if errors.Is(call.FunctionCallError(), errReported) {
				continue
			}
			if err, ok := errors.AsType[*readError](call.FunctionCallError()); ok {
				err.report(&t.l.faults, at)
				continue
			}
		}
		// The first line only: cty adds a stack trace when a function panics.
		detail, _, _ := strings.Cut(cmp.Or(diag.Detail, diag.Summary), "\n")
		code := InvalidValue
		// This is the one limit that a function has of its own, in range.
		if strings.Contains(detail, "values were generated") {
			code = LimitExceeded
		}
		t.l.faults.Add(code, at, "%s", lowerFirst(detail))
	}
}
