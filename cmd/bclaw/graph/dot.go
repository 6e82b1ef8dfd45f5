package graph

import (
	"fmt"
	"strings"
)

// Graphviz reads entities even in a quoted label.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`, "\ufffe", "\ufffd", "\uffff", "\ufffd")

func dotLabel(width int, lines ...string) string {
	var short []string
	for _, l := range lines {
		short = append(short, wrap(l, width)...)
	}
	return `label="` + dotEscaper.Replace(strings.Join(short, "\n")) + `"`
}

// Dot writes the graph in the language of Graphviz.
func (g Graph) Dot() string {
	var out strings.Builder
	out.WriteString(`digraph {
  graph [style=rounded, color="#8c959f"]
  node [fontname="Helvetica", fontsize=11, shape=box]
  edge [fontname="Helvetica", fontsize=10]
`)
	f := g.flatten()
	dotVertices(&out, f.top.inside, "  ")
	for _, e := range f.edges {
		var attrs []string
		if e.label != "" {
			attrs = append(attrs, dotLabel(24, e.label))
		}
		if e.back {
			attrs = append(attrs, "constraint=false")
		}
		if e.early {
			attrs = append(attrs, "style=dashed")
		}
		fmt.Fprintln(&out, strings.TrimSuffix(fmt.Sprintf("  %s -> %s [%s]", e.from.id, e.to.id, strings.Join(attrs, ", ")), " []"))
	}
	return out.String() + "}\n"
}

var dotShapes = map[shape]string{
	test: ", style=dashed", junction: ", shape=point", end: `, style="rounded,filled"`, heading: `, style=filled, color="#e6eaef"`,
}

func dotVertices(out *strings.Builder, vertices []*vertex, indent string) {
	for _, v := range vertices {
		if v.shape == cluster {
			fmt.Fprintf(out, "%ssubgraph cluster_%s {\n", indent, v.id)
			dotVertices(out, v.inside, indent+"  ")
			fmt.Fprintln(out, indent+"}")
			continue
		}
		attrs := dotShapes[v.shape]
		if colours, ok := haltColours[v.status]; ok {
			attrs += fmt.Sprintf(", fillcolor=%q, fontcolor=%q", colours[0], colours[1])
		}
		fmt.Fprintf(out, "%s%s [%s%s]\n", indent, v.id, dotLabel(48, v.lines...), attrs)
	}
}
