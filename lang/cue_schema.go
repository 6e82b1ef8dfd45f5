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
#bclaw.#File
%s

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
	var out strings.Builder
	fmt.Fprintf(&out, cueSchemaHead, header, only(File.Spec().cueFields()))
	var steps []string
	for _, kind := range stepKinds {
		steps = append(steps, kind.definition())
	}
	fmt.Fprintf(&out, "\n// One step of a protocol.\n#Step: %s\n", strings.Join(steps, " | "))
	for _, spec := range Schema {
		if spec.Kind != Variable && spec.Kind != Locals {
			spec.writeCUE(&out)
		}
	}
	formatted, err := format.Source([]byte(out.String() + "}\n"))
	return string(formatted), err
}

// only refuses every other field. A definition does not, when the plan is in another file.
func only(names []string) string {
	return fmt.Sprintf("[!~%q]: error(%q)", "^("+strings.Join(names, "|")+")$", "this must be one of "+strings.Join(names, ", "))
}

func (k Kind) definition() string { return "#" + strings.ToUpper(string(k[:1])) + string(k[1:]) }

func (s *BlockSpec) writeCUE(out *strings.Builder) {
	fmt.Fprintf(out, "\n// %s\n%s: {\n", s.Doc, s.Kind.definition())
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
			one = "[string]: " + one
			if inner.Label.Choices != nil {
				one = "\n" + one + "\n" + only(inner.Label.Choices) + "\n"
			}
			one = "{" + one + "} | null"
		}
		fmt.Fprintf(out, "// %s\n%s?: %s\n", inner.Doc, kind, one)
	}
	out.WriteString("}\n")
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
