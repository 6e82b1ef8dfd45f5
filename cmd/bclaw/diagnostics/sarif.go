package diagnostics

import (
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/lang"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	sarifRoot   = "%SRCROOT%"
)

// The part of SARIF 2.1.0 that a check fills.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Bases      map[string]sarifFile `json:"originalUriBaseIds"`
		ColumnKind string               `json:"columnKind"`
		Results    []sarifResult        `json:"results"`
	}
	sarifRule struct {
		ID       lang.Code `json:"id"`
		Short    sarifText `json:"shortDescription"`
		Full     sarifText `json:"fullDescription"`
		Help     sarifText `json:"help"`
		Defaults struct {
			Level lang.Severity `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifResult struct {
		RuleID    lang.Code       `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     lang.Severity   `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
		Related   []sarifLocation `json:"relatedLocations,omitempty"`
		CodeFlows []sarifCodeFlow `json:"codeFlows,omitempty"`
	}
	sarifCodeFlow struct {
		Threads [1]struct {
			Steps []sarifStep `json:"locations"`
		} `json:"threadFlows"`
	}
	sarifStep struct {
		Location sarifLocation `json:"location"`
	}
	sarifLocation struct {
		ID       int `json:"id,omitzero"`
		Physical struct {
			File   sarifFile   `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
		Message sarifText `json:"message,omitzero"`
	}
	sarifFile struct {
		URI  string `json:"uri"`
		Base string `json:"uriBaseId,omitempty"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

// SARIF writes a log of one run, with paths from the folder top.
func SARIF(w io.Writer, faults lang.Diagnostics, top string) error {
	base := strings.TrimSuffix(fileURI(filepath.ToSlash(top)), "/") + "/"
	run := sarifRun{Bases: map[string]sarifFile{sarifRoot: {URI: base}}, ColumnKind: "unicodeCodePoints"}
	driver := &run.Tool.Driver
	driver.Name = "bclaw"
	for _, e := range Explanations() {
		rule := sarifRule{
			ID: e.Code, Short: plainText(e.Meaning), Full: plainText(e.Meaning + " " + e.Why),
			Help: plainText(e.Why + " For an example and its mend, run: bclaw explain " + string(e.Code)),
		}
		rule.Defaults.Level = e.Code.Severity()
		driver.Rules = append(driver.Rules, rule)
	}
	for _, d := range faults {
		result := resultOf(d, top)
		result.RuleIndex = slices.IndexFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == d.Code })
		run.Results = append(run.Results, result)
	}
	return writeJSON(w, sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

func resultOf(d *lang.Diagnostic, top string) sarifResult {
	result := sarifResult{RuleID: d.Code, Level: d.Severity, Message: plainText(d.Message), Locations: []sarifLocation{locate(d.Range, "", top)}}
	if d.Hint != "" {
		result.Message.Text += "\n" + plainText("hint: "+hintOf(d)).Text
	}
	for i, note := range d.Notes {
		related := locate(note.Range, note.Message, top)
		// The schema wants no two alike.
		related.ID = i + 1
		result.Related = append(result.Related, related)
	}
	if len(d.Trace) > 0 {
		result.CodeFlows = make([]sarifCodeFlow, 1)
		thread := &result.CodeFlows[0].Threads[0]
		for _, step := range d.Trace {
			thread.Steps = append(thread.Steps, sarifStep{locate(step.Range, step.Step+": "+step.Message, top)})
		}
	}
	return result
}

func locate(r lang.Range, message, top string) sarifLocation {
	at := sarifLocation{Message: plainText(message)}
	start, end := r.Position(), endOf(r)
	at.Physical.Region = sarifRegion{start.Line, start.Column, end.Line, end.Column}
	switch name, below := pathFrom(top, r.Source); {
	case r.Source.IsBuiltin():
		// No base is given for it, since the file is inside the program.
		at.Physical.File = sarifFile{strings.Replace(r.Source.Name, ":", "/", 1), "%BCLAW%"}
	case below:
		// A colon could be read as the end of a scheme.
		at.Physical.File = sarifFile{strings.ReplaceAll((&url.URL{Path: name}).EscapedPath(), ":", "%3A"), sarifRoot}
	default:
		at.Physical.File.URI = fileURI(name)
	}
	return at
}

func fileURI(absolute string) string {
	return (&url.URL{Scheme: "file", Path: path.Join("/", absolute)}).String()
}

// plainText keeps a plan's words from being read as a placeholder, "{0}", or as a link, "[text](target)".
func plainText(text string) sarifText {
	text = strings.ReplaceAll(terminal.Printable(text), "](", "] (")
	return sarifText{strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")}
}
