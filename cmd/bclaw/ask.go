package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"bclaw/cmd/bclaw/live"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
)

func atTerminal() bool { return terminal.Is(os.Stdin) && terminal.Is(os.Stderr) }

// typed is a line from the terminal, and when it came.
type typed struct {
	text string
	at   time.Time
}

// typedLines reads the terminal for the rest of the process: a read cannot be called off.
var typedLines = sync.OnceValue(func() <-chan typed {
	lines := make(chan typed, 100)
	go func() {
		for scanner := bufio.NewScanner(os.Stdin); scanner.Scan(); {
			lines <- typed{strings.TrimSpace(scanner.Text()), time.Now()}
		}
		close(lines)
	}()
	return lines
})

// askInPlace waits for a decision on the loop's question, typed here or recorded from elsewhere.
func (s *session) askInPlace(ctx context.Context, p *project.Project, l *loops.Loop) (decided bool, err error) {
	out, lines := s.cmd.ErrOrStderr(), typedLines()
	if stat := delivery(ctx, p, l).DiffStat; stat != "" {
		fmt.Fprintf(out, "\n  The change so far (%s diff %.12s %s):\n%s", s.say.Git, l.Start.Commit, l.Branch, terminal.Lines(stat, "  "))
	}
	// The pause lets the reader take what is whole first, since that may be a Ctrl-D.
	time.Sleep(50 * time.Millisecond)
	live.DropTyped()
	asked := time.Now()
	terminal.Question(out, l)
	fmt.Fprintln(out, "  (Ctrl-D leaves it for later.)")
	d := dialogue{asksAgent: l.Question.Slot != ""}
	fmt.Fprint(out, d.prompt())
	// What was typed before the question could be read is no answer to it.
	readable := time.Now().Add(300 * time.Millisecond)
	poll := time.NewTicker(200 * time.Millisecond)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return false, nil
		case <-poll.C:
			if decision, err := l.Decision(); decision != nil || err != nil {
				fmt.Fprintln(out)
				return err == nil, err
			}
		case line, open := <-lines:
			if !open {
				return false, nil
			}
			if line.at.After(readable) && d.take(line.text) {
				err := l.Decide(d.outcome, d.note, project.Now())
				return err == nil, err
			}
			if line.at.After(asked) {
				fmt.Fprint(out, d.prompt())
			}
		}
	}
}

// dialogue has a person choose a decision before giving any words, so that none is guessed from them.
type dialogue struct {
	// asksAgent is set for an agent's own question, which takes only words.
	asksAgent bool
	outcome   evidence.Outcome
	note      string
}

func (d *dialogue) prompt() string {
	switch {
	case d.asksAgent || d.outcome == evidence.Answered:
		return "  Your answer: "
	case d.outcome == evidence.Rejected:
		return "  Why not? (Enter for no reason): "
	}
	return "  [y]es, [n]o, or [a]nswer in words and go on without approving: "
}

// take reports whether the decision is whole.
func (d *dialogue) take(text string) bool {
	if d.asksAgent {
		d.outcome = evidence.Answered
	}
	if d.outcome != "" {
		d.note = text
		return text != "" || d.outcome == evidence.Rejected
	}
	switch strings.ToLower(strings.TrimRight(text, ".!")) {
	case "y", "yes":
		d.outcome = evidence.Approved
	case "n", "no":
		d.outcome = evidence.Rejected
	case "a", "answer":
		d.outcome = evidence.Answered
	}
	return d.outcome == evidence.Approved
}
