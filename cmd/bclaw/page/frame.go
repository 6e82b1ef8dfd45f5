// Package page writes reports as self-contained HTML, with no script and nothing to fetch.
//
// frame.go, frame.html, page.css and excerpt.go know nothing of loops. A report adds
// a template file that defines "body", and passes its view to frame.write.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"bclaw/cmd/bclaw/graph"
	"bclaw/cmd/bclaw/terminal"
)

//go:embed *.html
var templates embed.FS

//go:embed page.css
var css string

// tone is the colour of a word that judges something. It names a class.
type tone string

const (
	neutral tone = "neutral"
	good    tone = "good"
	warn    tone = "warn"
	bad     tone = "bad"
	busy    tone = "busy"
)

// badge is a word in a colour.
type badge struct {
	Text string
	Tone tone
}

type fact struct{ Name, Value string }

// section is an entry in the page's menu.
type section struct{ ID, Title string }

// frame is what every report has around its body.
type frame[View any] struct {
	Title    string
	Sections []section
	View     View
}

// Style is the page's one style sheet.
func (frame[View]) Style() template.CSS { return template.CSS(css + graph.CSS) }

// Policy lets the browser apply that sheet, and do nothing else.
func (f frame[View]) Policy() string {
	sum := sha256.Sum256([]byte(f.Style()))
	return fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'", base64.StdEncoding.EncodeToString(sum[:]))
}

// write parses the templates only now, so that no other command pays for them.
func (f frame[View]) write(out io.Writer, body string, funcs template.FuncMap) error {
	t, err := template.New("frame.html").Funcs(template.FuncMap{"count": terminal.Count}).Funcs(funcs).ParseFS(templates, "frame.html", body)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	if err := t.Execute(buffered, f); err != nil {
		return err
	}
	return buffered.Flush()
}
