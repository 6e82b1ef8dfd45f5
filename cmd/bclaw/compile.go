package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"bclaw/compiler/plan"
)

func init() { commands = append(commands, newCompileCommand) }

func newCompileCommand() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:     "compile FILE",
		Short:   "Print a loop as canonical JSON, with its digest",
		Long:    "Compile checks a plan and prints one of its loops with everything resolved.\nThe output is all that a run reads, and bclaw run takes it in place of the source.",
		Example: "  bclaw compile plan.hcl --goal 'Fix the parser' > plan.json",
		GroupID: groupPlans,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			compiled, err := flags.compile(cmd, args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", plan.Canonical(compiled.Plan))
			return err
		},
	}
	flags.register(cmd)
	return cmd
}
