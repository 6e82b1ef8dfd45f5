package main

import (
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/lsp"
	"bclaw/lang"
)

func init() { commands = append(commands, newLSPCommand) }

func newLSPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor with diagnostics, completion and formatting",
		Long: `Lsp speaks the Language Server Protocol on standard input and output, for an editor that starts it.
It reports what bclaw check does, as you type. docs/editors.md has the set-up.`,
		Example: "  bclaw lsp",
		GroupID: groupPlans,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Each change makes much garbage and keeps little.
			debug.SetGCPercent(400)
			debug.SetMemoryLimit(lang.MaxMemory)
			err := lsp.Serve(cmd.InOrStdin(), cmd.OutOrStdout(), version())
			if errors.Is(err, lsp.ErrNoShutdown) {
				return exitFailed
			}
			return err
		},
	}
	cmd.Flags().Bool("stdio", true, "change nothing: some editors always pass it")
	return cmd
}
