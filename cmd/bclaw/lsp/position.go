package lsp

import (
	"slices"
	"strings"
	"unicode/utf16"

	"bclaw/lang"
)

// lines converts between byte offsets and positions. For an editor, a lone CR ends a line too.
type lines struct {
	text   string
	starts []int
}

func linesOf(text string) lines {
	starts := []int{0}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
			starts = append(starts, i+1)
		}
	}
	return lines{text, starts}
}

// line leaves out the line's end.
func (l lines) line(i int) string {
	rest := l.text[l.starts[i]:]
	if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
		return rest[:end]
	}
	return rest
}

func width(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

func (l lines) position(offset int) position {
	line, exact := slices.BinarySearch(l.starts, offset)
	if !exact {
		line--
	}
	return position{line, width(l.text[l.starts[line]:offset])}
}

// offset takes a position past the end of a line, or of the text, as that end.
func (l lines) offset(p position) int {
	if p.Line >= len(l.starts) {
		return len(l.text)
	}
	p.Line = max(p.Line, 0)
	line := l.line(p.Line)
	for i, r := range line {
		if p.Character -= utf16.RuneLen(r); p.Character < 0 {
			return l.starts[p.Line] + i
		}
	}
	return l.starts[p.Line] + len(line)
}

// view is a source as the editor has it. The source has the same lines and columns, but for a byte order mark.
type view struct {
	lines
	uri documentURI
	// mark is the width of the byte order mark that the editor's text starts with, if any.
	mark int
}

func (d *document) view(src *lang.Source) view {
	v := view{lines: linesOf(src.Text), uri: d.uri}
	if strings.HasPrefix(d.text, "\ufeff") {
		v.mark = 1
	}
	return v
}

func (v view) span(r lang.Range) span {
	at := func(offset int) position {
		p := v.position(offset)
		if p.Line == 0 {
			p.Character += v.mark
		}
		return p
	}
	return span{at(r.Start), at(r.End)}
}

// cursor describes the place in the document that the editor asks about.
func (d *document) cursor(p position) (v view, c lang.Cursor, offset int) {
	src := lang.NewSource(d.path, []byte(d.text))
	if v = d.view(src); p.Line == 0 {
		p.Character -= v.mark
	}
	if offset = v.offset(p); d.isPlan {
		c = lang.CursorAt(src, offset)
	}
	return v, c, offset
}

// locator finds ranges in the editor's terms, and indexes each source once.
type locator struct {
	*server
	views map[*lang.Source][]view
}

func (s *server) locator() locator { return locator{s, map[*lang.Source][]view{}} }

// viewsOf returns a view for each name under which the source is open, or else one of its file.
func (l locator) viewsOf(src *lang.Source) []view {
	if l.views[src] == nil {
		path := lang.RealPath(src.Name)
		for _, doc := range l.documentsAt(path) {
			l.views[src] = append(l.views[src], doc.view(src))
		}
		if l.views[src] == nil {
			l.views[src] = []view{{lines: linesOf(src.Text), uri: uriOf(path)}}
		}
	}
	return l.views[src]
}

// locate finds nothing in a built-in file, which the editor cannot open.
func (l locator) locate(r lang.Range) (at location, ok bool) {
	if r.Source == nil || r.Source.IsBuiltin() {
		return at, false
	}
	v := l.viewsOf(r.Source)[0]
	return location{v.uri, v.span(r)}, true
}
