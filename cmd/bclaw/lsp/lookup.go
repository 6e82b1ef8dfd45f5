package lsp

import (
	"os"
	"strings"

	"golang.org/x/text/unicode/norm"

	"bclaw/compiler"
	"bclaw/lang"
)

// named finds the declaration that the word at a cursor refers to.
func (s *server) named(c lang.Cursor, offset int) (name compiler.Name, found bool) {
	if c.Expects != lang.ExpectValue && c.Expects != lang.ExpectCondition {
		return name, false
	}
	word := norm.NFC.String(c.Word.Text())
	if parts := strings.SplitN(word, ".", 3); takesExpression(c) && len(parts) > 1 {
		c.Refers, word = lang.ToSymbol, parts[0]+"."+parts[1]
	}
	if c.Refers != "" {
		for _, name := range s.editor.Scope(c.Word.Source, offset).Names(c) {
			if lang.Escaped(name.Text) == word {
				return name, true
			}
		}
	}
	return name, false
}

func (s *server) definition(doc *document, params *documentParams) []location {
	_, c, offset := doc.cursor(params.Position)
	name, _ := s.named(c, offset)
	if c.Refers == lang.ToFile && c.InString {
		path := lang.RealPath(c.Word.Source.Resolve(c.Word.Text()))
		if info, err := os.Stat(path); err == nil && !info.IsDir() || s.documentsAt(path) != nil {
			name.At = (&lang.Source{Name: path}).Whole()
		}
	}
	if at, ok := s.locator().locate(name.At); ok {
		return []location{at}
	}
	return []location{}
}

func (s *server) hover(doc *document, params *documentParams) *hover {
	v, c, offset := doc.cursor(params.Position)
	if c.Expects == lang.ExpectNothing || c.Word.Text() == "" {
		return nil
	}
	title, text := describe(c)
	if name, found := s.named(c, offset); found {
		title, text = name.Title, name.Doc
	}
	if title == "" {
		return nil
	}
	// Plain text, so that a description from a plan can bring no link or image with it.
	return &hover{markup{"plaintext", strings.TrimSpace(title + "\n\n" + text)}, v.span(c.Word)}
}

// describe says what the schema does of the word at a cursor.
func describe(c lang.Cursor) (title, text string) {
	word := c.Word.Text()
	switch c.Expects {
	case lang.ExpectField:
		for _, field := range c.Fields() {
			if field.Name == word && field.Attr != nil {
				return describeAttr(field.Attr)
			} else if field.Name == word {
				return word, field.Doc
			}
		}
	case lang.ExpectCondition:
		if p := lang.FindPredicate(word); p != nil {
			return p.Signature(), p.Doc
		}
	default:
		if c.IsLabel {
			return c.Block.Title(word), c.Block.Doc
		} else if c.Attr.Choices != nil {
			return describeAttr(c.Attr)
		}
	}
	return "", ""
}

func describeAttr(attr *lang.AttrSpec) (title, text string) {
	title = attr.Name + ": " + string(attr.Type)
	if attr.Choices != nil && attr.Type == lang.String {
		title = attr.Name + ": " + lang.OneOf(attr.Choices)
	}
	switch {
	case attr.Required:
		return title, attr.Doc + "\n\nRequired."
	case attr.Default != nil:
		return title, attr.Doc + "\n\nDefault: " + attr.Default.String() + strings.Join(attr.Default.Strings(), ", ")
	}
	return title, attr.Doc
}
