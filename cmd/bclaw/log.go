package main

import (
	"bufio"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
)

func init() { commands = append(commands, newLogCommand) }

func newLogCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "log [ID]", Short: "Tell what happened in a loop", GroupID: groupLoops, Args: cobra.MaximumNArgs(1)}
	asJSON := jsonFlag(cmd, "print every event, as JSON Lines")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, l, err := readLoop(cmd.Context(), args)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		narrator := terminal.NewNarrator(out, l)
		narrator.Times = true
		for i, event := range l.Events {
			if !*asJSON {
				narrator.Tell(event)
			} else if _, err := out.Write(l.Lines()[i]); err != nil {
				return err
			}
		}
		return out.Flush()
	}
	return cmd
}
