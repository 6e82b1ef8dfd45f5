package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
)

func atTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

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
	out := s.cmd.ErrOrStderr()
	if stat := diffStat(ctx, p, l); stat != "" {
		fmt.Fprintf(out, "\n  The change so far (%s diff %.12s %s):\n%s", s.say.Git, l.Start.Commit, l.Branch, terminal.Lines(stat, "  "))
	}
	terminal.Question(out, l)
	const prompt = "  yes, no [WHY], or an answer in words (Ctrl-D leaves it for later): "
	fmt.Fprint(out, prompt)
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
		case line, open := <-typedLines():
			if !open {
				return false, nil
			}
			if line.text == "" || line.at.Before(readable) {
				fmt.Fprint(out, prompt)
				continue
			}
			outcome, note := parseReply(line.text)
			err := l.Decide(outcome, note, project.Now())
			return err == nil, err
		}
	}
}

// parseReply takes only a bare yes as approval: "yes, but…" is an answer.
func parseReply(text string) (evidence.Outcome, string) {
	first, rest, _ := strings.Cut(text, " ")
	switch word := strings.ToLower(strings.TrimRight(first, ",.:")); {
	case (word == "y" || word == "yes") && rest == "":
		return evidence.Approved, ""
	case word == "n" || word == "no":
		return evidence.Rejected, rest
	}
	return evidence.Answered, text
}
