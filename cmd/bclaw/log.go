package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/attempt"
	"bclaw/runtime/loops"
)

func init() { commands = append(commands, newLogCommand) }

// followPoll is how often a loop that is followed is looked at.
const followPoll = 100 * time.Millisecond

// teller writes what is new in a loop since it was last called, and reports whether it has no more to tell, ever.
type teller func(loops.Sight) (done bool, err error)

func newLogCommand() *cobra.Command {
	var (
		turn   turnLog
		follow bool
	)
	cmd := &cobra.Command{
		Use:   "log [ID]",
		Short: "Tell what happened in a loop, or in one of its turns",
		Long: `Log tells a loop's events, and gives each turn a number. With --turn it prints what the agent
did in each attempt at that turn. Credentials are masked, and escape codes are shown as text.`,
		Example: "  bclaw log --follow\n  bclaw log ID --turn 2\n  bclaw log ID --turn 2 --epoch 0 --raw",
		GroupID: groupLoops,
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON, flags := jsonFlag(cmd, "print every event, as JSON Lines"), cmd.Flags()
	flags.BoolVarP(&follow, "follow", "f", false, "go on until the loop or the turn ends, or no one drives it")
	flags.StringVar(&turn.name, "turn", "", "print the transcript of turn `T`: its number, its id, or the start of that")
	epoch := flags.Uint("epoch", 0, "with --turn: only the attempt `N`, counted from 0")
	flags.BoolVar(&turn.raw, "raw", false, "with --turn: the agent's own stdout and stderr")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out := bufio.NewWriter(cmd.OutOrStdout())
		tell := eventTeller(out, *asJSON)
		switch {
		case flags.Changed("turn") && *asJSON:
			return usageError{errors.New("a transcript is text: use --raw in place of --json for the agent's own stream")}
		case flags.Changed("turn"):
			if tell = turn.tell; flags.Changed("epoch") {
				turn.epoch = new(int(*epoch))
			}
		case turn.raw || flags.Changed("epoch"):
			return usageError{errors.New("--epoch and --raw need --turn")}
		}
		p, id, err := findLoop(cmd.Context(), args, false)
		if err != nil {
			return err
		}
		for sight, err := range p.Store.Follow(cmd.Context(), id, followPoll) {
			if err != nil {
				return err
			}
			sight.Last = sight.Last || !follow
			done, err := tell(sight)
			if err := errors.Join(err, out.Flush()); err != nil || done {
				return err
			}
			if sight.Last {
				logFooter(cmd.ErrOrStderr(), sight.Loop, follow, !*asJSON && !flags.Changed("turn"))
				break
			}
		}
		return nil
	}
	return cmd
}

func eventTeller(out io.Writer, asJSON bool) teller {
	told := 0
	return func(l loops.Sight) (bool, error) {
		if told == len(l.Events) {
			return false, nil
		}
		narrator := terminal.NewNarrator(out, l.Loop)
		narrator.Times, narrator.Numbers = true, map[attempt.TurnID]int{}
		for _, turn := range l.History() {
			narrator.Numbers[turn.ID] = turn.Number
		}
		for ; told < len(l.Events); told++ {
			if !asJSON {
				narrator.Tell(l.Events[told])
			} else if _, err := out.Write(l.Lines()[told]); err != nil {
				return false, err
			}
		}
		return false, nil
	}
}

// logFooter says why following stopped short of the end, and how to see more.
func logFooter(out io.Writer, l *loops.Loop, followed, advise bool) {
	if followed && !l.Status.Closed() {
		fmt.Fprintf(out, "Loop %s is %s, and no one drives it: 'bclaw resume %[1]s' goes on.\n", l.Loop, terminal.Status(l.Summary().Ending))
	}
	if turns := len(l.History()); advise && turns > 0 {
		fmt.Fprintf(out, "To read what an agent did: bclaw log %s --turn %d\n", l.Loop, turns)
	}
}
