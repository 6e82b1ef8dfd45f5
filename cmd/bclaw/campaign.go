package main

import "github.com/spf13/cobra"

func init() { commands = append(commands, newCampaignCommand) }

// campaignCommands is filled by the file of each subcommand.
var campaignCommands []func() *cobra.Command

func newCampaignCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "campaign",
		Short:   "Search for a better prompt, and accept it only if held-out tasks agree",
		Example: "  bclaw campaign plan form.hcl\n  bclaw campaign run form.hcl\n  bclaw campaign show",
		GroupID: groupLoops,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, command := range campaignCommands {
		cmd.AddCommand(command())
	}
	return cmd
}
