package main

import (
	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/mcp"
)

func init() { commands = append(commands, newMCPCommand) }

func newMCPCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve check and the loops to an agent, over MCP on stdin and stdout",
		Long: `MCP offers the tools bclaw_check and bclaw_loop, for the repository of the current folder.
It drives the loops that it opens or resumes, and pauses them when it ends. It cannot give a person's approval.`,
		Example: "  claude mcp add bclaw -- bclaw mcp",
		GroupID: groupLoops,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := interruptible(cmd.Context())
			return orSignal(ctx, mcp.Serve(ctx, cmd.Root().Version))
		},
	}
}
