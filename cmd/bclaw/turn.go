package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/local"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
	"bclaw/runtime/worker"
	"bclaw/runtime/workspace"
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
		p, id, err := findTurnsLoop(cmd.Context(), args, *wait)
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

// startUp is how long a wait allows for a run or resume that was started a moment before it.
const startUp = 5 * time.Second

// findTurnsLoop is findLoop for an outside worker, who is often in the folder that it was lent.
func findTurnsLoop(ctx context.Context, args []string, wait bool) (*project.Project, string, error) {
	here, err := workspace.Open(ctx, ".")
	if err != nil {
		return nil, "", err
	}
	top := local.Lender(here.Top)
	if _, err := os.Stat(top); err != nil {
		return nil, "", fmt.Errorf("the repository that lent this folder is no longer at %s: name its new place with -C", top)
	}
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		p, id, err := findLoopIn(ctx, top, args, true)
		starting := errors.Is(err, loops.ErrNoLoops) ||
			err == nil && p.Store.Driver(id) == nil && !hasOffer(p, id) && (len(args) == 0 || !p.Store.IsClosed(id))
		if !wait || !starting || time.Since(began) > startUp {
			return p, id, err
		}
	}
}

func hasOffer(p *project.Project, id string) bool {
	l, err := p.Store.Read(id)
	return err == nil && l.Offers()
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
