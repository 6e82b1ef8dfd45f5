package lsp

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/lang"
)

// document is a file that is open in the editor.
type document struct {
	uri documentURI
	// path is the name by which the compiler knows it.
	path    string
	version int
	text    string
	isPlan  bool
}

// none is the result of a notification.
type none struct{}

func (s *server) didOpen(params *documentParams) none {
	given := params.TextDocument
	doc := &document{uri: given.URI, path: pathOf(given.URI, given.LanguageID), version: given.Version, text: given.Text}
	doc.isPlan = lang.IsPlanName(doc.path) || slices.Contains([]string{"bclaw", "hcl"}, given.LanguageID)
	s.open[doc.uri] = doc
	return s.changed(doc)
}

func (s *server) didChange(doc *document, params *documentParams) none {
	for _, change := range params.ContentChanges {
		if change.Range == nil {
			doc.text = change.Text
			continue
		}
		l := linesOf(doc.text)
		start := l.offset(change.Range.Start)
		doc.text = doc.text[:start] + change.Text + doc.text[max(start, l.offset(change.Range.End)):]
	}
	doc.version = params.TextDocument.Version
	return s.changed(doc)
}

func (s *server) changed(doc *document) none {
	s.editor.Set(doc.path, doc.text, doc.isPlan)
	s.stale = true
	return none{}
}

func (s *server) didClose(doc *document, _ *documentParams) none {
	delete(s.open, doc.uri)
	s.editor.Drop(doc.path)
	s.stale = true
	// The same file may still be open by way of a link.
	for _, other := range s.documentsAt(doc.path) {
		s.changed(other)
	}
	return none{}
}

func (s *server) documentsAt(path string) (docs []*document) {
	for _, doc := range s.open {
		if doc.path == path {
			docs = append(docs, doc)
		}
	}
	slices.SortFunc(docs, func(a, b *document) int { return strings.Compare(string(a.uri), string(b.uri)) })
	return docs
}

// pathOf gives a document that is no file, such as a new one, a name in the current folder that no file has.
func pathOf(uri documentURI, language string) string {
	scheme, rest, _ := strings.Cut(string(uri), ":")
	if !strings.EqualFold(scheme, "file") {
		name := "." + url.QueryEscape(string(uri))
		if language == "cue" {
			name += ".cue"
		}
		return lang.RealPath(name)
	}
	// Not url.Parse: editors differ in what they escape, and a bare #, ? or % is a part of the name.
	if unescaped, err := url.PathUnescape(rest); err == nil {
		rest = unescaped
	}
	for _, local := range []string{"///", "//localhost/"} {
		if after, found := strings.CutPrefix(rest, local); found {
			rest = "/" + after
		}
	}
	// Windows has a slash before the drive, and no other system has a volume.
	if drive := strings.TrimPrefix(rest, "/"); filepath.VolumeName(drive) != "" {
		rest = drive
	}
	return lang.RealPath(filepath.FromSlash(rest))
}

func uriOf(path string) documentURI {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return documentURI(uri.String())
}

// format leaves a file that does not parse as it is: its diagnostics say why.
func format(doc *document, _ *documentParams) []textEdit {
	formatted, faults := lang.Formatted(doc.path, doc.text)
	if !doc.isPlan || len(faults) > 0 || formatted == doc.text {
		return []textEdit{}
	}
	// An edit for each changed line keeps the cursor and the marks where they are.
	before, after := linesOf(doc.text), linesOf(formatted)
	if len(before.starts) != len(after.starts) {
		return []textEdit{{span{End: before.position(len(doc.text))}, formatted}}
	}
	edits := []textEdit{}
	for i := range before.starts {
		if line := before.line(i); line != after.line(i) {
			edits = append(edits, textEdit{span{position{Line: i}, position{i, width(line)}}, after.line(i)})
		}
	}
	return edits
}
