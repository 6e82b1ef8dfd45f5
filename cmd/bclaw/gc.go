package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/project"
)

func init() { commands = append(commands, newGCCommand) }

func newGCCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove the worktrees and processes that crashes left",
		Long: `Gc cleans up after this repository's loops that no one is driving. Changes that it finds in a worktree go under
refs/bclaw/ first, and a worktree stays if they cannot. It never removes a branch, a ref or a loop's record.`,
		Example: "  bclaw gc\n  bclaw gc --logs-older-than 720h",
		GroupID: groupStore,
		Args:    cobra.NoArgs,
	}
	age := cmd.Flags().Duration("logs-older-than", 0, "also remove the logs of loops that closed this long ago, such as 720h")
	asJSON := jsonFlag(cmd, "print a JSON array")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *age < 0 {
			return usageError{fmt.Errorf("--logs-older-than takes an age, such as 720h, not %s", *age)}
		}
		p, err := project.Open(cmd.Context(), ".")
		if err != nil {
			return err
		}
		var logsBefore time.Time
		if cmd.Flags().Changed("logs-older-than") {
			logsBefore = time.Now().Add(-*age)
		}
		all, err := p.Collect(cmd.Context(), logsBefore)
		spares, sparesErr := p.RemoveSpares()
		out, err := cmd.OutOrStdout(), errors.Join(err, sparesErr)
		if *asJSON {
			return errors.Join(err, writeJSON(out, all))
		}
		for _, done := range all {
			for _, ref := range done.Kept {
				fmt.Fprintf(out, "%s: kept its unfinished work at %s\n", done.Loop, ref)
			}
			if done.Worktrees > 0 {
				fmt.Fprintf(out, "%s: removed %s\n", done.Loop, terminal.Count(done.Worktrees, "worktree"))
			}
			if done.Left != "" {
				fmt.Fprintf(out, "%s: removed no worktree, because %s\n", done.Loop, terminal.Printable(done.Left))
				fmt.Fprintln(out, "Move out what you want to keep: resuming or cancelling the loop removes its worktrees.")
			}
			if done.Logs {
				fmt.Fprintf(out, "%s: removed its logs\n", done.Loop)
			}
		}
		if spares > 0 {
			fmt.Fprintf(out, "Removed %s.\n", terminal.Count(spares, "spare worktree"))
		} else if len(all) == 0 && err == nil {
			fmt.Fprintln(out, "There is nothing to remove.")
		}
		return err
	}
	return cmd
}
