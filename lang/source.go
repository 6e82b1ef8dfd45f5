package lang

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

// readError says why a file cannot be a source.
type readError struct {
	code Code
	text string
}

func (e *readError) Error() string { return e.text }

// report is for a file that an expression names.
func (e *readError) report(faults *Diagnostics, at Range) {
	code := InvalidValue
	if e.code == LimitExceeded {
		code = LimitExceeded
	}
	faults.Add(code, at, "%s", e).Hintf("a path is relative to the file that names it")
}

// Unsaved holds an editor's text by the real path of its file. It stands in for what is on disk.
type Unsaved map[string]string

// Read reads a text file of at most limit bytes.
func Read(path string, limit int64) (*Source, Diagnostics) { return Unsaved(nil).Read(path, limit) }

// Read is like the function, but prefers the unsaved text.
func (u Unsaved) Read(path string, limit int64) (*Source, Diagnostics) {
	src, err := u.read(path, limit)
	if err != nil {
		var ds Diagnostics
		ds.Add(err.code, (&Source{Name: path}).Whole(), "%s", err)
		return nil, ds
	}
	return src, nil
}

func (u Unsaved) read(path string, limit int64) (*Source, *readError) {
	refuse := func(code Code, why string) (*Source, *readError) {
		return nil, &readError{code, fmt.Sprintf("cannot read %q: %s", path, why)}
	}
	tooLarge := func() string { return fmt.Sprintf("it is larger than the limit of %d MB", limit>>20) }
	var data []byte
	info, err := os.Stat(path)
	switch text, isOpen := u.text(path); {
	case isOpen && int64(len(text)) > limit:
		return refuse(LimitExceeded, tooLarge())
	case isOpen:
		data, err = []byte(text), nil
	case err != nil:
	case info.IsDir():
		return refuse(InvalidValue, "it is a folder, not a file")
	case !info.Mode().IsRegular():
		// A pipe or a device may never end.
		return refuse(InvalidValue, "it is not a regular file")
	case info.Size() > limit:
		return refuse(LimitExceeded, tooLarge())
	default:
		data, err = os.ReadFile(path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return refuse(UnknownReference, err.Error())
	}
	src := NewSource(path, data)
	if why := src.whyNotText(); why != "" {
		return refuse(Syntax, why+"; save it as UTF-8 text")
	}
	return src, nil
}

func (u Unsaved) text(path string) (text string, isOpen bool) {
	if len(u) > 0 {
		text, isOpen = u[RealPath(path)]
	}
	return text, isOpen
}

// list names the files in a folder, saved or not, in order.
func (u Unsaved) list(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	for path := range u {
		if filepath.Dir(path) == RealPath(dir) {
			names = append(names, filepath.Base(path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (s *Source) whyNotText() string {
	switch {
	case strings.HasPrefix(s.Text, "\xff\xfe") || strings.HasPrefix(s.Text, "\xfe\xff"):
		return "it is in UTF-16"
	case strings.Contains(s.Text, "\x00"):
		return "it is binary data, or in UTF-16"
	case utf8.ValidString(s.Text):
		return ""
	}
	line := 1
	for text := range strings.Lines(s.Text) {
		if !utf8.ValidString(text) {
			break
		}
		line++
	}
	return fmt.Sprintf("line %d is binary data, or in another encoding", line)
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
