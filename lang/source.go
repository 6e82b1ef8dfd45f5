package lang

import (
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"
)

// The limits on what is read.
const (
	MaxFileSize = 4 << 20
	MaxNesting  = 200
)

// Source is the text of one file, with no byte order mark and with LF line ends.
type Source struct {
	// Name is the path by which the file was opened.
	Name string
	Text string

	// embedded holds a built-in file and those that it reads.
	embedded fs.FS

	indexOnce sync.Once
	index     []Position // of every indexStride-th byte
	maskOnce  sync.Once
	masked    string
}

// indexStride bounds the work of finding a position, however long the line.
const indexStride = 512

// NewSource makes a source of a file's bytes.
func NewSource(name string, data []byte) *Source {
	text := strings.TrimPrefix(string(data), "\ufeff")
	lineEnd := "\r\n"
	if !strings.Contains(text, "\n") {
		lineEnd = "\r"
	}
	return &Source{Name: name, Text: strings.ReplaceAll(text, lineEnd, "\n")}
}

// ReadBuiltin reads a file that is part of bclaw.
func ReadBuiltin(embedded fs.FS, name string) (*Source, error) {
	data, err := fs.ReadFile(embedded, name)
	if err != nil {
		return nil, err
	}
	src := NewSource("built-in:"+name, data)
	src.embedded = embedded
	return src, nil
}

// IsBuiltin reports whether the file is part of bclaw, and so not the user's to mend.
func (s *Source) IsBuiltin() bool { return s.embedded != nil }

// IsCUE goes by the name. Any other file of declarations is HCL.
func (s *Source) IsCUE() bool { return strings.EqualFold(filepath.Ext(s.Name), ".cue") }

// IsPlanName reports whether a file's name ends as that of HCL or CUE does.
func IsPlanName(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".hcl" || ext == ".cue"
}

// Range is a span of bytes in a source.
type Range struct {
	Source     *Source
	Start, End int
}

// Whole stands for the file itself rather than a place in it.
func (s *Source) Whole() Range { return Range{Source: s} }

// IsWhole reports whether r stands for a file rather than a place in it.
func (r Range) IsWhole() bool { return r.End == 0 }

// Text returns the source text in r.
func (r Range) Text() string { return r.Source.Text[r.Start:r.End] }

// Position counts lines and characters from 1.
type Position struct{ Line, Column int }

func (p Position) after(text string) Position {
	for i := range len(text) {
		if text[i] == '\n' {
			p = Position{p.Line + 1, 1}
		} else if utf8.RuneStart(text[i]) {
			p.Column++
		}
	}
	return p
}

// Position returns where r starts.
func (r Range) Position() Position {
	s := r.Source
	s.indexOnce.Do(func() {
		s.index = []Position{{1, 1}}
		for end := indexStride; end <= len(s.Text); end += indexStride {
			s.index = append(s.index, s.index[len(s.index)-1].after(s.Text[end-indexStride:end]))
		}
	})
	block := r.Start / indexStride
	return s.index[block].after(s.Text[block*indexStride : r.Start])
}

// Excerpt splits the line on which r starts into the text before, in and after
// r, with credentials masked. An ellipsis stands for the rest of a long line.
func (r Range) Excerpt() (before, marked, after string) {
	const reach = 100
	s := r.Source
	s.maskOnce.Do(func() { s.masked = maskSecrets(s.Text) })
	boundary := func(i int) int {
		for i < len(s.masked) && !utf8.RuneStart(s.masked[i]) {
			i++
		}
		return i
	}
	from, to := boundary(max(0, r.Start-reach)), boundary(min(len(s.masked), r.Start+reach))
	before = s.masked[from:r.Start]
	if i := strings.LastIndexByte(before, '\n'); i >= 0 {
		before = before[i+1:]
	} else if from > 0 {
		before = "…" + before
	}
	rest, _, ended := strings.Cut(s.masked[r.Start:to], "\n")
	split := min(len(rest), r.End-r.Start)
	marked, after = rest[:split], rest[split:]
	if !ended && to < len(s.masked) {
		after += "…"
	}
	return before, marked, after
}
