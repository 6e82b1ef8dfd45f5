package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
)

func init() { commands = append(commands, newAuditCommand) }

func newAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "audit [ID]",
		Short:   "Check every cell, seal and link of a loop's record",
		Long:    "Audit checks a loop's whole record, and exits 1, naming the place, if any of it is wrong.\nIt needs no key, so it works on a copy of the repository too.",
		Example: "  bclaw audit\n  bclaw audit ID",
		GroupID: groupStore,
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, l, err := readLoop(cmd.Context(), args)
		if err != nil {
			return err
		}
		audited, err := l.Audit()
		if _, fault := p.Store.Pending(); err != nil || fault != nil {
			return errors.Join(err, fault)
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "Loop %s is sound: %s, %s and %s, sealed by the device %s.\n", l.Loop,
			terminal.Count(audited.Events, "event"), terminal.Count(audited.Cells, "cell"), terminal.Count(audited.Envelopes, "envelope"), p.Store.Home.Device)
		tip, err := p.Repo.Branch(cmd.Context(), l.Branch)
		if err == nil && tip != l.Tree.Commit {
			fmt.Fprintf(out, "Its evidence is for commit %s, but the branch %s has since been moved or deleted.\n", l.Tree.Commit, l.Branch)
		}
		return err
	}
	return cmd
}
