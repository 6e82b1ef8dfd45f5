package golden

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"
)

// caret marks the cursor in a test's text.
const caret = "‸"

type object = map[string]any

type lspPosition struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type lspRange struct {
	Start lspPosition `json:"start"`
	End   lspPosition `json:"end"`
}

type lspLocation struct {
	URI   string
	Range lspRange
}

type lspEdit struct {
	Range   lspRange
	NewText string
}

type lspDiagnostic struct {
	Range              lspRange
	Severity           int
	Code, Message      string
	RelatedInformation []struct {
		Location lspLocation
		Message  string
	}
}

type lspPublished struct {
	URI         string
	Version     int
	Diagnostics []lspDiagnostic
}

// editor is a client of a real bclaw lsp, with a folder of its own.
type editor struct {
	t         testing.TB
	dir       string
	server    *exec.Cmd
	conn      *jsonrpc2.Conn
	published chan lspPublished
	shown     map[string][]lspDiagnostic
	version   int
}

type serverPipes struct {
	io.Reader
	io.WriteCloser
}

func startServer(t testing.TB, files map[string]string) *editor {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	e := &editor{t: t, dir: dir, published: make(chan lspPublished, 1000), shown: map[string][]lspDiagnostic{}}
	for name, text := range files {
		e.save(name, text)
	}
	e.server = exec.Command(filepath.Join(binDir, "bclaw"), "lsp", "--stdio")
	var stderr strings.Builder
	e.server.Stderr = &stderr
	in, err := e.server.StdinPipe()
	must(t, err)
	out, err := e.server.StdoutPipe()
	must(t, err)
	must(t, e.server.Start())
	e.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(serverPipes{out, in}, jsonrpc2.VSCodeObjectCodec{}), e)
	t.Cleanup(func() {
		_ = e.conn.Close()
		if _ = e.server.Wait(); stderr.Len() > 0 {
			t.Errorf("the server complained:\n%s", &stderr)
		}
	})
	return e
}

func startEditor(t testing.TB, files map[string]string) *editor {
	t.Helper()
	e := startServer(t, files)
	e.call("initialize", json.RawMessage(`{"capabilities": {"textDocument": {"completion": {"completionItem": {"snippetSupport": true}}}}}`), nil)
	e.notify("initialized", object{})
	return e
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (e *editor) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var p lspPublished
	if request.Method == "textDocument/publishDiagnostics" && json.Unmarshal(*request.Params, &p) == nil {
		e.published <- p
	}
}

func (e *editor) save(name, text string) {
	path := filepath.Join(e.dir, name)
	must(e.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(e.t, os.WriteFile(path, []byte(text), 0o644))
}

// uri leaves a name that has a scheme as it is.
func (e *editor) uri(name string) string {
	if strings.Contains(name, ":") {
		return name
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(e.dir, name)), "/")}).String()
}

func (e *editor) try(method string, params, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return e.conn.Call(ctx, method, params, result)
}

func (e *editor) call(method string, params, result any) {
	e.t.Helper()
	must(e.t, e.try(method, params, result))
}

func (e *editor) notify(method string, params object) {
	must(e.t, e.conn.Notify(context.Background(), method, params))
}

func (e *editor) about(name string) object { return object{"textDocument": object{"uri": e.uri(name)}} }

// open returns the text without its caret, and the parameters of a request at that place.
func (e *editor) open(name, marked string) (text string, at object) {
	before, after, _ := strings.Cut(marked, caret)
	e.version++
	language := strings.TrimPrefix(cmp.Or(filepath.Ext(name), "hcl"), ".")
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": e.uri(name), "languageId": language, "version": e.version, "text": before + after}})
	lines := lineEnd.Split(before, -1)
	cursor := lspPosition{len(lines) - 1, len(utf16.Encode([]rune(lines[len(lines)-1])))}
	at = e.about(name)
	at["position"], at["range"] = cursor, lspRange{cursor, cursor}
	return before + after, at
}

func (e *editor) change(name string, changes ...object) {
	e.version++
	e.notify("textDocument/didChange", object{"textDocument": object{"uri": e.uri(name), "version": e.version}, "contentChanges": changes})
}

// diagnostics returns what the editor shows for a file. The server publishes before it answers any request.
func (e *editor) diagnostics(name string) []lspDiagnostic {
	e.call("textDocument/hover", e.about("none:"), nil)
	for len(e.published) > 0 {
		p := <-e.published
		e.shown[p.URI] = p.Diagnostics
	}
	return e.shown[e.uri(name)]
}

// shows requires these faults, each as its code and the text that it marks.
func (e *editor) shows(name, text string, want ...string) {
	e.t.Helper()
	var got []string
	for _, d := range e.diagnostics(name) {
		got = append(got, fmt.Sprintf("%s %s", d.Code, d.Range.in(text)))
	}
	if !slices.Equal(got, want) {
		e.t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

var lineEnd = regexp.MustCompile("\r\n|\n|\r")

func (p lspPosition) in(text string) int {
	start := 0
	if p.Line > 0 {
		start = lineEnd.FindAllStringIndex(text, -1)[p.Line-1][1]
	}
	return start + len(string(utf16.Decode(utf16.Encode([]rune(text[start:]))[:p.Character])))
}

func (r lspRange) in(text string) string { return text[r.Start.in(text):r.End.in(text)] }

func edited(text string, edits ...lspEdit) string {
	for _, edit := range slices.Backward(edits) {
		text = text[:edit.Range.Start.in(text)] + edit.NewText + text[edit.Range.End.in(text):]
	}
	return text
}
