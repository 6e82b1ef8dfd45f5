package main

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
)

func init() { commands = append(commands, newListCommand) }

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List this repository's loops, newest first",
		Example: "  bclaw list\n  bclaw list --json",
		GroupID: groupLoops,
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd, "print a JSON array")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := project.Open(cmd.Context(), ".")
		if err != nil {
			return err
		}
		summaries, damage := p.Store.List()
		out := bufio.NewWriter(cmd.OutOrStdout())
		switch {
		case *asJSON:
			err = writeJSON(out, summaries)
		case len(summaries) > 0:
			err = terminal.List(out, summaries)
		case damage == nil:
			fmt.Fprintln(cmd.ErrOrStderr(), loops.ErrNoLoops)
		}
		return errors.Join(err, out.Flush(), damage)
	}
	return cmd
}
