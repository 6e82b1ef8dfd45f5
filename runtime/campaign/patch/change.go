// Package patch describes a proposal's file changes, and is the only code that
// writes them to the user's checkout or takes them out again.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"bclaw/compiler/plan"
)

// Mode is a file's mode as git records it.
type Mode string

// The modes of plain files. No other kind can be changed.
const (
	Plain      Mode = "100644"
	Executable Mode = "100755"
)

// ModeOf returns the mode that git would record for a plain file.
func ModeOf(mode fs.FileMode) Mode {
	if mode&0o100 != 0 {
		return Executable
	}
	return Plain
}

// Change is what a proposal does to one file. It never alters a mode, and never deletes.
// Its images are as git stores them: the checkout may hold them with CRLF for LF.
type Change struct {
	// Path is slash-separated, from the top of the checkout.
	Path string `json:"path"`
	Mode Mode   `json:"mode"`
	// Before is empty for a file that the proposal creates, and so owns.
	Before plan.Digest `json:"pre_image_digest,omitzero"`
	After  plan.Digest `json:"post_image_digest"`
	Diff   string      `json:"unified_diff"`
}

// Describe returns the change between two texts. before is nil if there is no such file yet.
func Describe(path string, mode Mode, before, after []byte) (Change, error) {
	if err := checkPath(path); err != nil {
		return Change{}, err
	}
	for _, text := range [][]byte{before, after} {
		if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return Change{}, fmt.Errorf("%s is not UTF-8 text, so no one could review its diff", path)
		}
	}
	change, from := Change{Path: path, Mode: mode, After: plan.Sum(after)}, "/dev/null"
	if before != nil {
		change.Before, from = plan.Sum(before), header("a/"+path)
	}
	// The first line repeats the names, in a form that git does not read.
	_, change.Diff, _ = strings.Cut(string(diff.Diff(from, before, header("b/"+path), after)), "\n")
	if change.Diff == "" {
		return Change{}, fmt.Errorf("the change to %s is empty", path)
	}
	return change, nil
}

// WithLF returns a text as git stores it when it converts line ends.
func WithLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }

// endedLike gives a text the line ends that most lines of a file have, unless it has some CRLF of its own.
func endedLike(file, text []byte) []byte {
	crlf, lf := []byte("\r\n"), []byte("\n")
	if bytes.Contains(text, crlf) || 2*bytes.Count(file, crlf) < bytes.Count(file, lf) {
		return text
	}
	return bytes.ReplaceAll(text, lf, crlf)
}

// header quotes a name that could be misread in a diff.
func header(name string) string {
	if strings.ContainsAny(name, ` "`) {
		return strconv.Quote(name)
	}
	return name
}

func checkPath(path string) error {
	_, err := filepath.Localize(path)
	isGit := func(part string) bool { return strings.EqualFold(part, ".git") }
	switch {
	case err != nil || path == "." || strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == '\\' }):
		return fmt.Errorf("%q is not a canonical path inside the repository", path)
	case slices.ContainsFunc(strings.Split(path, "/"), isGit):
		return errors.New(path + " is one of git's own files")
	}
	return nil
}
