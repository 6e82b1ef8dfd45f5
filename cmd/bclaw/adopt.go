package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"bclaw/runtime/project"
)

func init() { commands = append(commands, newAdoptCommand) }

func newAdoptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "adopt",
		Short: "Make this device, and this copy of the repository, the home of its loops",
		Long: `Only one device, in one copy of a repository, may write its loops. Adopt moves that right here:
use it after restoring a backup, changing machines or losing BCLAW_HOME.

Another copy cannot be told of this. Make sure that it runs no loop, or a turn may run in both.`,
		Example: "  bclaw adopt",
		GroupID: groupStore,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := project.Open(cmd.Context(), ".")
			if err != nil {
				return err
			}
			if p.Store.Home.Epoch == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "This repository has no loops to adopt. A clone has none: they are in bclaw/, in the git folder where they ran.")
				return nil
			}
			moved, err := p.Adopt()
			if err == nil && moved {
				fmt.Fprintf(cmd.OutOrStdout(), "This copy's loops now belong to the device %s. 'bclaw resume' goes on with one that is unfinished.\n", p.Store.Home.Device)
			} else if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "This copy and this device are already the home of its loops.")
			}
			return err
		},
	}
}
