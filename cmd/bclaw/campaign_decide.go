package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/store"
)

func init() {
	campaignCommands = append(campaignCommands, newCampaignApproveCommand,
		campaignWishCommand("reject", "Say no at the gate that waits, which ends the campaign", rejectCampaign),
		campaignWishCommand("cancel", "End a campaign in any state, and keep its evidence",
			func(_ context.Context, c *campaign.Campaign) error { return c.Cancel() }),
		campaignWishCommand("rollback", "Ask to take an applied proposal out again, which the rollback gate then approves",
			func(_ context.Context, c *campaign.Campaign) error { return c.AskRollback() }),
	)
}

func newCampaignApproveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve GATE DIGEST [ID]",
		Short: "Open one gate for one digest",
		Long: `Approve records your decision, and runs nothing. The gates are form, evaluation, apply, confirmation and rollback.
'bclaw campaign show' prints all that the waiting gate covers, and its digest.`,
		Example: "  bclaw campaign approve form DIGEST && bclaw campaign resume",
		Args:    cobra.RangeArgs(2, 3),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request := control.Request{Gate: control.Gate(args[0]), Digest: plan.Digest(args[1])}
		if !slices.Contains(control.Gates, request.Gate) {
			return usageError{fmt.Errorf("%q is not a gate: they are %q", args[0], control.Gates)}
		}
		_, c, err := claimCampaign(cmd.Context(), args[2:])
		if err != nil {
			return err
		}
		if err := c.Awaits(request); err != nil {
			return fmt.Errorf("%w\nNothing is approved. 'bclaw campaign show %s' prints what there is to decide", err, c.ID)
		}
		if err := c.Decide(cmd.Context(), request, true); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Approved: %s. To go on: bclaw campaign resume %s\n", request.Gate, c.ID)
		return nil
	}
	return cmd
}

func rejectCampaign(ctx context.Context, c *campaign.Campaign) error {
	if c.Stage != control.Approval {
		return fmt.Errorf("campaign %s waits at no gate: its state is %s. 'bclaw campaign cancel %[1]s' ends one in any state", c.ID, c.Stage)
	}
	return c.Decide(ctx, c.Awaited, false)
}

// campaignWishCommand records what a person wants, and sees it carried out. That launches nothing.
func campaignWishCommand(verb, short string, record func(context.Context, *campaign.Campaign) error) func() *cobra.Command {
	return func() *cobra.Command {
		var s campaignSession
		cmd := &cobra.Command{Use: verb + " [ID]", Short: short, Example: "  bclaw campaign " + verb + " ID", Args: cobra.MaximumNArgs(1)}
		s.register(cmd)
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			ctx := interruptible(cmd.Context())
			all, c, err := claimCampaign(ctx, args)
			if err == nil {
				err = record(ctx, c)
			}
			if err == nil {
				c, err = acquireWhenFree(ctx, all, c.ID)
			}
			if err != nil {
				return orSignal(ctx, err)
			}
			err = s.drive(ctx, c)
			// The command did as it was asked, unless a person must now mend the files.
			if status, ok := errors.AsType[exitStatus](err); ok && status < 128 && c.Ending.Outcome != control.ManualResolution {
				return nil
			}
			return err
		}
		return cmd
	}
}

// acquireWhenFree waits for a driver to notice a wish and stop.
func acquireWhenFree(ctx context.Context, all *campaign.Store, id string) (*campaign.Campaign, error) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(campaign.Poll) {
		c, err := all.Acquire(id)
		if !errors.As(err, new(*store.LockedError)) || ctx.Err() != nil || time.Now().After(deadline) {
			return c, err
		}
	}
}
