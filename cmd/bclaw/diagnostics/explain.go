package diagnostics

import (
	"cmp"
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"bclaw/lang"
)

// codes holds CODE.txtar for each code. Its comment is two paragraphs, the meaning and why it matters.
// Its files are the example, as a diff from a faulty plan to the mended one, and what check prints for
// the faulty one. "go test ./golden -run TestExplanations -update" writes that output and docs/checks.md.
//
//go:embed codes/*.txtar
var codes embed.FS

// Explanation is all that the manual says of one code.
type Explanation struct {
	Code         lang.Code
	Meaning, Why string
	// Diff has every line of the example, after a space, a minus or a plus.
	Diff   string
	Output string
	// Excerpt is set if the example is some lines of the form in docs/form.md.
	Excerpt bool
}

// Explanations lists the errors and then the warnings, each by name.
func Explanations() []Explanation {
	// Neither the pattern nor a read can fail: the files are part of the program.
	names, _ := fs.Glob(codes, "codes/*.txtar")
	all := make([]Explanation, len(names))
	for i, name := range names {
		data, _ := codes.ReadFile(name)
		archive := txtar.Parse([]byte(lang.NewSource(name, data).Text))
		meaning, why, _ := strings.Cut(string(archive.Comment), "\n\n")
		all[i] = Explanation{
			Code:    lang.Code(strings.TrimSuffix(path.Base(name), ".txtar")),
			Meaning: strings.Join(strings.Fields(meaning), " "), Why: strings.Join(strings.Fields(why), " "),
			Diff: string(archive.Files[0].Data), Output: string(archive.Files[1].Data),
			Excerpt: archive.Files[0].Name == "excerpt.diff",
		}
	}
	slices.SortStableFunc(all, func(a, b Explanation) int { return cmp.Compare(a.Code.Severity(), b.Code.Severity()) })
	return all
}

// Faulty is the example that has the fault.
func (e Explanation) Faulty() string { return e.without('+') }

// Mended is the example with the fault put right.
func (e Explanation) Mended() string { return e.without('-') }

func (e Explanation) without(sign byte) string {
	var plan strings.Builder
	for line := range strings.Lines(e.Diff) {
		if line[0] != sign {
			plan.WriteString(cmp.Or(line[1:], "\n"))
		}
	}
	return plan.String()
}
