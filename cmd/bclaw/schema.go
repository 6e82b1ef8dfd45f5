package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"bclaw/lang"
)

func init() { commands = append(commands, newSchemaCommand) }

func newSchemaCommand() *cobra.Command {
	var pkg string
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Print the plan language as a CUE schema, for cue vet and editors",
		Example: "  bclaw schema > schema.cue\n  cue vet -c plan.cue schema.cue",
		GroupID: groupPlans,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := lang.CUESchema(pkg)
			if err != nil {
				return usageError{err}
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), schema)
			return err
		},
	}
	cmd.Flags().StringVar(&pkg, "package", "", "the CUE package that your plans are in, if any")
	return cmd
}
