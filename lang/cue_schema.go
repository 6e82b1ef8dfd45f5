package lang

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
)

const cueSchemaHead = `// The shape of a bclaw plan, as printed by bclaw schema. To use it:
//
//	cue vet -c plan.cue schema.cue
//
// References, conditions and the proofs are left to bclaw check.
%s
%s
// No other field, but for hidden ones and definitions.
[!~%q]: error("a plan has no such field")

#bclaw: {
	// Numbers and bools convert to and from strings. Null leaves a field out.
	#Text: string | number | bool
	#Bool: bool | "true" | "false"
	#Numeral: =~"^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?$"
	#Whole: number & math.MultipleOf(1)
	#Duration: time.Duration & =~"[1-9]" & !~"^-"
`

// CUESchema returns Schema as CUE. Its file is in the named package, or in none.
func CUESchema(pkg string) (string, error) {
	header := "\nimport (\n\t\"list\"\n\t\"math\"\n\t\"time\"\n)\n"
	if pkg != "" {
		if !ast.IsValidIdent(pkg) || strings.HasPrefix(pkg, "#") || strings.HasPrefix(pkg, "_") {
			return "", fmt.Errorf("%q cannot be the name of a CUE package", pkg)
		}
		header = "package " + pkg + "\n" + header
	}
	// The top level is spelled out. Embedded, a definition would leave every struct open to a plan in another file.
	var top, out strings.Builder
	File.Spec().writeCUE(&top, "#bclaw.")
	fmt.Fprintf(&out, cueSchemaHead, header, top.String(), "^("+strings.Join(File.Spec().cueFields(), "|")+")$")
	var steps []string
	for _, kind := range stepKinds {
		steps = append(steps, kind.definition())
	}
	fmt.Fprintf(&out, "\n// One step of a protocol.\n#Step: %s\n", strings.Join(steps, " | "))
	for _, spec := range Schema {
		if spec.Kind != File && spec.Kind != Variable && spec.Kind != Locals {
			fmt.Fprintf(&out, "\n// %s\n%s: {\n", spec.Doc, spec.Kind.definition())
			spec.writeCUE(&out, "")
			out.WriteString("}\n")
		}
	}
	formatted, err := format.Source([]byte(out.String() + "}\n"))
	return string(formatted), err
}

func (k Kind) definition() string { return "#" + strings.ToUpper(string(k[:1])) + string(k[1:]) }

// writeCUE writes the fields, with scope before the name of each definition.
func (s *BlockSpec) writeCUE(to *strings.Builder, scope string) {
	out := &strings.Builder{}
	if slices.Contains(stepKinds, s.Kind) {
		fmt.Fprintf(out, "// The name of the step.\n%s!: #Text\n", s.Kind)
	}
	for _, attr := range s.Attrs {
		fmt.Fprintf(out, "// %s\n", attr.Doc)
		// Not a CUE default, which would count as written.
		if v := attr.Default; v != nil {
			fmt.Fprintf(out, "// Default: %s.\n", v.cueLiteral())
		}
		if attr.Required {
			fmt.Fprintf(out, "%s!: %s\n", attr.Name, attr.cueType())
		} else {
			fmt.Fprintf(out, "%s?: %s | null\n", attr.Name, attr.cueType())
		}
	}
	if s.holdsSteps() {
		fmt.Fprintf(out, "// The steps, in order.\n%s!: [#Step, ...#Step]\n", stepsField)
	}
	for _, kind := range s.cueKinds() {
		inner, one := kind.Spec(), kind.definition()+" | null"
		if inner.Repeats {
			one += " | [...(" + one + ")]"
		}
		if inner.Label != nil {
			label := "string"
			if inner.Label.Choices != nil {
				label = inner.Label.cueText()
			}
			one = "{[" + label + "]: " + one + "} | null"
		}
		if slices.Contains(s.Needs, kind) {
			fmt.Fprintf(out, "// %s\n%s!: %s\n", inner.Doc, kind, kind.definition())
		} else {
			fmt.Fprintf(out, "// %s\n%s?: %s\n", inner.Doc, kind, one)
		}
	}
	to.WriteString(strings.ReplaceAll(out.String(), "#", scope+"#"))
}

func (v *Value) cueLiteral() string {
	switch v.shape {
	case stringShape:
		return strconv.Quote(v.text)
	case listShape:
		var items []string
		for _, item := range v.Items {
			items = append(items, item.cueLiteral())
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		return v.text
	}
}

func (a *AttrSpec) cueText() string {
	if a.Choices == nil {
		return "#Text"
	}
	var choices []string
	for _, choice := range a.Choices {
		choices = append(choices, strconv.Quote(choice))
	}
	return strings.Join(choices, " | ")
}

func (a *AttrSpec) cueType() string {
	item := a.cueText()
	if a.Choices != nil {
		item = "(" + item + ")"
	}
	texts := "[" + strings.Repeat(item+", ", a.Min) + "..." + item + "]"
	bounds := fmt.Sprintf(">=%d", a.Min)
	if a.Max > 0 {
		texts += fmt.Sprintf(" & list.MaxItems(%d)", a.Max)
		bounds += fmt.Sprintf(" & <=%d", a.Max)
	}
	switch a.Type {
	case String:
		return a.cueText()
	case Int:
		return "#Whole & " + bounds + " | #Numeral"
	case Number:
		return ">0 | #Numeral"
	case Bool:
		return "#Bool"
	case Duration:
		return "#Duration"
	case Strings:
		return texts
	case Lists:
		return "[..." + texts + "]"
	case StringMap:
		return "{[string]: #Text}"
	case ListMap:
		return "{[string]: " + texts + "}"
	default:
		return "string"
	}
}
