// Package fakemodel stands in for the model APIs of Anthropic, OpenAI and Google, so that tests can drive the real agent CLIs.
package fakemodel

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// Each reply reports these tokens. The cached ones are on top of the fresh ones.
const (
	freshTokens  = 700
	cachedTokens = 200
	outputTokens = 100
)

// Model answers as a script says. A line "when TEXT" opens the steps for the conversations
// that hold TEXT, and a request with n tool results gets step n:
//
//	shell COMMAND    runs it
//	write FILE TEXT  makes a file with the CLI's own tool
//	read-whole       reads the file that the brief names for a section that it cut
//	say TEXT         ends the turn
//	answer JSON      ends the turn, through the CLI's means for a schema if it has one
//	fail 401|limit   refuses the request
type Model struct {
	Script string
	// Log gets every request on a line: its credential, and its body.
	Log io.Writer
	mu  sync.Mutex
}

type object = map[string]any

// reply is a tool call, or else text.
type reply struct {
	id, tool, text string
	arguments      object
}

// An api is one vendor's wire format, with the tools of the CLI that speaks it.
type api struct {
	path string
	// result matches a tool's result in a request.
	result *regexp.Regexp
	shell  func(command string) reply
	write  func(file, text string) reply
	read   func(file string) reply
	events func(reply) []object
	// refusal is the body that goes with a 401 or a 429.
	refusal func(status int) object
}

var wholeFile = regexp.MustCompile(`the whole is in (\S+) `)

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	fmt.Fprintf(m.Log, "%s %s %s\n", r.URL.Path, r.Header.Get("Authorization"), body)
	m.mu.Unlock()
	for _, a := range apis {
		if strings.HasSuffix(r.URL.Path, a.path) {
			m.respond(w, a, string(body))
			return
		}
	}
	http.NotFound(w, r)
}

func (m *Model) steps(request string) []string {
	for _, part := range strings.Split("\n"+m.Script, "\nwhen ")[1:] {
		if lines := strings.Split(strings.TrimSpace(part), "\n"); strings.Contains(request, lines[0]) {
			return lines[1:]
		}
	}
	return []string{"say The script has nothing for this conversation."}
}

func (m *Model) respond(w http.ResponseWriter, a api, request string) {
	steps, n := m.steps(request), len(a.result.FindAllString(request, -1))
	verb, rest, _ := strings.Cut(steps[min(n, len(steps)-1)], " ")
	answer := reply{text: rest}
	switch verb {
	case "fail":
		refuse(w, a, rest)
		return
	case "shell":
		answer = a.shell(rest)
	case "write":
		file, text, _ := strings.Cut(rest, " ")
		answer = a.write(file, text)
	case "read-whole":
		if found := wholeFile.FindStringSubmatch(request); found != nil {
			answer = a.read(found[1])
		}
	case "answer":
		if strings.Contains(request, `"name":"StructuredOutput"`) && json.Unmarshal([]byte(rest), &answer.arguments) == nil {
			answer.tool = "StructuredOutput"
		}
	}
	answer.id = fmt.Sprint("step", n)
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range a.events(answer) {
		if kind, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func encode(value object) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
