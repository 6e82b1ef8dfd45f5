package harness

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bclaw/runtime/attempt"
)

// gemini drives the Gemini CLI.
type gemini struct {
	// text is what the model has said since its last tool call, of which told bytes are in the transcript.
	text []byte
	told int
	open map[string]string
	// failure is the message of a result that is an error.
	failure string
}

// From plan mode a model can step into a mode that approves everything. The
// shell's rule has the lowest priority, so that the user's own come first.
const (
	geminiWriting = `[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999

[[rule]]
toolName = "run_shell_command"
decision = "allow"
allowRedirection = true
priority = 0
`
	geminiReading = `[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode", "run_shell_command", "write_file", "replace"]
decision = "deny"
priority = 999
`
)

func (*gemini) invoke(t Turn) Invocation {
	mode, policy := "default", geminiReading
	if t.Writes {
		mode, policy = "auto_edit", geminiWriting
	}
	state, file := filepath.Join(t.folder("GEMINI_CLI_HOME", ""), ".gemini"), filepath.Join(t.Temp, "policy.toml")
	in := Invocation{
		// One --policy would take the place of the user's policies.
		Argv:  []string{"--policy", file, "--policy", filepath.Join(state, "policies"), "--include-directories", t.Temp},
		Stdin: t.Brief, Files: map[string]string{file: policy}, State: []string{state},
		Logins: below(state, "oauth_creds.json", "settings.json", ".env"),
	}
	if t.Root != t.Dir {
		// It splits paths at commas, and a relative one has none.
		up, _ := filepath.Rel(t.Dir, t.Root)
		in.Argv = append(in.Argv, "--include-directories", up)
	}
	in.Argv = append(in.Argv, "--skip-trust", "--approval-mode", mode, "--output-format", "stream-json")
	if t.Confined {
		in.Env = []string{"GEMINI_SANDBOX=false"}
	}
	// Only a backslash keeps it from taking @name for a file to attach, and the model gets the backslash too.
	if strings.Contains(t.Brief, "@") {
		in.Stdin = strings.ReplaceAll(t.Brief, "@", `\@`) + "\nA backslash was put before each at sign in this brief. It is not in the original text, or in the files.\n"
	}
	return in
}

type geminiEvent struct {
	Type       string         `json:"type"`
	Role       string         `json:"role"`
	Content    string         `json:"content"`
	Message    string         `json:"message"`
	Tool       string         `json:"tool_name"`
	ID         string         `json:"tool_id"`
	Parameters jsontext.Value `json:"parameters"`
	Output     string         `json:"output"`
	Status     string         `json:"status"`
	Error      struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"error"`
	Stats *struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	} `json:"stats"`
}

func (g *gemini) stdout(s *Stream, line []byte) {
	var e geminiEvent
	if !decode(line, &e) {
		return
	}
	switch e.Type {
	case "message":
		if e.Role == "assistant" {
			s.progress()
			g.text = append(g.text, e.Content[:min(len(e.Content), maxLine-len(g.text))]...)
		}
	case "tool_use":
		s.progress()
		g.tell(s)
		if g.open == nil {
			g.open = map[string]string{}
		}
		g.open[e.ID] = s.oneLine(describe(e.Tool, e.Parameters), maxCall)
		s.called(g.open[e.ID])
	case "tool_result":
		g.tell(s)
		if e.Error.Type == "policy_violation" || e.Error.Type == "tool_not_registered" {
			s.denied(g.open[e.ID])
		} else {
			s.printed(cmp.Or(e.Output, e.Error.Message))
		}
		delete(g.open, e.ID)
		g.text, g.told = g.text[:0], 0
	case "error":
		s.noted(e.Message)
		g.failure = e.Message
	case "result":
		g.tell(s)
		if e.Stats != nil {
			// Only the total has the model's thoughts in it.
			s.spend(e.Stats.Input, max(e.Stats.Output, e.Stats.Total-e.Stats.Input))
		}
		if e.Status == "success" {
			s.finish(string(g.text))
		} else {
			g.failure = cmp.Or(e.Error.Message, g.failure, e.Error.Type, "its result is an error")
			s.endIn(linger)
		}
	}
}

// tell puts the pieces of a message into the transcript together, as a credential may span two.
func (g *gemini) tell(s *Stream) {
	s.said(string(g.text[g.told:]))
	g.told = len(g.text)
}

// stderr is where gemini says that it is still trying.
func (*gemini) stderr(s *Stream, line string) {
	if found := geminiRetry().FindStringSubmatch(line); found != nil {
		status, _ := strconv.Atoi(found[1])
		s.retrying(causeOf(status), line)
	}
}

var geminiRetry = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^Attempt (?:\d+ failed with status (\d{3}))?`) })

var geminiDelay = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:reset after|retry in|retry after) ((?:[\d.]+(?:ms|h|m|s))+)`)
})

// exited classifies a failure by the exit status, which is 41 with no login, and else the HTTP status modulo 256.
func (g *gemini) exited(s *Stream, status int) {
	if g.tell(s); s.outcome.Finished {
		return
	}
	cause := attempt.CauseExit
	switch {
	case status == 41:
		cause, g.failure = attempt.CauseAuth, cmp.Or(g.failure, "it has no login")
	// The API answers a wrong key with 400.
	case status == 400%256 && strings.Contains(g.failure, "API key"):
		cause = attempt.CauseAuth
	// With no result, a status above 128 may be a signal's; but not these two.
	case g.failure == "" && status != 401%256 && status != 429%256:
		return
	case status > 128:
		cause = causeOf(256 + status)
	case strings.Contains(g.failure, "fetch failed"):
		cause = attempt.CauseServer
	}
	var until time.Time
	if found := geminiDelay().FindStringSubmatch(g.failure); found != nil {
		if delay, err := time.ParseDuration(found[1]); err == nil {
			until = s.now().Add(delay)
		}
	}
	s.fail(cause, cmp.Or(g.failure, "exit status "+strconv.Itoa(status)), until)
}
