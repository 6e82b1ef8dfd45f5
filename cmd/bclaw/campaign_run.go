package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/review"
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/eval"
	"bclaw/runtime/process"
)

func init() {
	campaignCommands = append(campaignCommands, newCampaignRunCommand, newCampaignResumeCommand)
}

const campaignExits = `It exits 0 if the change is accepted, 3 at any other ending, 4 while it waits for an approval, and 5 if cancelled.`

func newCampaignRunCommand() *cobra.Command {
	var flags formFlags
	var s campaignSession
	cmd := &cobra.Command{
		Use:     "run FILE",
		Short:   "Start a campaign, and show its form for approval",
		Long:    "Run checks and stores a form, and stops at the first gate: nothing is launched until you approve.\n" + campaignExits,
		Example: "  bclaw campaign run form.hcl",
		Args:    cobra.ExactArgs(1),
	}
	flags.register(cmd)
	s.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		form, err := flags.compile(cmd, args[0])
		if err != nil {
			return err
		}
		all, err := campaign.Open(cmd.Context(), ".")
		if err != nil {
			return err
		}
		c, err := all.Start(cmd.Context(), form.Campaign)
		if err != nil {
			return err
		}
		return s.drive(interruptible(cmd.Context()), c)
	}
	return cmd
}

func newCampaignResumeCommand() *cobra.Command {
	var s campaignSession
	cmd := &cobra.Command{
		Use:     "resume [ID]",
		Short:   "Go on after an approval, a signal or a crash, up to the next gate",
		Long:    "Resume repeats no run that has settled.\n" + campaignExits,
		Example: "  bclaw campaign resume\n  bclaw campaign resume ID --jobs 4",
		Args:    cobra.MaximumNArgs(1),
	}
	s.register(cmd)
	cmd.Flags().IntVarP(&s.jobs, "jobs", "j", 1, "how many runs of the adapter at once")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if s.jobs < 1 {
			return usageError{fmt.Errorf("--jobs must be 1 or more, not %d", s.jobs)}
		}
		all, c, err := claimCampaign(cmd.Context(), args)
		if err == nil {
			c, err = all.Acquire(c.ID)
		}
		if err != nil {
			return err
		}
		return s.drive(interruptible(cmd.Context()), c)
	}
	return cmd
}

// campaignSession drives one campaign for a person or a program.
type campaignSession struct {
	cmd  *cobra.Command
	json *bool
	jobs int
}

func (s *campaignSession) register(cmd *cobra.Command) {
	s.cmd, s.json = cmd, jsonFlag(cmd, "print the outcome as one JSON object")
}

// campaignOutcome has every member in every state; one that does not apply is null.
type campaignOutcome struct {
	ID      string           `json:"campaign_id"`
	Name    string           `json:"campaign"`
	State   control.Stage    `json:"state"`
	Outcome *control.Outcome `json:"outcome"`
	Reason  *string          `json:"reason"`
	Gate    *control.Gate    `json:"gate"`
	Digest  *plan.Digest     `json:"digest"`
	Applied bool             `json:"applied"`
}

func campaignOutcomeOf(c *campaign.Campaign) campaignOutcome {
	o := campaignOutcome{ID: c.ID, Name: c.Form.Name, State: c.Stage, Applied: c.Applied}
	switch c.Stage {
	case control.Terminal:
		o.Outcome, o.Reason = &c.Ending.Outcome, &c.Ending.Reason
	case control.Approval:
		o.Gate, o.Digest = &c.Awaited.Gate, &c.Awaited.Digest
	default:
	}
	return o
}

// drive runs a campaign as far as it goes, lets go of it, says how it stands, and returns the exit status for that.
func (s *campaignSession) drive(ctx context.Context, c *campaign.Campaign) error {
	progress, told := s.cmd.ErrOrStderr(), time.Now()
	if !process.CanConfine() {
		fmt.Fprintln(progress, "note: this system has no Landlock, so the generator and the adapter can read the held-out tasks, and write wherever you can.")
	}
	err := c.Drive(ctx, campaign.Options{
		Jobs: s.jobs, Version: version(),
		Saved: func(e control.Event) { fmt.Fprint(progress, review.Tell(c, e)) },
		Observed: func(e control.Experiment, p eval.Progress) {
			if time.Since(told) > 10*time.Second {
				told = time.Now()
				fmt.Fprintf(progress, "%s: %d of %d runs\n", e.ID, p.Settled, p.Total)
			}
		},
	})
	if err := errors.Join(err, c.Close()); err != nil {
		return err
	}
	human := s.cmd.OutOrStdout()
	if *s.json {
		if err := writeJSON(human, campaignOutcomeOf(c)); err != nil {
			return err
		}
		human = progress
	}
	switch err := writeStanding(human, c); {
	case err != nil:
		return err
	case c.Stage != control.Terminal:
		return orSignal(ctx, exitPaused)
	case c.Ending.Outcome == control.Accepted:
		return nil
	case c.Ending.Outcome == control.Cancelled:
		return exitCancelled
	default:
		return exitBlocked
	}
}

// writeStanding offers no approval of what it cannot show in full.
func writeStanding(out io.Writer, c *campaign.Campaign) error {
	text, err := review.Standing(c, func() string { return outlookOf(c.Form).text() })
	if err == nil {
		_, err = io.WriteString(out, text)
	}
	return err
}

// findCampaign reads the campaign that args name, or else the newest.
func findCampaign(ctx context.Context, args []string, claim bool) (*campaign.Store, *campaign.Campaign, error) {
	if len(args) > 0 && args[0] == "" {
		// An unset shell variable must not quietly select the newest.
		return nil, nil, usageError{errors.New("the campaign's id is empty")}
	}
	all, err := campaign.Open(ctx, ".")
	if err != nil {
		return nil, nil, err
	}
	c, err := all.Find(append(args, "")[0])
	if err == nil && claim {
		err = all.Claim()
	}
	return all, c, err
}

// claimCampaign also gets the right to publish cells, which takes no lock.
func claimCampaign(ctx context.Context, args []string) (*campaign.Store, *campaign.Campaign, error) {
	return findCampaign(ctx, args, true)
}
