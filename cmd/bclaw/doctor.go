package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/doctor"
	"bclaw/cmd/bclaw/terminal"
)

func init() { commands = append(commands, newDoctorCommand) }

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check git, hard links, confinement and each agent CLI",
		Long: `Doctor tries what a run needs, and says how to mend what is wrong. It changes nothing and calls
no model, so it cannot tell whether you are logged in. It exits 1 if no loop could run here.`,
		Example: "  bclaw doctor",
		GroupID: groupLoops,
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd, "print a JSON object")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx := interruptible(cmd.Context())
		report, out := doctor.Examine(ctx), cmd.OutOrStdout()
		if ctx.Err() != nil {
			return orSignal(ctx, ctx.Err())
		}
		if *asJSON {
			err = writeJSON(out, report)
		} else {
			for _, check := range report.Checks {
				head := fmt.Sprintf("%-8s %-12s ", check.Status, check.Name)
				indent := fmt.Sprintf("%*s", len(head), "")
				fmt.Fprint(out, head+terminal.Lines(check.Detail+"\n"+check.Advice, indent)[len(indent):])
			}
		}
		if err == nil && !report.OK {
			return exitFailed
		}
		return err
	}
	return cmd
}
