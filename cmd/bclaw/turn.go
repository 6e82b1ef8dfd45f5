package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/project"
	"bclaw/runtime/worker"
)

func init() { commands = append(commands, newTurnCommand) }

func newTurnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "turn [ID]",
		Short: "Take a turn that waits for an outside worker, or hand in its result",
		Long: `An agent with harness = "external" is you, or any program that bclaw does not start.
Turn takes its next turn, once, and prints the brief, the folder to work in and the fence.
With --result it hands the turn in: the result is one JSON object, which must carry the whole fence.`,
		Example: "  bclaw turn ID --wait --json > turn.json\n  jq '{fence, summary: \"Done\"}' turn.json | bclaw turn ID --result -",
		GroupID: groupLoops,
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd, "print one JSON object")
	slot := cmd.Flags().String("slot", "", "take only this slot's turn")
	wait := cmd.Flags().Bool("wait", false, "wait for a turn, for as long as the loop is driven")
	result := cmd.Flags().String("result", "", "hand in the result in this `FILE`, or - for stdin")
	cmd.MarkFlagsMutuallyExclusive("result", "slot")
	cmd.MarkFlagsMutuallyExclusive("result", "wait")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, id, err := findLoop(cmd.Context(), args, true)
		if err != nil {
			return err
		} else if cmd.Flags().Changed("result") {
			return handIn(cmd, p, id, *result, *asJSON)
		}
		taken, err := p.Take(cmd.Context(), id, *slot, *wait)
		if err != nil {
			return err
		} else if *asJSON {
			return writeJSON(cmd.OutOrStdout(), taken)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\nWork in this folder:\n\n    %s\n\nAdd this to your result:\n\n    \"fence\": %s\n\nThen hand it in:\n\n    bclaw -C %s turn %s --result - < FILE\n",
			terminal.Lines(taken.Brief, ""), terminal.Printable(taken.Dir), plan.Canonical(taken.Fence), terminal.Printable(terminal.ShellWord(p.Repo.Top)), id)
		return err
	}
	return cmd
}

func handIn(cmd *cobra.Command, p *project.Project, id, name string, asJSON bool) error {
	in := cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return fmt.Errorf("cannot read the result %q: %w", name, errors.Unwrap(err))
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	result, err := io.ReadAll(io.LimitReader(in, worker.MaxResult+1))
	if err != nil {
		return err
	}
	turn, err := p.HandIn(id, result)
	if err != nil {
		return err
	} else if asJSON {
		return writeJSON(cmd.OutOrStdout(), turn)
	}
	next := "The loop's driver takes it from here."
	if p.Store.Driver(id) == nil {
		next = "To go on: bclaw resume " + id
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Handed in the turn of %s. Leave its folder as it is. %s\n", terminal.Printable(turn.Slot), next)
	return err
}
