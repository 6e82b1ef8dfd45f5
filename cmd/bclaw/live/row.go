package live

import (
	"strings"

	"bclaw/cmd/bclaw/terminal"
)

// span is printable text in one style.
type span struct {
	style terminal.Style
	text  string
}

// row is one line of the block.
type row []span

// words makes a span of text from anywhere. No terminal is wide enough for what it cuts off.
func words(style terminal.Style, text string) span { return span{style, terminal.Brief(text, 1000)} }

func gap(columns int) span { return span{text: strings.Repeat(" ", max(0, columns))} }

func (r row) columns() (n int) {
	for _, s := range r {
		n += terminal.Columns(s.text)
	}
	return n
}

// cut shortens a row to at most that many columns.
func (r row) cut(columns int) (short row) {
	if r.columns() <= columns {
		return r
	}
	room := columns - 1
	for _, s := range r {
		for i, char := range s.text {
			if room -= terminal.Columns(string(char)); room < 0 {
				return append(short, span{s.style, s.text[:i] + "…"})
			}
		}
		short = append(short, s)
	}
	return short
}

// fit cuts or pads a row to just that many columns.
func (r row) fit(columns int) row {
	r = r.cut(columns)
	return append(r, gap(columns-r.columns()))
}

func (r row) String() string {
	var b strings.Builder
	for _, s := range r {
		b.WriteString(s.style.Paint(s.text))
	}
	return strings.TrimRight(b.String(), " ")
}
