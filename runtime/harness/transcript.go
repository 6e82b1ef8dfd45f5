package harness

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bclaw/runtime/process"
)

const (
	maxSaid    = 16 << 10
	maxPrinted = 2 << 10
	maxCall    = 300
	// maxKept is how many calls a recap lists, and how many denials are recorded.
	maxKept = 20
)

// transcript tells what an agent does, alike for every CLI. An entry is written
// at once and whole. It starts with its kind in the first column, and its further
// lines, like a tool's output, are indented: the last line that is not is the latest action.
type transcript struct {
	out  io.Writer
	mask *process.Masker

	calls    int
	recent   []string
	denials  []string
	lastSaid string
}

func (t *transcript) entry(kind, text string) {
	const indent = "       "
	if text = strings.TrimSpace(text); text != "" {
		fmt.Fprintf(t.out, "%-*s%s\n", len(indent), kind, strings.ReplaceAll(text, "\n", "\n"+indent))
	}
}

// clip keeps head and tail. It masks first, as half a credential would not be recognized.
func (t *transcript) clip(text string, size int) string {
	if text = t.mask.Mask(strings.TrimSpace(text)); len(text) > size {
		text = text[:size/2] + " […] " + text[len(text)-size/2:]
	}
	return strings.ToValidUTF8(text, "")
}

func (t *transcript) oneLine(text string, size int) string {
	return strings.Join(strings.Fields(t.clip(text, size)), " ")
}

func (t *transcript) said(text string) {
	if text = t.clip(text, maxSaid); text != "" {
		t.lastSaid = text
		t.entry("says", text)
	}
}

func (t *transcript) called(call string) {
	call = t.oneLine(call, maxCall)
	t.calls++
	t.recent = append(t.recent[max(0, len(t.recent)-maxKept+1):], call)
	t.entry("calls", call)
}

func (t *transcript) printed(output string) {
	if output = t.clip(output, maxPrinted); output != "" {
		t.entry("", "| "+strings.ReplaceAll(output, "\n", "\n| "))
	}
}

func (t *transcript) denied(call string) {
	call = t.oneLine(call, maxCall)
	t.entry("denied", call)
	if len(t.denials) < maxKept && !slices.Contains(t.denials, call) {
		t.denials = append(t.denials, call)
	}
}

// noted is for what the CLI says, and not the model.
func (t *transcript) noted(text string) { t.entry("note", t.oneLine(text, 1000)) }

func (t *transcript) recap() string {
	var out strings.Builder
	list := func(title string, items []string) {
		if len(items) > 0 {
			out.WriteString(title + "\n- " + strings.Join(items, "\n- ") + "\n")
		}
	}
	if t.calls > len(t.recent) {
		list(fmt.Sprintf("The last of its %d tool calls:", t.calls), t.recent)
	} else {
		list("Its tool calls:", t.recent)
	}
	list("These were denied:", t.denials)
	if t.lastSaid != "" {
		out.WriteString("Its last words:\n" + t.clip(t.lastSaid, maxPrinted))
	}
	return strings.TrimSpace(out.String())
}

// describe names a tool call by the argument that says most about it.
func describe(tool string, input jsontext.Value) string {
	var arguments map[string]jsontext.Value
	if !decode(input, &arguments) || len(arguments) == 0 {
		return tool
	}
	for _, name := range []string{"command", "cmd", "file_path", "filePath", "pattern", "path", "dir_path", "url", "query", "description"} {
		var value string
		if decode(arguments[name], &value) && value != "" {
			return tool + ": " + value
		}
	}
	return tool + ": " + string(input)
}

// decode forgives what JavaScript prints, such as half a surrogate pair.
func decode[T any](text []byte, into *T) bool {
	return json.Unmarshal(text, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) == nil
}

// lenient is a field whose shape varies from event to event. It stays zero where it has another.
type lenient[T any] struct{ value T }

func (l *lenient[T]) UnmarshalJSON(text []byte) error {
	decode(text, &l.value)
	return nil
}

// quote writes a string for JSON or TOML.
func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}
