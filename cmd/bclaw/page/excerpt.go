package page

import (
	"fmt"
	"strings"

	"bclaw/cmd/bclaw/terminal"
)

// excerpt is as much of a long text as the page has room for.
type excerpt struct {
	Runs []run
	// Rest says why something is missing, and how to get it.
	Rest string
}

// run is lines that look alike.
type run struct {
	Class lineClass
	Text  string
}

type lineClass string

const (
	plain   lineClass = ""
	added   lineClass = "add"
	removed lineClass = "del"
	hunk    lineClass = "hunk"
	file    lineClass = "file"
	header  lineClass = "soft"
	cut     lineClass = "cut"
)

// source is a long text that is only read if there is room for it.
type source struct {
	read func() (string, error)
	// command prints all of it.
	command string
	// limit is the most bytes that are shown.
	limit int
}

// room is what is left of a page's allowance for long texts, in bytes of HTML.
type room struct {
	left int
	mask func(string) string
}

// markupPerRun is about what the tags around a run take.
const markupPerRun = 26

// ends returns the first and the last part of a text that is over the limit, in whole lines if it has them.
func ends(text string, limit int) (head, tail string) {
	if len(text) <= limit {
		return text, ""
	}
	head, tail = text[:limit/2], text[len(text)-limit/2:]
	if i := strings.LastIndexByte(head, '\n'); i > len(head)/2 {
		head = head[:i+1]
	}
	if i := strings.IndexByte(tail, '\n'); i < len(tail)/2 {
		tail = tail[i+1:]
	}
	return strings.ToValidUTF8(head, ""), strings.ToValidUTF8(tail, "")
}

func (r *room) take(s source) excerpt {
	if r.left <= 0 {
		return excerpt{Rest: "The page has no room for this. To read it: " + s.command}
	}
	text, err := s.read()
	if err != nil {
		return excerpt{Rest: r.line("This cannot be read: " + err.Error())}
	}
	// Masking comes first, as half a credential would not be recognized.
	text = r.mask(text)
	head, tail := ends(text, s.limit)
	isDiff := strings.HasPrefix(text, "diff --git ")
	e := excerpt{Runs: runsOf(head, isDiff)}
	if len(text) > s.limit {
		e.Runs = append(append(e.Runs, run{cut, fmt.Sprintf("[%d bytes are left out]\n", len(text)-len(head)-len(tail))}), runsOf(tail, isDiff)...)
		e.Rest = "For all of it: " + s.command
	}
	for _, part := range e.Runs {
		r.left -= markupPerRun + len(part.Text)
		for _, special := range `<>&'"+` {
			r.left -= len("#34;") * strings.Count(part.Text, string(special))
		}
	}
	return e
}

// line makes short text fit for the page.
func (r *room) line(text string) string { return terminal.Brief(r.mask(text), 600) }

func runsOf(text string, isDiff bool) (runs []run) {
	var (
		current  strings.Builder
		class    lineClass
		inHeader bool
	)
	flush := func() {
		if current.Len() > 0 {
			runs = append(runs, run{class, current.String()})
			current.Reset()
		}
	}
	for line := range strings.Lines(text) {
		next := plain
		switch {
		case !isDiff:
		case strings.HasPrefix(line, "diff --git "):
			next, inHeader = file, true
		case strings.HasPrefix(line, "@@"):
			next, inHeader = hunk, false
		case inHeader:
			next = header
		case line[0] == '+':
			next = added
		case line[0] == '-':
			next = removed
		}
		if next != class {
			flush()
			class = next
		}
		current.WriteString(terminal.Printable(strings.TrimRight(line, "\r\n")) + "\n")
	}
	flush()
	return runs
}
