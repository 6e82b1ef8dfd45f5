package harness

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"bclaw/runtime/attempt"
	"bclaw/runtime/process"
)

const (
	// linger is how long a CLI may take to exit once it has printed its result.
	linger = 5 * time.Second
	// longWait tells a usage limit from a rate limit, which the CLI is left to wait out.
	longWait = time.Minute
	// maxLine bounds an event, and so a final message. A longer one is passed over.
	maxLine = 8 << 20
)

// Outcome is what a CLI's streams said.
type Outcome struct {
	// Finished says that the CLI reported the end of a turn that did not fail, and Final is its last message.
	Finished bool
	Final    string
	// Failure is what the CLI itself reported. It never rests on the model's words.
	Failure *attempt.Failure
	// Usage counts cached tokens as input, and reasoning as output.
	Usage  attempt.Usage
	Denied []string
	Recap  string
}

// Stream reads one launch's output as it comes, and writes its transcript.
type Stream struct {
	mu      sync.Mutex
	cli     CLI
	adapter adapter
	transcript
	outcome        Outcome
	stdout, stderr lines
	now            func() time.Time
	// end ends the CLI, and ending is set while that is planned.
	end    func()
	ending *time.Timer
	// active says that a model has answered.
	active bool
	// refusal is why the CLI last had to try a request again.
	refusal attempt.Failure
}

// NewStream returns a Stream that calls end when the CLI has no more to say, and does not exit.
func (c CLI) NewStream(out io.Writer, mask *process.Masker, end func()) *Stream {
	s := &Stream{cli: c, adapter: c.adapt(), transcript: transcript{out: out, mask: mask}, now: time.Now, end: end}
	s.stdout = lines{mu: &s.mu, take: func(line []byte) { s.adapter.stdout(s, line) }}
	s.stderr = lines{mu: &s.mu, take: func(line []byte) { s.adapter.stderr(s, string(line)) }}
	return s
}

// Writers returns those for the CLI's stdout and stderr.
func (s *Stream) Writers() (stdout, stderr io.Writer) { return &s.stdout, &s.stderr }

// Close takes the CLI's exit status, or -1 if it was ended. What it returns is masked.
func (s *Stream) Close(status int) Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stdout.flush()
	s.stderr.flush()
	s.adapter.exited(s, status)
	// A turn that was ended before any model had answered failed for what kept the model away.
	unexplained := s.outcome.Failure == nil || s.outcome.Failure.Cause == attempt.CauseExit
	if status == -1 && unexplained && !s.active && !s.outcome.Finished && s.refusal.Cause != "" {
		s.fail(s.refusal.Cause, s.refusal.Detail, time.Time{})
	}
	s.endIn(never)
	o := s.outcome
	if f := o.Failure; f != nil && !s.active && f.Cause != attempt.CauseExit {
		// Budgets charge for a launch that reports nothing, and this one was turned away.
		u := &o.Usage
		u.InputTokens, u.OutputTokens, u.CostUSD = cmp.Or(u.InputTokens, new(int64)), cmp.Or(u.OutputTokens, new(int64)), cmp.Or(u.CostUSD, new(float64))
	}
	o.Final, o.Denied, o.Recap = s.mask.Mask(o.Final), s.denials, s.recap()
	return o
}

const never time.Duration = -1

// endIn replaces any earlier plan to end the CLI.
func (s *Stream) endIn(wait time.Duration) {
	if s.ending != nil {
		s.ending.Stop()
	}
	if s.ending = nil; wait != never {
		s.ending = time.AfterFunc(wait, s.end)
	}
}

// progress notes that the model has answered, so whatever looked like the end was not.
func (s *Stream) progress() {
	s.active, s.outcome.Finished, s.outcome.Failure = true, false, nil
	s.endIn(never)
}

func (s *Stream) finish(final string) {
	s.outcome.Finished, s.outcome.Final, s.outcome.Failure = true, final, nil
	s.endIn(linger)
}

// fail notes the CLI's last word. until may be zero.
func (s *Stream) fail(cause attempt.Cause, message string, until time.Time) {
	message = s.oneLine(cmp.Or(message, "it gave no reason"), 1000)
	s.entry("failed", message)
	failure := &attempt.Failure{Cause: cause}
	switch name := s.cli.Program; cause {
	case attempt.CauseAuth:
		failure.Detail = fmt.Sprintf("%s could not log in (%s): log in to it, or mend its key", name, message)
	case attempt.CauseUsageLimit:
		lifts := "it does not say when that lifts"
		if !until.IsZero() {
			failure.Until = until.UTC().Truncate(time.Second)
			lifts = "it lifts at " + until.Local().Format("2006-01-02 15:04:05 MST")
		}
		failure.Detail = fmt.Sprintf("%s has reached a usage limit (%s); %s", name, message, lifts)
	case attempt.CauseServer:
		failure.Detail = fmt.Sprintf("%s got no answer from its model's servers: %s", name, message)
	default:
		failure.Detail = fmt.Sprintf("%s failed: %s", name, message)
	}
	s.outcome.Finished, s.outcome.Failure = false, failure
	s.endIn(linger)
}

// retrying notes that a request failed, and that the CLI goes on.
func (s *Stream) retrying(cause attempt.Cause, message string) {
	s.noted(message)
	if s.refusal = (attempt.Failure{}); cause != attempt.CauseExit {
		s.refusal = attempt.Failure{Cause: cause, Detail: message}
	}
}

// abandon is fail for a CLI that would go on trying in vain.
func (s *Stream) abandon(cause attempt.Cause, message string, until time.Time) {
	s.fail(cause, message, until)
	s.endIn(0)
}

// spend sets the launch's tokens so far.
func (s *Stream) spend(input, output int64) {
	s.outcome.Usage.InputTokens, s.outcome.Usage.OutputTokens = new(max(0, input)), new(max(0, output))
}

// causeOf classifies the HTTP status with which a CLI gave up.
func causeOf(status int) attempt.Cause {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return attempt.CauseAuth
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired:
		return attempt.CauseUsageLimit
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return attempt.CauseServer
	}
	return attempt.CauseExit
}

// lines is a writer that hands over whole lines, in bounded memory.
type lines struct {
	mu       *sync.Mutex
	take     func([]byte)
	pending  []byte
	overlong bool
}

func (l *lines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for part := range bytes.Lines(p) {
		if l.overlong = l.overlong || len(l.pending)+len(part) > maxLine; !l.overlong {
			l.pending = append(l.pending, part...)
		}
		if part[len(part)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lines) flush() {
	if line := bytes.TrimSpace(l.pending); len(line) > 0 && !l.overlong {
		l.take(line)
	}
	l.pending, l.overlong = l.pending[:0], false
}
