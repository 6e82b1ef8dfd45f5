package graph

import (
	_ "embed" // for the style sheet
	"encoding/xml"
	"fmt"
	"strings"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/engine"
)

// CSS styles what Figure returns.
//
//go:embed graph.css
var CSS string

// Everything hangs from one vertical line at x = 0, and each frame is wider by a
// margin for its rails than what it holds. The font is monospaced, so text can be measured without it.
const (
	boxWidth   = 340
	margin     = 36
	padding    = 10
	lineHeight = 17
	gap        = 22
	// letter is a little over the 0.6 em of the usual monospaced fonts, in tenths of a pixel.
	letter = 74
)

// SVG draws the graph as a file of its own.
func (g Graph) SVG() string { return g.svg(nil, "<style>\n"+CSS+"</style>\n") }

// Figure draws the graph with a route on it, for a page that holds CSS.
func (g Graph) Figure(route *Route) string { return g.svg(route, "") }

// canvas is drawn from the top down; y is how far that has got.
type canvas struct {
	// frames lie under wires, and those under the rest.
	frames, wires, taken, shapes strings.Builder
	y                            int
	route                        *Route
}

func (g Graph) svg(route *Route, style string) string {
	c := &canvas{route: route, y: padding}
	c.step(g.root)
	c.arrow(route.at(g.root).after)
	c.pill(string(engine.Completed), engine.Completed, route.at(g.root).after)
	width, height, class := g.root.width()+2*padding, c.y+padding, "graph"
	if route != nil {
		class += " routed"
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" class="%s" role="img" width="%d" height="%d" viewBox="%d 0 %[2]d %[3]d">
<title>%[5]s</title>
%s<rect class="paper" x="%[4]d" width="%[2]d" height="%[3]d"/>
%[7]s</svg>
`, class, width, height, -width/2, escape(g.root.title), style, c.frames.String()+c.wires.String()+c.taken.String()+c.shapes.String())
}

func (n *node) width() int {
	if len(n.steps) == 0 {
		return boxWidth
	}
	widest := 0
	for _, step := range n.steps {
		widest = max(widest, step.width())
	}
	return widest + 2*margin
}

func (c *canvas) step(n *node) {
	t, half := c.route.at(n), n.width()/2
	var fork int
	if n.when != "" {
		c.box("test", boxWidth/2, &trace{after: t.runs > 0 || t.skipped}, nil, n.guard())
		fork = c.y + 7
		c.arrow(t.runs > 0 || t.after)
	}
	if len(n.steps) == 0 {
		c.box(string(n.kind), half, t, n.halts, n.heading()...)
	} else {
		c.frame(n, half, t)
	}
	if n.when != "" {
		c.down(12, n.passed(t))
		c.wire(t.skipped, "skip", "M0 %dH%dV%dH0", fork, -half-10, c.y)
		c.label(-half, fork+12, "start", "skip")
	}
}

// passed reports whether the loop ran the step and went on from it.
func (n *node) passed(t *trace) bool { return t.after || t.exhausted && len(n.halts) == 0 }

func (c *canvas) frame(n *node, half int, t *trace) {
	top := c.y
	c.words(&c.shapes, half, t, nil, n.heading())
	head := c.y
	c.down(14, t.runs > 0)
	turnTo := c.y

	rail, reached, exited := half-14, t.runs > 0, false
	var exits []int
	for _, step := range n.steps {
		s := c.route.at(step)
		c.arrow(s.runs > 0 || s.skipped || s.after)
		c.step(step)
		if reached = s.skipped || step.passed(s); n.kind == cycle {
			c.down(16, reached)
			c.dot(reached)
			c.label(rail-4, c.y-4, "end", "exit")
			exits, exited = append(exits, c.y), exited || s.exited
		}
	}
	if n.again != "" {
		c.down(16, t.repeated || t.exhausted || n.kind == each && reached)
		c.dot(t.repeated || t.exhausted)
		c.wire(t.repeated, "again", "M0 %dH%dV%dH-2m-6 -4l6 4l-6 4", c.y, -rail, turnTo)
		c.label(-rail+4, c.y-4, "start", n.again)
	}
	through := t.after
	switch {
	case len(n.halts) > 0:
		c.arrow(t.exhausted)
		h := n.halts[0]
		c.box("ending "+string(h.status), boxWidth/2, &trace{after: t.exhausted}, nil, h.ending(), h.cause)
	case n.kind == cycle:
		c.arrow(t.exhausted)
		c.box("test", boxWidth/2, &trace{after: t.exhausted}, nil, "goes on "+n.exhausted)
		through = t.exhausted
	case n.complete != "":
		c.arrow(t.finished)
		c.box("test", boxWidth/2, &trace{after: t.finished}, []halt{incomplete}, n.needs())
	}
	if len(n.halts) > 0 {
		c.y += 14
	} else {
		c.down(14, through)
	}
	for i, y := range exits {
		c.wire(c.route.at(n.steps[i]).exited, "exit", "M0 %dH%dV%dH0", y, rail, c.y)
	}
	c.down(10, exited || n.passed(t))
	// Inner frames are drawn first, so frames have no fill but their headings.
	fmt.Fprintf(&c.frames, `<g class="frame %s%s"><rect class="head" x="%d" y="%d" width="%d" height="%d" rx="8"/><rect x="%[3]d" y="%[4]d" width="%[5]d" height="%[7]d" rx="8"/></g>`+"\n",
		n.kind, t.class(), -half, top, 2*half, head-top, c.y-top)
}

func (t *trace) class() string {
	switch {
	case t.stands != "":
		return " on at-" + string(t.stands)
	case t.runs > 0 || t.after:
		return " on"
	}
	return ""
}

func (t *trace) caption() string {
	var parts []string
	if t.runs > 0 && !t.whole {
		parts = append(parts, fmt.Sprint("×", t.runs))
	}
	if t.stands != "" {
		parts = append(parts, string(t.stands)+" here")
	} else if t.stopped {
		parts = append(parts, "stopped here")
	}
	return strings.Join(parts, ", ")
}

func (c *canvas) box(class string, half int, t *trace, halts []halt, lines ...string) {
	top := c.y
	var words strings.Builder
	c.words(&words, half, t, halts, lines)
	fmt.Fprintf(&c.shapes, `<g class="box %s%s"><rect x="%d" y="%d" width="%d" height="%d" rx="6"/>`+"\n%s</g>\n",
		class, t.class(), -half, top, 2*half, c.y-top, words.String())
}

// words writes a title with the count of its runs, then the other lines and the halts.
func (c *canvas) words(out *strings.Builder, half int, t *trace, halts []halt, lines []string) {
	columns, count := (2*half-2*padding)*10/letter, t.caption()
	c.y += padding / 2
	if count != "" {
		fmt.Fprintf(out, `<text class="count%s" x="%d" y="%d" text-anchor="end">%s</text>`+"\n", t.class(), half-padding, c.y+13, count)
	}
	write := func(class, text string, columns int) {
		for _, l := range wrap(text, columns) {
			fmt.Fprintf(out, `<text class="%s" x="%d" y="%d">%s</text>`+"\n", class, padding-half, c.y+13, escape(l))
			c.y += lineHeight
		}
	}
	write("title", lines[0], columns-terminal.Columns(count)-1)
	for _, l := range lines[1:] {
		write("fact", l, columns)
	}
	for _, h := range halts {
		write(string(h.status), h.String(), columns)
	}
	c.y += padding/2 + 1
}

func (c *canvas) pill(text string, status engine.Status, reached bool) {
	fmt.Fprintf(&c.shapes, `<g class="box ending %s%s"><rect x="-70" y="%d" width="140" height="28" rx="14"/><text class="title" y="%d" text-anchor="middle">%s</text></g>`+"\n",
		status, (&trace{after: reached}).class(), c.y, c.y+18, text)
	c.y += 28
}

func (c *canvas) wire(taken bool, class, path string, args ...any) {
	out := &c.wires
	if taken {
		out, class = &c.taken, class+" on"
	}
	fmt.Fprintf(out, `<path class="%s" d="%s"/>`+"\n", strings.Join(strings.Fields("wire "+class), " "), fmt.Sprintf(path, args...))
}

func (c *canvas) down(by int, taken bool) {
	c.wire(taken, "", "M0 %dv%d", c.y, by)
	c.y += by
}

func (c *canvas) arrow(taken bool) {
	c.wire(taken, "", "M0 %dv%dm-4 -6l4 6l4 -6", c.y, gap-1)
	c.y += gap
}

func (c *canvas) dot(taken bool) {
	fmt.Fprintf(&c.shapes, `<circle class="dot%s" cy="%d" r="3"/>`+"\n", (&trace{after: taken}).class(), c.y)
}

func (c *canvas) label(x, y int, anchor, text string) {
	fmt.Fprintf(&c.shapes, `<text class="label" x="%d" y="%d" text-anchor="%s">%s</text>`+"\n", x, y, anchor, text)
}

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder takes everything
	return b.String()
}
