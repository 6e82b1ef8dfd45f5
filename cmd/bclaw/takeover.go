package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/loops"
)

func init() { commands = append(commands, newTakeoverCommand) }

func newTakeoverCommand() *cobra.Command {
	var order loops.Takeover
	cmd := &cobra.Command{
		Use:   "takeover ID --expected-epoch N --cause WHY --liveness-evidence HOW",
		Short: "Fence a turn's worker, so that the turn runs again",
		Long: `Takeover closes one generation of a turn. Its worker is ended, and whatever it returns is kept for the record and changes nothing.
A driver that is running launches the successor at once; otherwise resume does. No attempt is spent.

After a crash, resume does this by itself, except in a phase with external effects. 'bclaw show ID' gives each turn's epoch.`,
		Example: `  bclaw takeover ID --expected-epoch 0 --cause 'stuck in a prompt' --liveness-evidence 'no output for an hour'`,
		GroupID: groupLoops,
		Args:    cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&order.Slot, "slot", "", "the slot, if several have a turn open")
	flags.StringVar((*string)(&order.Turn), "turn-id", "", "the turn, so that no later one is hit by mistake")
	flags.IntVar(&order.Epoch, "expected-epoch", 0, "the generation that you mean; any other is left alone")
	flags.StringVar(&order.Cause, "cause", "", "why; the successor is told")
	flags.StringVar(&order.Liveness, "liveness-evidence", "", "how you know that the worker is gone or stuck")
	flags.StringVar((*string)(&order.Effects), "external-effect-policy", "", "why running it again is safe: none, idempotent or fenced (default: the phase's effects)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !flags.Changed("expected-epoch") || strings.TrimSpace(order.Cause) == "" || strings.TrimSpace(order.Liveness) == "" {
			return usageError{errors.New("a takeover needs --expected-epoch, --cause and --liveness-evidence")}
		}
		if !slices.Contains([]plan.Effects{"", plan.EffectsNone, plan.EffectsIdempotent, plan.EffectsFenced}, order.Effects) {
			return usageError{fmt.Errorf("--external-effect-policy takes none, idempotent or fenced, not %q", order.Effects)}
		}
		p, id, err := findLoop(cmd.Context(), args, true)
		if err != nil {
			return err
		}
		driven := p.Store.Driver(id) != nil
		seat, err := p.TakeOver(id, order)
		if err != nil {
			return err
		}
		next := "To launch it again: bclaw resume " + id
		if driven {
			next = "The loop's driver launches it again."
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Took over epoch %d of %s (%s). %s\n", seat.Epoch, terminal.Printable(seat.Slot), seat.ID, next)
		return nil
	}
	return cmd
}
