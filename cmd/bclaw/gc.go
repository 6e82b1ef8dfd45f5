package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/campaign"
	"bclaw/runtime/campaign/eval"
	"bclaw/runtime/project"
)

func init() { commands = append(commands, newGCCommand) }

func newGCCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove the worktrees and processes that crashes left",
		Long: `Gc cleans up after this repository's loops and campaigns that no one is driving. Changes in a loop's worktree go under
refs/bclaw/ first, and a worktree stays if they cannot. It never removes a branch, a ref or a record.
It also cleans up after every killed experiment on this device, which can still be run on.`,
		Example: "  bclaw gc\n  bclaw gc --logs-older-than 720h",
		GroupID: groupStore,
		Args:    cobra.NoArgs,
	}
	age := cmd.Flags().Duration("logs-older-than", 0, "also remove the logs of loops and campaigns that ended this long ago, such as 720h")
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
		campaigns, campaignsErr := campaign.Of(p).Collect(logsBefore)
		all, err = append(all, campaigns...), errors.Join(err, campaignsErr)
		spares, sparesErr := p.RemoveSpares()
		experiments, evalErr := eval.Collect()
		out, err := cmd.OutOrStdout(), errors.Join(err, sparesErr, evalErr)
		if *asJSON {
			return errors.Join(err, writeJSON(out, all))
		}
		for _, done := range all {
			id := cmp.Or(done.Loop, done.Campaign)
			for _, ref := range done.Kept {
				fmt.Fprintf(out, "%s: kept its unfinished work at %s\n", id, ref)
			}
			if done.Worktrees > 0 {
				fmt.Fprintf(out, "%s: removed %s\n", id, terminal.Count(done.Worktrees, "worktree"))
			}
			if done.Left != "" {
				fmt.Fprintf(out, "%s: removed no worktree, because %s\n", id, terminal.Printable(done.Left))
				fmt.Fprintln(out, "Move out what you want to keep: resuming or cancelling the loop removes its worktrees.")
			}
			if done.Logs {
				fmt.Fprintf(out, "%s: removed its logs\n", id)
			}
		}
		if experiments > 0 {
			fmt.Fprintf(out, "Removed the folders of %s.\n", terminal.Count(experiments, "killed experiment"))
		}
		if spares > 0 {
			fmt.Fprintf(out, "Removed %s.\n", terminal.Count(spares, "spare worktree"))
		} else if len(all)+experiments == 0 && err == nil {
			fmt.Fprintln(out, "There is nothing to remove.")
		}
		return err
	}
	return cmd
}
