package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/engine"
	"bclaw/runtime/loops"
)

func init() { commands = append(commands, newPauseCommand, newCancelCommand) }

func newPauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause [ID]",
		Short: "Stop a running loop, so that it can be resumed",
		Long: `Pause interrupts the loop's running turns, keeps their changes under refs/bclaw/, and waits until it has stopped.
Resuming launches those turns again, and spends no attempt on that.`,
		Example: "  bclaw pause\n  bclaw pause ID --after-turn",
		GroupID: groupLoops,
		Args:    cobra.MaximumNArgs(1),
	}
	afterTurn := cmd.Flags().Bool("after-turn", false, "let what is running finish first")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *afterTurn {
			return stop(cmd, args, loops.Drain, "", engine.Paused)
		}
		return stop(cmd, args, loops.Pause, "", engine.Paused)
	}
	return cmd
}

func newCancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel ID",
		Short:   "Close a loop for good",
		Long:    "Cancel ends the loop's processes and closes it. Its branch stays, and the changes of running turns are kept under refs/bclaw/.",
		Example: "  bclaw cancel ID --note 'fixed by hand'",
		GroupID: groupLoops,
		Args:    cobra.ExactArgs(1),
	}
	note := cmd.Flags().String("note", "", "why, for the record")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return stop(cmd, args, loops.Cancel, *note, engine.Cancelled)
	}
	return cmd
}

func stop(cmd *cobra.Command, args []string, wish loops.Wish, note string, want engine.Status) error {
	ctx := interruptible(cmd.Context())
	p, id, err := findLoop(ctx, args, true)
	if err != nil {
		return err
	}
	before, err := p.Store.Read(id)
	if err != nil {
		return err
	}
	l, err := p.Stop(ctx, id, wish, note, func() {
		if wish == loops.Drain {
			fmt.Fprintf(cmd.ErrOrStderr(), "Loop %s will pause once what is running has finished. Ctrl-C ends only this wait.\n", id)
		}
	})
	if err != nil {
		return orSignal(ctx, err)
	}
	if l.Status != want {
		return fmt.Errorf("loop %s is %s, and that is final: see 'bclaw show %[1]s'", id, terminal.Status(l.Ending))
	}
	// The person learns here what became of the running turns, and where their changes are.
	narrator := terminal.NewNarrator(cmd.ErrOrStderr(), l)
	for _, event := range l.Events[min(len(before.Events), len(l.Events)):] {
		if event.Ended != nil {
			narrator.Tell(event)
		}
	}
	terminal.Ending(cmd.OutOrStdout(), l, delivery(ctx, p, l), terminal.Here)
	return nil
}
