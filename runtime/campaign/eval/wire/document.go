// Package wire reads and writes what the evaluator shares with Cairnkeep's: task sets,
// adapter files, and an adapter's request and result. It refuses whatever it does not know.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Version is the schema_version of every document.
const Version = 1

// Error is a fault at one place of a document.
type Error struct {
	File         string
	Line, Column int
	// Place is a path such as tasks[2].verify, or empty for the whole document.
	Place, Problem string
}

func (e *Error) Error() string {
	if e.Place == "" {
		return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Problem)
	}
	return fmt.Sprintf("%s:%d:%d: %s: %s", e.File, e.Line, e.Column, e.Place, e.Problem)
}

// A document keeps its first fault. After one, its nodes yield zero values.
type document struct {
	file  string
	data  []byte
	fault error
}

// A node is a value with its place. The zero kind is an absent member.
type node struct {
	doc    *document
	parent *node
	name   string
	index  int
	offset int
	kind   jsontext.Kind
	text   string
	parts  []*node
}

// deepest is well beyond any document's nesting.
const deepest = 16

func parse(file string, data []byte) *node {
	doc := &document{file: file, data: bytes.TrimPrefix(data, []byte("\uFEFF"))}
	root := &node{doc: doc}
	in := jsontext.NewDecoder(bytes.NewBuffer(doc.data))
	err := root.read(in)
	place := &node{doc: doc, offset: doc.next(in)}
	syntax, _ := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		place.fail("the text is UTF-16: save it as UTF-8")
	case errors.Is(err, io.EOF):
		place.fail("there is nothing here: write one JSON object")
	case errors.Is(err, jsontext.ErrDuplicateName):
		place.fail("this key is given twice: remove one")
	case syntax != nil:
		place.offset = min(int(syntax.ByteOffset), len(doc.data))
		place.fail("%v: mend the JSON", syntax.Err)
	case err != nil:
		place.fail("%v", err)
	case len(bytes.TrimSpace(doc.data[in.InputOffset():])) > 0:
		place.fail("more follows the JSON value: remove it")
	}
	return root
}

// next returns where the next token starts.
func (d *document) next(in *jsontext.Decoder) int {
	return len(d.data) - len(bytes.TrimLeft(d.data[in.InputOffset():], " \t\r\n,:"))
}

func (n *node) read(in *jsontext.Decoder) error {
	n.offset = n.doc.next(in)
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	if n.kind = token.Kind(); n.kind != '{' && n.kind != '[' {
		n.text = token.String()
		return nil
	}
	if in.StackDepth() > deepest {
		return errors.New("the values nest too deeply: check that this is the right file")
	}
	for in.PeekKind() != '}' && in.PeekKind() != ']' {
		part := &node{doc: n.doc, parent: n, index: len(n.parts)}
		if n.kind == '{' {
			name, err := in.ReadToken()
			if err != nil {
				return err
			}
			part.name = name.String()
		}
		if err := part.read(in); err != nil {
			return err
		}
		n.parts = append(n.parts, part)
	}
	_, err = in.ReadToken()
	return err
}

func (n *node) place() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.kind == '[':
		return fmt.Sprintf("%s[%d]", n.parent.place(), n.index)
	}
	return strings.TrimPrefix(n.parent.place()+"."+n.name, ".")
}

func (n *node) blame(format string, args ...any) error {
	before := n.doc.data[:n.offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return &Error{n.doc.file, bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(line) + 1, n.place(), fmt.Sprintf(format, args...)}
}

func (n *node) fail(format string, args ...any) {
	if n.doc.fault == nil {
		n.doc.fault = n.blame(format, args...)
	}
}

func (n *node) present() bool { return n.kind != 0 }

// is reports whether the node has a kind, and faults it if not.
func (n *node) is(kind jsontext.Kind, want string) bool {
	if !n.present() {
		n.fail("this key is missing: add it, with %s", want)
	} else if n.kind != kind {
		n.fail("this is the wrong kind of value: write %s", want)
	}
	return n.doc.fault == nil
}

// object faults a node that is not an object with some of these keys and no others.
func (n *node) object(keys ...string) *node {
	known := strings.Join(keys, ", ")
	if n.is('{', "an object ("+known+")") {
		for _, part := range n.parts {
			if !slices.Contains(keys, part.name) {
				part.fail("this key is unknown: remove it, or use one of %s", known)
			}
		}
	}
	return n
}

func (n *node) get(key string) *node {
	for _, part := range n.parts {
		if part.name == key {
			return part
		}
	}
	return &node{doc: n.doc, parent: n, name: key, offset: n.offset}
}

// blameAt returns an error at the value that some keys lead to.
func (n *node) blameAt(problem string, steps ...string) error {
	for _, step := range steps {
		n = n.get(step)
	}
	return n.blame("%s", problem)
}
