package lang

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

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

// Resolve finds a path that is written in s.
func (s *Source) Resolve(path string) string {
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return path
	}
	// Through a symbolic link, ".." and "beside this file" mean those of its target.
	name := s.Name
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	return filepath.Join(filepath.Dir(name), path)
}

// RealPath is the one absolute name of a file, with no symbolic link in it.
func RealPath(path string) string {
	if !filepath.IsAbs(path) {
		// Not filepath.Abs: it would cancel ".." against a link in the name of the current folder.
		if dir, err := os.Getwd(); err == nil {
			path = dir + string(filepath.Separator) + path
		}
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}
