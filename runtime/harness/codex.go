package harness

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bclaw/runtime/attempt"
	"bclaw/runtime/process"
)

// codex drives the Codex CLI.
type codex struct {
	message string
	// errors counts those since the model last answered, and started holds the calls under way.
	errors  int
	started map[string]bool
	// stopped holds the calls that its sandbox denied, until the log says what they were.
	stopped []string
}

func (*codex) invoke(t Turn) Invocation {
	state := t.folder("CODEX_HOME", ".codex")
	in := Invocation{
		Argv: []string{"exec", "--sandbox", "danger-full-access"}, Stdin: t.Brief,
		State: []string{state}, Logins: below(state, "auth.json", "config.toml", ".env"),
	}
	if t.Bounds != nil {
		in.Argv = codexSandbox(codexBounds(t), "exec")
		// A command that its sandbox stops leaves no event, and shows only in this log.
		if process.Getenv(t.Env, "RUST_LOG") == "" {
			in.Env = []string{"RUST_LOG=error,codex_otel.log_only[{tool_name}]=info"}
		}
	}
	// With no prompt among the arguments, it reads stdin.
	in.Argv = append(in.Argv, "--json", "--ephemeral", "--config", `approval_policy="never"`)
	if schema := t.Schema(true); schema != nil {
		file := filepath.Join(t.Temp, "schema.json")
		in.Argv, in.Files = append(in.Argv, "--output-schema", file), map[string]string{file: string(schema)}
	}
	return in
}

// codexBounds allows for the entries that codex shuts in each writable folder unless they are named.
// It makes those that are missing: below a file that fails, and two turns that share a cache trip over each other.
func codexBounds(t Turn) process.Bounds {
	bounds := *t.Bounds
	bounds.Writable = slices.Clone(bounds.Writable)
	for _, folder := range t.Bounds.Writable {
		for _, name := range []string{".git", ".agents", ".aws", ".codex"} {
			path := filepath.Join(folder, name)
			// A link could lead anywhere.
			info, err := os.Lstat(path)
			if (err != nil || info.IsDir()) && !slices.Contains(bounds.Protected, folder) {
				bounds.Writable = append(bounds.Writable, path)
			}
		}
	}
	return bounds
}

// codexSandbox starts a subcommand under a permission profile, in which the longest path that matches decides.
// The stock modes would leave /tmp open and the keys readable, and shut the network to builds.
func codexSandbox(bounds process.Bounds, subcommand string) []string {
	access := map[string]string{":root": "read"}
	grant := func(paths []string, right string) {
		for _, path := range paths {
			access[path] = right
		}
	}
	grant(bounds.Writable, "write")
	grant(bounds.Protected, "read")
	grant(bounds.Secret, "deny")
	var entries []string
	for _, path := range slices.Sorted(maps.Keys(access)) {
		entries = append(entries, quote(path)+"="+quote(access[path]))
	}
	return []string{
		subcommand, "--config", `default_permissions="bclaw"`,
		"--config", "permissions.bclaw={filesystem={" + strings.Join(entries, ",") + "},network={enabled=true}}",
	}
}

type codexEvent struct {
	Type    string    `json:"type"`
	Message string    `json:"message"`
	Item    codexItem `json:"item"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Usage *struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	} `json:"usage"`
}

type codexItem struct {
	ID        string         `json:"id"`
	Type      string         `json:"type"`
	Status    string         `json:"status"`
	Text      string         `json:"text"`
	Message   string         `json:"message"`
	Command   string         `json:"command"`
	Output    string         `json:"aggregated_output"`
	Query     string         `json:"query"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	Changes   []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

// call describes an item that is a tool call, and returns "" for any other.
func (i codexItem) call() string {
	switch i.Type {
	case "command_execution":
		return "shell: " + i.Command
	case "file_change":
		var paths []string
		for _, change := range i.Changes {
			paths = append(paths, change.Path)
		}
		return "apply_patch: " + strings.Join(paths, ", ")
	case "web_search":
		return "web_search: " + i.Query
	}
	return describe(i.Tool, i.Arguments)
}

func (c *codex) stdout(s *Stream, line []byte) {
	var e codexEvent
	if !decode(line, &e) {
		return
	}
	switch e.Type {
	case "item.started", "item.completed":
		c.item(s, e.Item, e.Type == "item.completed")
	case "error":
		// Codex gives up after five tries on each of two transports, unless nothing answers at all.
		if c.errors++; c.errors > 11 {
			s.abandon(attempt.CauseServer, e.Message, time.Time{})
		} else if strings.HasPrefix(e.Message, "Reconnecting") {
			s.retrying(codexCause(e.Message), e.Message)
		}
	case "turn.completed":
		if e.Usage != nil {
			s.spend(e.Usage.Input, e.Usage.Output)
		}
		s.finish(c.message)
	case "turn.failed":
		s.fail(codexCause(e.Error.Message), e.Error.Message, codexLifts(e.Error.Message, s.now()))
	}
}

func (c *codex) item(s *Stream, item codexItem, completed bool) {
	if item.Type == "error" {
		s.noted(item.Message)
		return
	}
	c.errors = 0
	s.progress()
	if item.Type == "agent_message" && completed {
		c.message = item.Text
		s.said(item.Text)
	}
	call := item.call()
	if call == "" {
		return
	}
	if !c.started[item.ID] {
		s.called(call)
	}
	if !completed {
		if c.started == nil {
			c.started = map[string]bool{}
		}
		c.started[item.ID] = true
		return
	}
	delete(c.started, item.ID)
	if s.printed(item.Output); item.Status == "declined" {
		s.denied(call)
	}
}

var codexCall = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\S+ +INFO codex_otel\.log_only: event\.name="codex\.(?:sandbox_outcome|tool_result)".*? call_id=(\S+) (outcome=denied|.*? arguments=)(.*)`)
})

// stderr is the only place where codex tells of a call that it refused, or that its sandbox stopped.
func (c *codex) stderr(s *Stream, line string) {
	if found := codexCall().FindStringSubmatch(line); found != nil {
		if at := slices.Index(c.stopped, found[1]); found[2] == "outcome=denied" {
			c.stopped = append(c.stopped, found[1])
		} else if at >= 0 {
			c.stopped = slices.Delete(c.stopped, at, at+1)
			arguments, _ := jsontext.NewDecoder(strings.NewReader(found[3])).ReadValue()
			s.denied(describe("shell", arguments))
		}
	}
	if _, why, found := strings.Cut(line, " ERROR codex_core::tools::router: error="); found && strings.Contains(why, "rejected") {
		s.denied(why)
	}
}

func (*codex) exited(*Stream, int) {}

var codexStatus = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`status"?:? ?(\d{3})\b`) })

// codexCause reads the message of turn.failed, which is codex's own, and all that it says of a failure.
func codexCause(message string) attempt.Cause {
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	if found := codexStatus().FindStringSubmatch(message); found != nil {
		status, _ := strconv.Atoi(found[1])
		return causeOf(status)
	}
	switch {
	case has("usage limit", "Quota exceeded", "out of credits", "spend cap", "upgrade to Plus"):
		return attempt.CauseUsageLimit
	case has("sign in again", "Not logged in", "Missing environment variable"):
		return attempt.CauseAuth
	case has("high demand", "at capacity", "capacity is unavailable", "stream disconnected", "Connection failed", "request timed out"):
		return attempt.CauseServer
	}
	return attempt.CauseExit
}

var codexTime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`ry again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`)
})

// codexLifts reads a local time, which has no date if it is today, and is cut to the minute.
func codexLifts(message string, now time.Time) time.Time {
	found := codexTime().FindStringSubmatch(message)
	if found == nil {
		return time.Time{}
	}
	day := found[1] + found[2]
	if day == "" {
		day = now.Format("Jan 2, 2006")
	}
	at, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", day+" "+found[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute)
}
