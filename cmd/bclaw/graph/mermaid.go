package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Mermaid writes the graph as a Mermaid flowchart.
func (g Graph) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	f := g.flatten()
	mermaidVertices(&out, f.top.inside, "  ")
	for _, e := range f.edges {
		arrow := "-->"
		if e.early {
			arrow = "-.->"
		}
		if e.label != "" {
			arrow += "|" + mermaidLabel(e.label) + "|"
		}
		fmt.Fprintf(&out, "  %s %s %s\n", e.from.id, arrow, e.to.id)
	}
	for _, status := range slices.Sorted(maps.Keys(haltColours)) {
		fmt.Fprintf(&out, "  classDef %s fill:%s,color:%s,stroke:%[3]s\n", status, haltColours[status][0], haltColours[status][1])
	}
	return out.String()
}

var mermaidShapes = map[shape]string{box: "[%s]", test: "{{%s}}", junction: "((%s))", end: "([%s])", heading: "[[%s]]"}

func mermaidVertices(out *strings.Builder, vertices []*vertex, indent string) {
	for _, v := range vertices {
		if v.shape == cluster {
			fmt.Fprintf(out, "%ssubgraph %s [%s]\n", indent, v.id, mermaidLabel())
			mermaidVertices(out, v.inside, indent+"  ")
			fmt.Fprintln(out, indent+"end")
			continue
		}
		fmt.Fprintf(out, "%s%s"+mermaidShapes[v.shape], indent, v.id, mermaidLabel(v.lines...))
		if v.status != "" {
			fmt.Fprint(out, ":::", v.status)
		}
		fmt.Fprintln(out)
	}
}

// mermaidLabel writes as a code whatever Mermaid might read as its own syntax, Markdown, HTML, an icon or a formula.
func mermaidLabel(lines ...string) string {
	if len(lines) == 0 {
		return `" "`
	}
	word := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	escaped := make([]string, len(lines))
	for i, l := range lines {
		var b strings.Builder
		runes := []rune(" " + l + " ")
		for j := 1; j < len(runes)-1; j++ {
			r, next := runes[j], runes[j+1]
			inWord := strings.ContainsRune("_-", r) && word(runes[j-1]) && word(next)
			// Mermaid holds codes as ﬂ° and ¶ß while it parses.
			plain := r > unicode.MaxASCII && !strings.ContainsRune("°¶", r) || word(r) || strings.ContainsRune(" ,;()?", r)
			if plain || inWord || r == ':' && next == ' ' {
				b.WriteRune(r)
			} else {
				fmt.Fprintf(&b, "#%d;", r)
			}
		}
		// Its lexer finds a direction statement anywhere in a line.
		escaped[i] = strings.ReplaceAll(b.String(), "direction ", "direction#32;")
	}
	return `"` + strings.Join(escaped, "<br>") + `"`
}
