package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/live"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
	"bclaw/runtime/process"
	"bclaw/runtime/project"
)

// session drives one loop for a person or a program. It is what run, resume and demo share.
type session struct {
	cmd   *cobra.Command
	json  bool
	wait  bool
	plain bool
	say   terminal.Commands
}

func (s *session) register(cmd *cobra.Command) {
	s.cmd, s.say = cmd, terminal.Here
	cmd.Flags().BoolVar(&s.json, "json", false, "print the outcome as one JSON object")
	cmd.Flags().BoolVar(&s.plain, "plain", false, "print plain lines at a terminal too, with no live view")
}

func (s *session) offerWait() {
	s.cmd.Flags().BoolVar(&s.wait, "wait", false, "at a usage limit, sleep until it lifts and then go on")
}

// drive runs a loop that was started or resumed, lets go of it, and reports how it stands.
func (s *session) drive(ctx context.Context, p *project.Project, l *loops.Loop) error {
	if !process.CanConfine() {
		fmt.Fprintln(s.cmd.ErrOrStderr(), "note: this system has no Landlock, so agents and commands can write wherever you can.")
	}
	for {
		if err := errors.Join(s.watch(ctx, p, l), l.Close()); err != nil {
			return err
		}
		if l.Question == nil || l.Status.Closed() || s.json || !atTerminal() {
			return s.report(ctx, p, l)
		}
		if decided, err := s.askInPlace(ctx, p, l); err != nil || !decided {
			return errors.Join(err, s.report(ctx, p, l))
		}
		var err error
		if l, err = p.Resume(l.Loop); err != nil {
			return err
		}
	}
}

// watch drives a loop until it stops, and tells what happens meanwhile.
func (s *session) watch(ctx context.Context, p *project.Project, l *loops.Loop) error {
	narrator := terminal.NewNarrator(s.cmd.ErrOrStderr(), l)
	observe := narrator.Tell
	if !s.plain && live.Suits() {
		view := live.Show(ctx, l)
		defer view.Close()
		narrator.Out, narrator.Palette, narrator.Width = view, terminal.PaletteFor(os.Stderr), view.Width
		observe = func(e engine.Event) {
			narrator.Tell(e)
			view.Observe(e)
		}
	}
	if s.wait {
		p.Waiting = func(until time.Time) {
			fmt.Fprintf(narrator.Out, "Sleeping until %s, to try again then. Ctrl-C leaves the loop paused.\n", until.Local().Format("2006-01-02 15:04:05 MST"))
		}
	}
	if l.Fresh() {
		narrator.Tell(l.Events[0])
	}
	return p.Drive(ctx, l, observe)
}

// report says how a loop stands, and returns the exit status for that.
func (s *session) report(ctx context.Context, p *project.Project, l *loops.Loop) error {
	outcome := l.Summary().Outcome
	human := s.cmd.OutOrStdout()
	if s.json {
		if err := writeJSON(human, outcome); err != nil {
			return err
		}
		human = s.cmd.ErrOrStderr()
	}
	terminal.Ending(human, l, delivery(context.WithoutCancel(ctx), p, l), s.say)

	switch outcome.Status {
	case engine.Completed:
		return nil
	case engine.Blocked:
		return exitBlocked
	case engine.Cancelled:
		return exitCancelled
	default:
		return orSignal(ctx, exitPaused)
	}
}
