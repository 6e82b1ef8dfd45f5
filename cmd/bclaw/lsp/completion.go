package lsp

import (
	"fmt"
	"slices"
	"strings"

	"bclaw/lang"
)

// offers gathers the items for one cursor, in the order in which the editor should show them.
type offers struct {
	lang.Cursor
	word     span
	snippets bool
	items    []completionItem
}

func (s *server) complete(doc *document, params *documentParams) completionList {
	v, c, offset := doc.cursor(params.Position)
	o := &offers{Cursor: c, word: v.span(c.Word), items: []completionItem{}}
	o.snippets = s.client.Capabilities.TextDocument.Completion.CompletionItem.SnippetSupport
	switch c.Expects {
	case lang.ExpectField:
		o.fields()
	case lang.ExpectCondition:
		for _, p := range lang.Predicates {
			call := p.Name + "($1)"
			if len(p.Params) == 0 {
				call = p.Name + "()"
			}
			o.snippet(completionItem{Label: p.Name, Kind: functionItem, Detail: p.Signature(), Documentation: p.Doc}, call)
		}
	case lang.ExpectValue:
		o.choices()
		if c.Refers != "" {
			for _, name := range s.editor.Scope(c.Word.Source, offset).Names(c) {
				o.quoted(completionItem{Label: name.Text, Kind: referenceItem, Detail: name.Title, Documentation: name.Doc})
			}
		}
	case lang.ExpectNothing:
	}
	// These would bury a short list, so they wait for a letter.
	if takesExpression(c) && (len(o.items) == 0 || c.Word.Text() != "") {
		c.Refers = lang.ToSymbol
		for _, name := range s.editor.Scope(c.Word.Source, offset).Names(c) {
			o.add(completionItem{Label: name.Text, Kind: variableItem, Detail: name.Title, Documentation: name.Doc}, name.Text)
		}
		if c.Expects == lang.ExpectValue && !strings.Contains(c.Word.Text(), ".") {
			for _, name := range lang.Functions() {
				o.snippet(completionItem{Label: name, Kind: functionItem}, name+"($1)")
			}
		}
	}
	return completionList{IsIncomplete: c.Expects != lang.ExpectNothing && c.Word.Text() == "", Items: o.items}
}

// takesExpression reports whether variables, locals and functions can be written at the cursor.
func takesExpression(c lang.Cursor) bool {
	return (c.Expects == lang.ExpectValue || c.Expects == lang.ExpectCondition) && !c.InString && !c.IsLabel && !c.Word.Source.IsCUE()
}

func (o *offers) fields() {
	after := strings.TrimLeft(o.Word.Source.Text[o.Word.End:], " \t")
	for _, field := range o.Fields() {
		item := completionItem{Label: field.Name, Kind: blockItem, Documentation: field.Doc}
		if field.Attr != nil {
			item.Kind, item.Detail = propertyItem, string(field.Attr.Type)
		}
		switch {
		case field.Attr != nil && slices.Contains(o.Written, field.Name):
		case after != "" && strings.ContainsAny(after[:1], `=:"{`):
			o.add(item, field.Name)
		default:
			o.snippet(item, field.Form)
		}
	}
}

func (o *offers) choices() {
	for _, choice := range o.Attr.Choices {
		o.quoted(completionItem{Label: choice, Kind: choiceItem, Documentation: o.Attr.Doc})
	}
	if o.Attr.Type == lang.Bool && !o.InString {
		for _, choice := range []string{"true", "false"} {
			o.add(completionItem{Label: choice, Kind: choiceItem}, choice)
		}
	}
}

// quoted offers the label as a string, with whatever quotes and brackets are not typed yet.
func (o *offers) quoted(item completionItem) {
	text := o.Open + lang.Escaped(item.Label) + o.Close
	if o.NeedsList && !o.InString {
		text = "[" + text + "]"
	}
	o.add(item, text)
}

// snippet offers a form. An editor without snippets gets it up to its first stop.
func (o *offers) snippet(item completionItem, form string) {
	if start, _, hasStop := strings.Cut(form, "$"); hasStop && o.snippets {
		item.Format = snippetFormat
	} else if hasStop {
		form, _, _ = strings.Cut(start, "\n")
	}
	o.add(item, form)
}

func (o *offers) add(item completionItem, text string) {
	item.TextEdit, item.SortText = textEdit{o.word, text}, fmt.Sprintf("%05d", len(o.items))
	o.items = append(o.items, item)
}
