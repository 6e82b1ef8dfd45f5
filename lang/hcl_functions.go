package lang

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// pureFunctions have Terraform's names. None reads a clock, the environment or
// randomness, so a plan's digest depends on its files and variables alone.
var pureFunctions = sync.OnceValue(func() *hcl.EvalContext {
	return &hcl.EvalContext{Functions: map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "can": tryfunc.CanFunc, "ceil": stdlib.CeilFunc, "chomp": stdlib.ChompFunc,
		"chunklist": stdlib.ChunklistFunc, "coalesce": stdlib.CoalesceFunc, "coalescelist": stdlib.CoalesceListFunc,
		"compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc,
		"csvdecode": stdlib.CSVDecodeFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc,
		"flatten": stdlib.FlattenFunc, "floor": stdlib.FloorFunc, "format": stdlib.FormatFunc,
		"formatdate": stdlib.FormatDateFunc, "formatlist": stdlib.FormatListFunc, "indent": stdlib.IndentFunc,
		"join": stdlib.JoinFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
		"keys": stdlib.KeysFunc, "length": stdlib.LengthFunc, "log": stdlib.LogFunc, "lookup": stdlib.LookupFunc,
		"lower": stdlib.LowerFunc, "max": stdlib.MaxFunc, "merge": stdlib.MergeFunc, "min": stdlib.MinFunc,
		"parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc, "range": stdlib.RangeFunc, "regex": stdlib.RegexFunc,
		"regexall": stdlib.RegexAllFunc, "regexreplace": stdlib.RegexReplaceFunc, "replace": stdlib.ReplaceFunc,
		"reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc,
		"setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
		"signum": stdlib.SignumFunc, "slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "split": stdlib.SplitFunc,
		"strlen": stdlib.StrlenFunc, "strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc,
		"timeadd": stdlib.TimeAddFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc,
		"try": tryfunc.TryFunc, "upper": stdlib.UpperFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),

		"startswith": stringTest(strings.HasPrefix), "endswith": stringTest(strings.HasSuffix), "strcontains": stringTest(strings.Contains),
	}}
})

func stringTest(test func(s, part string) bool) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "string", Type: cty.String}, {Name: "part", Type: cty.String}},
		Type:   function.StaticReturnType(cty.Bool),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
		},
	})
}

func functionNames() []string {
	return append(slices.Collect(maps.Keys(pureFunctions().Functions)), "file", "templatefile")
}

// Functions lists the functions that an expression can call.
func Functions() []string { return slices.Sorted(slices.Values(functionNames())) }

func isFunction(name string) bool { return slices.Contains(functionNames(), name) }

func (t *hclText) unknownFunction(name string, at Range) {
	if FindPredicate(name) != nil {
		t.l.faults.Add(InvalidValue, at, "%s is a test, and has no value here", name).
			Hintf("join tests only with && and ||; to name a condition or choose between two, write it as a string")
		return
	}
	t.l.faults.Add(UnknownReference, at, "no function is named %q", name).Suggest(nearest(name, slices.Values(functionNames())))
}

// withFunctions returns a context with every function; those that read files do so relative to t.
func (t *hclText) withFunctions() *hcl.EvalContext {
	if t.functions == nil {
		path := function.Parameter{Name: "path", Type: cty.String}
		values := function.Parameter{Name: "vars", Type: cty.DynamicPseudoType, AllowUnknown: true, AllowDynamicType: true}
		returns := function.StaticReturnType(cty.String)
		t.functions = pureFunctions().NewChild()
		t.functions.Functions = map[string]function.Function{
			"file":         function.New(&function.Spec{Params: []function.Parameter{path}, Type: returns, Impl: t.file}),
			"templatefile": function.New(&function.Spec{Params: []function.Parameter{path, values}, Type: returns, Impl: t.templateFile}),
		}
	}
	return t.functions
}

func (t *hclText) file(args []cty.Value, _ cty.Type) (cty.Value, error) {
	src, err := t.l.input(t.src, args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	return cty.StringVal(src.Text), nil
}

// templateFile reports a fault in the template at its own line.
func (t *hclText) templateFile(args []cty.Value, _ cty.Type) (cty.Value, error) {
	if t.isTemplate {
		return cty.NilVal, errors.New("a template cannot call templatefile")
	}
	src, err := t.l.input(t.src, args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	template := &hclText{l: t.l, src: src, isTemplate: true}
	if template.tooDeep([]byte(src.Text), hclsyntax.LexTemplate) {
		return cty.NilVal, errReported
	}
	expr, diags := hclsyntax.ParseTemplate([]byte(src.Text), "", hcl.InitialPos)
	switch {
	case !template.parsed(diags):
		return cty.NilVal, errReported
	case !args[1].IsKnown():
		return cty.UnknownVal(cty.String), nil
	case shapeOf(args[1].Type()) != mapShape:
		return cty.NilVal, function.NewArgErrorf(1, "a map is required")
	}
	return template.render(expr, args[1].AsValueMap())
}

func (t *hclText) render(expr hclsyntax.Expression, scope map[string]cty.Value) (cty.Value, error) {
	faults := &t.l.faults
	before := len(*faults)
	for _, ref := range expr.Variables() {
		name := ref.RootName()
		if _, ok := scope[name]; !ok {
			fault := faults.Add(UnknownReference, t.at(ref.SourceRange()), "the template is given no variable %q", name).
				Hintf("pass it in the second argument of templatefile, or write $${%s} for the text itself", name)
			// A name in capitals is more likely the shell's than a slip.
			if name != strings.ToUpper(name) {
				fault.Suggest(faults.Spelling(name, maps.Keys(scope)))
			}
		}
	}
	if len(*faults) == before {
		if v := t.evaluateIn(expr, scope); len(*faults) == before {
			return convert.Convert(v, cty.String)
		}
	}
	return cty.NilVal, errReported
}
