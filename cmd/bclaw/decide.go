package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/runtime/evidence"
	"bclaw/runtime/project"
)

func init() {
	commands = append(commands,
		decideCommand("approve ID", "Say yes to a loop's question", evidence.Approved, 1),
		decideCommand("reject ID", "Say no to a loop's question", evidence.Rejected, 1),
		decideCommand("answer ID TEXT", "Reply in words to a loop's question; the loop goes on, with no approval", evidence.Answered, 2),
	)
}

func decideCommand(use, short string, outcome evidence.Outcome, arguments int) func() *cobra.Command {
	return func() *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, GroupID: groupLoops, Args: cobra.ExactArgs(arguments)}
		note := cmd.Flags().String("note", "", "what the agents should know; it goes into their briefs")
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			text := strings.TrimSpace(strings.Join(append(args[1:], *note), "\n"))
			if outcome == evidence.Answered && text == "" {
				return usageError{errors.New("the answer is empty")}
			}
			l, err := claimLoop(cmd.Context(), args)
			if err != nil {
				return err
			}
			if err := l.Decide(outcome, text, project.Now()); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Recorded: %s. To go on: bclaw resume %s\n", outcome, l.Loop)
			return nil
		}
		return cmd
	}
}
