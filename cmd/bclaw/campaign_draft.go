package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/scaffold"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign"
	"bclaw/runtime/harness"
)

func init() { campaignCommands = append(campaignCommands, newCampaignDraftCommand) }

func newCampaignDraftCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "draft OBJECTIVE (--harness NAME | -- PROGRAM [ARG...])",
		Short: "Have an agent turn an objective into a form for you to finish",
		Long: `Draft shows an agent your objective and the names of your committed files, and writes a new form.
Every scope, limit and threshold in it is left for you: check refuses the form until you have set them all.`,
		Example: "  bclaw campaign draft 'Reviews should catch more real bugs' --harness claude",
		Args:    cobra.MinimumNArgs(1),
	}
	output := cmd.Flags().StringP("output", "o", "form.hcl", "the file to write, which must not exist; HCL or CUE")
	name := cmd.Flags().String("harness", "", "the agent CLI: claude, codex, gemini or opencode")
	model := cmd.Flags().String("model", "", "the CLI's model")
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, "the time that the agent is allowed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		agent := plan.Agent{Program: plan.Program{Argv: args[1:]}, Harness: plan.Harness(*name), Model: *model}
		_, isCLI := harness.For(agent.Harness)
		switch ext := filepath.Ext(*output); {
		case len(args) > 1 && cmd.ArgsLenAtDash() != 1 || strings.TrimSpace(args[0]) == "":
			return usageError{errors.New("give the objective as one argument, in quotes")}
		case ext != ".hcl" && ext != ".cue":
			return usageError{errors.New("--output must end in .hcl or .cue")}
		case *timeout <= 0:
			return usageError{errors.New("--timeout must be above zero")}
		case *name == "" && len(args) > 1:
			agent.Harness = plan.HarnessCommand
		case !isCLI:
			return usageError{errors.New("name the agent: --harness claude, codex, gemini or opencode, or any program after --")}
		}
		if _, err := os.Lstat(*output); err == nil {
			return fmt.Errorf("%s already exists, and a draft overwrites nothing: name another file with --output", *output)
		}
		ctx := interruptible(cmd.Context())
		all, err := campaign.Open(ctx, ".")
		if err != nil {
			return err
		}
		draft, err := all.Draft(ctx, agent, args[0], *timeout)
		if err != nil {
			return orSignal(ctx, err)
		}
		file, blanks, err := scaffold.Form(*output, args[0], agent, draft)
		if err == nil {
			err = scaffold.Create([]scaffold.File{file})
		}
		if err != nil {
			return err
		}
		word := terminal.Printable(terminal.ShellWord(*output))
		fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. It has no authority, and %d values in it are yours to set.\n\nNext:\n  bclaw check %[1]s\n  bclaw campaign plan %[1]s\n", word, blanks)
		return nil
	}
	return cmd
}
