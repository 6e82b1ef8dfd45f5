package lang

import (
	"slices"
	"strings"
)

// Expectation says what kind of word belongs at a cursor.
type Expectation uint8

// The expectations.
const (
	// ExpectNothing is for a comment, and for what the language does not know.
	ExpectNothing Expectation = iota
	// ExpectField is for the name of an attribute, or a kind of block.
	ExpectField
	// ExpectValue is for a value, a label, a key or an argument.
	ExpectValue
	// ExpectCondition is for the name of a test.
	ExpectCondition
)

// Cursor describes a place in a file, which need not parse.
type Cursor struct {
	Expects Expectation
	// Word covers the word or the content of the string that is there. It may be empty.
	Word Range
	// Block is the innermost block, and Attr the attribute, label or parameter whose value this is.
	Block *BlockSpec
	Attr  *AttrSpec
	// Refers says what such a value names.
	Refers Referent
	// Within and WithinName are the kind and the label of the top-level block.
	Within     Kind
	WithinName string
	// Written holds the first words of the block's earlier statements.
	Written []string
	// InString is set if Word is the content of a string. Open and Close are the quotes that a string there still needs.
	InString    bool
	Open, Close string
	// IsLabel is set on a label, and NeedsList on the value of a list attribute outside any brackets.
	IsLabel, NeedsList bool
	// inSteps is set in a CUE step whose kind is not written yet.
	inSteps bool
}

// CursorAt describes the place at a byte offset.
func CursorAt(src *Source, offset int) Cursor {
	c := Cursor{Open: `"`, Close: `"`}
	s := c.locate(src.Text, offset, src.IsCUE())
	c.Word.Source = src
	if s.inComment {
		return c
	}
	c.follow(s)
	if c.inCall(s); c.InString && c.Expects == ExpectCondition {
		c.inQuotedCondition(s.top(), offset)
	}
	return c
}

// locate finds the word, and scans the text before it.
func (c *Cursor) locate(text string, offset int, cue bool) *scanner {
	start := len(strings.TrimRightFunc(text[:offset], isWordRune))
	s := scan(text[:start], cue)
	top := s.top()
	c.Word.Start, c.Word.End, c.InString = start, offset+len(wordAt(text[offset:])), top.isString()
	if top.kind == stringScope {
		c.Word.Start, c.Open = top.start, ""
		// With an even number of quotes left on the line, they belong to later strings.
		if rest, _, _ := strings.Cut(text[offset:], "\n"); strings.Count(rest, top.closer)%2 == 1 {
			c.Word.End, c.Close = offset+strings.Index(rest, top.closer), ""
		}
	}
	return s
}

// follow walks the schema along the open statements.
func (c *Cursor) follow(s *scanner) {
	var path []string
	var statement *scope
	inList := false
	for _, open := range s.open {
		path = append(append(path, open.step...), open.path...)
		if open.kind == bodyScope || open.kind == mapScope {
			statement, inList = open, false
		}
		inList = inList || open.kind == listScope
	}
	c.Block = File.Spec()
	for len(path) > 0 {
		word := path[0]
		path = path[1:]
		if c.Attr = c.Block.Attr(word); c.Attr != nil || c.Block.Kind == Locals {
			c.inAttribute(path, statement.inValue || s.cue, inList)
			return
		}
		if c.inSteps = s.cue && word == stepsField && c.Block.holdsSteps(); c.inSteps {
			continue
		}
		if !slices.Contains(c.Block.Blocks, Kind(word)) {
			// In a CUE step, the field that gives its kind is in the path twice.
			if word != string(c.Block.Kind) || !s.cue {
				c.Block = nil
			}
			return
		}
		outer := c.Block
		if c.Block = Kind(word).Spec(); c.Block.Label == nil {
			continue
		}
		if len(path) == 0 {
			c.Expects, c.IsLabel, c.Attr, c.Refers = ExpectValue, true, c.Block.Label, labelReferents[c.Block.Kind]
			return
		}
		if outer.Kind == File {
			c.Within, c.WithinName = c.Block.Kind, path[0]
		}
		path = path[1:]
	}
	if s.top().kind == bodyScope && (s.cue || len(statement.path) == 0) {
		c.Expects = ExpectField
		if len(statement.path) == 0 {
			c.Written = statement.done
		}
	}
}

func (c *Cursor) inAttribute(keys []string, inValue, inList bool) {
	switch {
	case c.Attr == nil:
		c.Attr = &AttrSpec{Type: Expression}
		if inValue || len(keys) > 0 {
			c.Expects = ExpectValue
		}
	case c.Attr.Type == ListMap && len(keys) == 0:
		c.Expects, c.Refers = ExpectValue, attrReferents[c.Attr.Name].key
	case !inValue:
	case c.Attr.Type == ConditionType:
		c.Expects = ExpectCondition
	default:
		c.Expects, c.Refers = ExpectValue, attrReferents[c.Attr.Name].value
		c.NeedsList = !inList && (c.Attr.Type == Strings || c.Attr.Type == ListMap)
	}
}

// inCall narrows the place to an argument, if it is one.
func (c *Cursor) inCall(s *scanner) {
	for _, open := range slices.Backward(s.open) {
		if open.isString() {
			continue
		}
		predicate := FindPredicate(open.function)
		switch {
		case open.kind != callScope || c.Expects == ExpectNothing:
		case predicate != nil && open.argument < len(predicate.Params):
			c.Attr = predicate.Params[open.argument]
			c.Expects, c.Refers = ExpectValue, paramReferents[c.Attr.Name]
		case open.function != "" || open.closer == "}":
			c.Expects, c.Attr, c.Refers, c.NeedsList = ExpectValue, &AttrSpec{Type: Expression}, "", false
			if (open.function == "file" || open.function == "templatefile") && open.argument == 0 {
				c.Refers = ToFile
			}
		}
		return
	}
}

// inQuotedCondition reads the content of a string as the condition that it is.
func (c *Cursor) inQuotedCondition(quoted *scope, offset int) {
	src, quote := c.Word.Source, `"`
	line, _, _ := strings.Cut(src.Text[offset:], "\n")
	content := src.Text[quoted.start : offset+len(line)]
	if quoted.closer == `"` {
		// The escapes become bare quotes that leave the text between them at its offsets.
		quote = `\"`
		if end := closingQuote(content); end >= offset-quoted.start {
			content = content[:end]
		}
		for strings.Contains(content, quote) {
			content = strings.Replace(strings.Replace(content, quote, ` "`, 1), quote, `" `, 1)
		}
	}
	if end := strings.LastIndex(content, quoted.closer); end >= offset-quoted.start && quote == `"` {
		content = content[:end]
	}
	c.Open, c.Close = quote, quote
	s := c.locate(content, offset-quoted.start, false)
	c.Word.Start, c.Word.End = c.Word.Start+quoted.start, c.Word.End+quoted.start
	c.inCall(s)
}

// closingQuote finds the first quote that is not escaped, or returns -1.
func closingQuote(text string) int {
	return strings.IndexByte(strings.NewReplacer(`\\`, "  ", `\"`, "  ").Replace(text), '"')
}
