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
	"bclaw/runtime/process"
)

// opencode drives OpenCode.
type opencode struct {
	text          string
	input, output int64
	cost          float64
	// open counts, by session, the requests that its log has begun and that have not ended. The two
	// streams race, so a count may be below zero. stopped says that the last step of session ended in "stop".
	open    map[string]int
	session string
	stopped bool
	// errors counts the requests that failed since the model last answered.
	errors int
	// waiting is the error after which it has made no request, since when, and patience how long that may last.
	waiting  string
	since    time.Time
	patience time.Duration
}

func (*opencode) invoke(t Turn) Invocation {
	// Without --auto, a rule that asks ends the run in silence. Rules that deny still hold.
	in := Invocation{
		Argv:  []string{"run", "--format", "json", "--title", "bclaw", "--dir", t.Dir, "--auto", "--print-logs", "--log-level", "INFO"},
		Stdin: t.Brief, Env: []string{"OPENCODE_DISABLE_AUTOUPDATE=1"},
	}
	if !t.Writes {
		// The last rule that matches decides, so the user's own come first.
		rules, own := `{"edit":"deny","bash":"deny"}`, strings.TrimSpace(process.Getenv(t.Env, "OPENCODE_PERMISSION"))
		var members map[string]jsontext.Value
		if decode([]byte(own), &members) && len(members) > 0 {
			rules = strings.TrimSuffix(own, "}") + "," + rules[1:]
		}
		in.Env = append(in.Env, "OPENCODE_PERMISSION="+rules)
	}
	for _, base := range []string{
		t.folder("XDG_CONFIG_HOME", ".config"), t.folder("XDG_DATA_HOME", ".local/share"),
		t.folder("XDG_STATE_HOME", ".local/state"), t.folder("XDG_CACHE_HOME", ".cache"),
	} {
		in.State = append(in.State, filepath.Join(base, "opencode"))
	}
	in.Logins = append(below(in.State[0], "opencode.json", "opencode.jsonc"), below(in.State[1], "auth.json")...)
	return in
}

type opencodeEvent struct {
	Type    string `json:"type"`
	Session string `json:"sessionID"`
	Part    struct {
		Text   string  `json:"text"`
		Tool   string  `json:"tool"`
		Reason string  `json:"reason"`
		Cost   float64 `json:"cost"`
		State  struct {
			Input  jsontext.Value `json:"input"`
			Output string         `json:"output"`
			Error  string         `json:"error"`
		} `json:"state"`
		Tokens struct {
			Input     int64 `json:"input"`
			Output    int64 `json:"output"`
			Reasoning int64 `json:"reasoning"`
			Cache     struct {
				Read  int64 `json:"read"`
				Write int64 `json:"write"`
			} `json:"cache"`
		} `json:"tokens"`
	} `json:"part"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message   string            `json:"message"`
			Status    int               `json:"statusCode"`
			Retryable bool              `json:"isRetryable"`
			Headers   map[string]string `json:"responseHeaders"`
		} `json:"data"`
	} `json:"error"`
}

func (o *opencode) stdout(s *Stream, line []byte) {
	var e opencodeEvent
	if !decode(line, &e) {
		return
	}
	switch part := e.Part; e.Type {
	case "step_start":
		o.text, o.errors, o.waiting, o.stopped = "", 0, "", false
		s.progress()
	case "text":
		o.text = part.Text
		s.said(part.Text)
	case "tool_use":
		call, missing := describe(part.Tool, part.State.Input), struct {
			Tool string `json:"tool"`
		}{}
		// A tool that is denied outright is not offered, and a call of it comes as one of "invalid".
		unoffered := part.Tool == "invalid" && strings.Contains(part.State.Output, "unavailable tool") && decode(part.State.Input, &missing)
		s.called(cmp.Or(missing.Tool, call))
		if unoffered || strings.HasPrefix(part.State.Error, "The user ") {
			s.denied(cmp.Or(missing.Tool, call))
		} else {
			s.printed(cmp.Or(part.State.Error, part.State.Output))
		}
	case "step_finish":
		o.input += part.Tokens.Input + part.Tokens.Cache.Read + part.Tokens.Cache.Write
		o.output += part.Tokens.Output + part.Tokens.Reasoning
		o.cost += max(0, part.Cost)
		s.spend(o.input, o.output)
		s.outcome.Usage.CostUSD, o.session, o.stopped = new(o.cost), e.Session, part.Reason == "stop"
		o.count(s, e.Session, -1)
	case "error":
		data, cause := e.Error.Data, causeOf(e.Error.Data.Status)
		if e.Error.Name == "ProviderAuthError" {
			cause = attempt.CauseAuth
		} else if data.Status == 0 && data.Retryable {
			cause = attempt.CauseServer
		}
		var until time.Time
		if seconds, err := strconv.Atoi(data.Headers["retry-after"]); err == nil {
			until = s.now().Add(time.Duration(seconds) * time.Second)
		}
		o.waiting = ""
		s.fail(cause, cmp.Or(data.Message, e.Error.Name), until)
	}
}

// count notes that a request has begun or ended. A step may say "stop" and yet be followed
// by another: after a compaction, or with a provider that says so of a tool call.
func (o *opencode) count(s *Stream, session string, change int) {
	if o.open == nil {
		o.open = map[string]int{}
	}
	o.open[session] += change
	switch more := o.open[o.session] > 0; {
	case more && s.outcome.Finished:
		s.progress()
	case !more && o.stopped && o.waiting == "" && s.outcome.Failure == nil:
		s.finish(o.text)
	}
}

var opencodeLog = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^timestamp=\S+ level=\w+ run=\S+ message=(?:stream|"stream error") .*?(?: session\.id=(\S+))? small=false (?:.*? error\.error=(.*))?`)
})

// stderr reads the log. Told to retry after some hours, opencode sleeps that long and prints no event:
// all that shows is a request that failed, and no other after it.
func (o *opencode) stderr(s *Stream, line string) {
	found := opencodeLog().FindStringSubmatch(line)
	switch {
	case found == nil || s.outcome.Failure != nil:
	case found[2] == "":
		// A new request shows that it is awake.
		if o.waiting != "" {
			o.waiting = ""
			s.endIn(never)
		}
		o.count(s, found[1], +1)
	default:
		o.waiting, o.since = strings.Trim(found[2], `"`), s.now()
		o.count(s, found[1], -1)
		s.noted(o.waiting)
		// Its own back-off starts at up to 2.5 s, and doubles.
		o.patience = 2500 * time.Millisecond << min(o.errors, 5)
		o.errors++
		// A turn with work to lose is given the time to outwait a rate limit.
		if s.active && !strings.Contains(strings.ToLower(o.waiting), "usage limit") {
			o.patience += longWait
		} else {
			o.patience += 10 * time.Second
		}
		s.endIn(o.patience)
	}
}

func (o *opencode) exited(s *Stream, status int) {
	if status == 0 && o.stopped && o.waiting == "" && s.outcome.Failure == nil {
		s.finish(o.text)
	} else if o.waiting != "" && s.now().Sub(o.since) >= o.patience {
		s.fail(attempt.CauseUsageLimit, o.waiting, time.Time{})
	}
}
