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
		decideCommand("approve ID", "Say yes to a loop's question", "approve ID", evidence.Approved, 1),
		decideCommand("reject ID", "Say no to a loop's question", "reject ID --note 'Keep the old flag working'", evidence.Rejected, 1),
		decideCommand("answer ID TEXT", "Reply in words to a loop's question; the loop goes on, with no approval", "answer ID 'Use the second design'", evidence.Answered, 2),
	)
}

func decideCommand(use, short, example string, outcome evidence.Outcome, arguments int) func() *cobra.Command {
	return func() *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Example: "  bclaw " + example, GroupID: groupLoops, Args: cobra.ExactArgs(arguments)}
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
