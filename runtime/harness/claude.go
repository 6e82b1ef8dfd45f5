package harness

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bclaw/runtime/attempt"
)

// claude drives Claude Code.
type claude struct {
	// renews says that a 401 may be mended by a fresh token, and refusals counts those in a row.
	renews   bool
	refusals int
	// fault is the kind of the API error that ended the turn, and lifts is when a limit does.
	fault string
	lifts time.Time
	// open holds the calls that have no result yet, and refused those that were denied, by id.
	open    map[string]string
	refused map[string]bool
}

func (*claude) invoke(t Turn) Invocation {
	// A mode that approves everything is refused to root, and would pass over the user's own rules.
	args := []string{"--print", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Glob,Grep"}
	if !t.Writes {
		args = []string{"--print", "--permission-mode", "dontAsk", "--tools", "Read,Glob,Grep,WebFetch,WebSearch", "--allowedTools", "Read,Glob,Grep"}
	}
	args = append(args, "--add-dir", t.Root, t.Temp, "--no-session-persistence", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
	if schema := t.Schema(false); schema != nil {
		args = append(args, "--json-schema", string(schema))
	}
	if t.MaxCostUSD > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(t.MaxCostUSD, 'f', -1, 64))
	}
	if t.Confined {
		args = append(args, "--settings", `{"sandbox":{"enabled":false}}`)
	}
	// Only a message's last block is searched for @file and /command.
	const message = `{"type":"user","message":{"role":"user","content":[{"type":"text","text":%s},{"type":"text","text":"Take your turn now."}]}}` + "\n"
	state := t.folder("CLAUDE_CONFIG_DIR", ".claude")
	return Invocation{
		Argv: args, Stdin: fmt.Sprintf(message, quote(t.Brief)), Env: []string{"DISABLE_AUTOUPDATER=1"},
		// A renewed token goes into this folder. ~/.claude.json stays read-only: claude
		// could neither lock nor replace it, and would overwrite it in place.
		State: []string{state}, Logins: below(state, ".credentials.json", "settings.json"),
	}
}

type claudeEvent struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	KeySource string `json:"apiKeySource"`
	Message   lenient[struct {
		Content []claudeBlock `json:"content"`
	}] `json:"message"`
	Error     lenient[string] `json:"error"`
	ToolUseID string          `json:"tool_use_id"`

	RetryStatus int     `json:"error_status"`
	RetryDelay  float64 `json:"retry_delay_ms"`
	Limit       struct {
		Status   string  `json:"status"`
		ResetsAt float64 `json:"resetsAt"`
	} `json:"rate_limit_info"`
}

type claudeBlock struct {
	Type      string         `json:"type"`
	Text      string         `json:"text"`
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Input     jsontext.Value `json:"input"`
	ToolUseID string         `json:"tool_use_id"`
	IsError   bool           `json:"is_error"`
	Content   jsontext.Value `json:"content"`
}

func (c *claude) stdout(s *Stream, line []byte) {
	var e claudeEvent
	if !decode(line, &e) {
		return
	}
	if c.open == nil {
		c.open, c.refused = map[string]string{}, map[string]bool{}
	}
	switch e.Type {
	case "system":
		switch e.Subtype {
		case "init":
			c.renews = e.KeySource == "none" || e.KeySource == "apiKeyHelper"
		case "api_retry":
			c.retry(s, e)
		case "permission_denied":
			c.deny(s, e.ToolUseID, c.open[e.ToolUseID])
		}
	case "rate_limit_event":
		if c.lifts = (time.Time{}); e.Limit.Status == "rejected" && e.Limit.ResetsAt > 0 {
			c.lifts = time.Unix(int64(e.Limit.ResetsAt), 0)
		}
	case "assistant":
		// With an error, the message is the CLI's own.
		if c.fault = e.Error.value; c.fault == "" {
			c.refusals = 0
			s.progress()
			c.answer(s, e.Message.value.Content)
		}
	case "user":
		for _, block := range e.Message.value.Content {
			if block.Type == "tool_result" {
				c.toolResult(s, block)
			}
		}
	case "result":
		c.result(s, line)
	}
}

func (c *claude) retry(s *Stream, e claudeEvent) {
	what := cmp.Or(e.Error.value, "no answer")
	if e.RetryStatus != 0 {
		what = fmt.Sprintf("%s, HTTP %d", what, e.RetryStatus)
	}
	if e.RetryStatus == http.StatusUnauthorized {
		c.refusals++
	}
	switch delay := time.Duration(e.RetryDelay) * time.Millisecond; {
	// To end claude while it renews a token could lose the login.
	case e.RetryStatus == http.StatusUnauthorized && (!c.renews || c.refusals >= 3):
		s.abandon(attempt.CauseAuth, what, time.Time{})
	case e.RetryStatus == http.StatusTooManyRequests && delay > longWait:
		s.abandon(attempt.CauseUsageLimit, what, cmp.Or(c.lifts, s.now().Add(delay)))
	default:
		s.retrying(causeOf(cmp.Or(e.RetryStatus, http.StatusRequestTimeout)), what+"; trying again")
	}
}

func (c *claude) answer(s *Stream, blocks []claudeBlock) {
	for _, block := range blocks {
		switch {
		case block.Type == "text":
			s.said(block.Text)
		case block.Type == "tool_use" && block.Name == "StructuredOutput":
			s.said(string(block.Input))
		case block.Type == "tool_use":
			c.open[block.ID] = s.oneLine(describe(block.Name, block.Input), maxCall)
			s.called(c.open[block.ID])
		}
	}
}

func (c *claude) toolResult(s *Stream, result claudeBlock) {
	var text string
	var parts []claudeBlock
	if !decode(result.Content, &text) && decode(result.Content, &parts) {
		for _, part := range parts {
			text += part.Text + "\n"
		}
	}
	call := c.open[result.ToolUseID]
	delete(c.open, result.ToolUseID)
	if result.IsError && strings.HasPrefix(text, "<tool_use_error>Error: No such tool available") {
		c.deny(s, result.ToolUseID, call)
	} else if call != "" || result.IsError {
		s.printed(text)
	}
}

func (c *claude) deny(s *Stream, id, call string) {
	if call != "" && (id == "" || !c.refused[id]) {
		c.refused[id] = true
		s.denied(call)
	}
}

type claudeResult struct {
	Subtype    string            `json:"subtype"`
	IsError    bool              `json:"is_error"`
	Status     int               `json:"api_error_status"`
	Reason     string            `json:"terminal_reason"`
	Text       string            `json:"result"`
	Errors     lenient[[]string] `json:"errors"`
	Structured jsontext.Value    `json:"structured_output"`
	Cost       *float64          `json:"total_cost_usd"`
	// Usage leaves subagents out, and ModelUsage does not.
	Usage *struct {
		Input   int64 `json:"input_tokens"`
		Read    int64 `json:"cache_read_input_tokens"`
		Written int64 `json:"cache_creation_input_tokens"`
		Output  int64 `json:"output_tokens"`
	} `json:"usage"`
	ModelUsage map[string]struct {
		Input   int64 `json:"inputTokens"`
		Read    int64 `json:"cacheReadInputTokens"`
		Written int64 `json:"cacheCreationInputTokens"`
		Output  int64 `json:"outputTokens"`
	} `json:"modelUsage"`
	Denials []struct {
		ID    string         `json:"tool_use_id"`
		Name  string         `json:"tool_name"`
		Input jsontext.Value `json:"tool_input"`
	} `json:"permission_denials"`
}

func (c *claude) result(s *Stream, line []byte) {
	var r claudeResult
	if !decode(line, &r) {
		return
	}
	for _, denial := range r.Denials {
		c.deny(s, denial.ID, describe(denial.Name, denial.Input))
	}
	var input, output int64
	for _, u := range r.ModelUsage {
		input, output = input+u.Input+u.Read+u.Written, output+u.Output
	}
	if input > 0 {
		s.spend(input, output)
	} else if u := r.Usage; u != nil {
		s.spend(u.Input+u.Read+u.Written, u.Output)
	}
	if r.Cost != nil {
		s.outcome.Usage.CostUSD = new(max(0, *r.Cost))
	}
	switch {
	// After an API error the subtype is still "success".
	case r.IsError || strings.HasPrefix(r.Subtype, "error"):
		s.fail(c.cause(r), cmp.Or(r.Text, strings.Join(r.Errors.value, "; "), r.Subtype), c.lifts)
	case r.Structured.Kind() == '{':
		s.finish(string(r.Structured))
	default:
		s.finish(r.Text)
	}
}

func (c *claude) cause(r claudeResult) attempt.Cause {
	switch {
	case c.fault == "authentication_failed":
		return attempt.CauseAuth
	case c.fault == "rate_limit", c.fault == "billing_error":
		return attempt.CauseUsageLimit
	case r.Status == 0 && (c.fault == "server_error" || c.fault == "unknown" && r.Reason == "api_error"):
		return attempt.CauseServer
	}
	return causeOf(r.Status)
}

func (*claude) stderr(*Stream, string) {}
func (*claude) exited(*Stream, int)    {}
