package lsp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"bclaw/lang"
)

// publish sends the faults of every open document, and of the other files of its plan, if anything has changed.
func (s *server) publish(ctx context.Context) {
	if !s.stale {
		return
	}
	s.stale = false
	s.faults = s.editor.Faults()
	byFile := map[documentURI][]diagnostic{}
	for uri := range s.shown {
		byFile[uri] = []diagnostic{}
	}
	for uri := range s.open {
		byFile[uri] = []diagnostic{}
	}
	s.shown = map[documentURI]bool{}
	l := s.locator()
	for _, fault := range s.faults {
		for _, v := range l.viewsOf(fault.Range.Source) {
			byFile[v.uri], s.shown[v.uri] = append(byFile[v.uri], l.diagnostic(v, fault)), true
		}
	}
	for _, uri := range slices.Sorted(maps.Keys(byFile)) {
		params := publishParams{URI: uri, Diagnostics: byFile[uri]}
		if doc := s.open[uri]; doc != nil {
			params.Version = &doc.version
		}
		_ = s.conn.Notify(ctx, "textDocument/publishDiagnostics", params) // it fails only once the editor has gone
	}
}

func (l locator) diagnostic(v view, fault *lang.Diagnostic) diagnostic {
	d := diagnostic{Range: v.span(fault.Range), Severity: severityError, Code: string(fault.Code), Source: "bclaw", Message: fault.Message}
	if fault.Severity == lang.Warning {
		d.Severity = severityWarning
	}
	if fault.Hint != "" {
		d.Message += "\nhint: " + fault.Hint
	}
	relate := func(r lang.Range, message string) {
		at, ok := l.locate(r)
		if !ok {
			at = location{v.uri, d.Range}
		}
		if !ok && r.Source != nil {
			message += fmt.Sprintf(" (%s:%d)", r.Source.Name, r.Position().Line)
		}
		d.Related = append(d.Related, related{at, message})
	}
	for _, note := range fault.Notes {
		relate(note.Range, note.Message)
	}
	for i, step := range fault.Trace {
		relate(step.Range, fmt.Sprintf("%d. %s: %s", i+1, step.Step, step.Message))
	}
	return d
}

func (s *server) quickFixes(doc *document, params *documentParams) []codeAction {
	actions, l := []codeAction{}, s.locator()
	for _, fault := range s.faults {
		word, text, ok := fault.Respelling()
		if !ok || lang.RealPath(word.Source.Name) != doc.path {
			continue
		}
		v := doc.view(word.Source)
		if d := l.diagnostic(v, fault); d.Range.Start.Line <= params.Range.End.Line && params.Range.Start.Line <= d.Range.End.Line {
			action := codeAction{Title: "Change to " + strconv.Quote(fault.Meant), Kind: "quickfix", Diagnostics: []diagnostic{d}, IsPreferred: true}
			action.Edit.Changes = map[documentURI][]textEdit{doc.uri: {{v.span(word), text}}}
			actions = append(actions, action)
		}
	}
	return actions
}
