package graph

import (
	"fmt"
	"strings"

	"bclaw/runtime/engine"
)

// Text draws the graph for a terminal.
func (g Graph) Text() string {
	var out strings.Builder
	g.root.text(&out, "", "")
	fmt.Fprintf(&out, "%s\n\n%s\n", engine.Completed, Anywhere)
	return out.String()
}

// text starts the node's first line with first, and the others with indent.
func (n *node) text(out *strings.Builder, first, indent string) {
	fmt.Fprintln(out, first+n.title)
	details := n.heading()[1:]
	if n.when != "" {
		details = append([]string{n.guard()}, details...)
	}
	if len(n.steps) == 0 {
		for _, h := range n.halts {
			details = append(details, h.String())
		}
		for _, detail := range details {
			fmt.Fprintln(out, indent+"  "+detail)
		}
		return
	}
	for _, detail := range details {
		fmt.Fprintln(out, indent+"│ "+detail)
	}
	var last string
	switch {
	case len(n.halts) > 0:
		last = n.halts[0].String()
	case n.exhausted != "":
		last = n.exhausted + " → goes on"
	case n.complete != "":
		last = n.needs() + "; " + incomplete.String()
	}
	if n.again != "" {
		last = strings.TrimSuffix("↺ "+n.again+"; "+last, "; ")
	}
	for i, step := range n.steps {
		if i == len(n.steps)-1 && last == "" && n.name != "" {
			step.text(out, indent+"└─ ", indent+"   ")
		} else {
			step.text(out, indent+"├─ ", indent+"│  ")
		}
	}
	switch {
	case last == "":
	case n.name == "":
		fmt.Fprintln(out, "├─ "+last)
	default:
		fmt.Fprintln(out, indent+"└─ "+last)
	}
}
