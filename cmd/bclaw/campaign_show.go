package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/page"
	"bclaw/cmd/bclaw/plot"
	"bclaw/cmd/bclaw/review"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/local"
)

func init() {
	campaignCommands = append(campaignCommands, newCampaignShowCommand, newCampaignListCommand, newCampaignAuditCommand)
}

// campaignDetail is all that is stored of a campaign, but for its reports.
type campaignDetail struct {
	Outcome    campaignOutcome                     `json:",inline"`
	Form       *plan.Campaign                      `json:"form"`
	Spent      control.Spend                       `json:"spent"`
	Trials     []control.Trial                     `json:"trials"`
	Candidates map[plan.Digest]*campaign.Candidate `json:"candidates"`
	Schedule   []control.Experiment                `json:"schedule"`
	Proposal   *campaign.Proposal                  `json:"proposal"`
	Confirmed  *control.Confirmed                  `json:"confirmed"`
	Approved   []control.Request                   `json:"approved"`
}

func detailOf(c *campaign.Campaign) (d campaignDetail, err error) {
	d = campaignDetail{campaignOutcomeOf(c), c.Form, c.Spent, c.Trials, map[plan.Digest]*campaign.Candidate{}, c.Schedule(), nil, c.Confirmed, c.Approved}
	if c.Proposal != "" {
		d.Proposal, err = c.Bundle()
	}
	for _, trial := range c.Trials {
		if trial.Digest != "" && err == nil {
			d.Candidates[trial.Digest], err = c.Candidate(trial.Digest)
		}
	}
	return d, err
}

func newCampaignShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [ID]",
		Short:   "Plot a campaign's evidence and spending, and show all that its waiting gate would approve",
		Example: "  bclaw campaign show\n  bclaw campaign show ID --html --output campaign.html\n  bclaw campaign show ID --json | jq .proposal",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd, "print one JSON object, with the form, the candidates and the proposal")
	var html pageFlags
	html.register(cmd, "the plots, the gates and the diffs")
	cmd.MarkFlagsMutuallyExclusive("json", "html")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := html.check(cmd); err != nil {
			return err
		}
		all, c, err := findCampaign(cmd.Context(), args, false)
		if err != nil {
			return err
		}
		if html.wanted {
			return html.write(cmd, func(out io.Writer) error {
				return page.Campaign(out, c, local.Config{Repo: all.Repo}.ReportRepo().Mask, func() (string, error) {
					var text strings.Builder
					err := writeStanding(&text, c)
					return strings.TrimLeft(text.String(), "\n"), err
				})
			})
		}
		if *asJSON {
			detail, err := detailOf(c)
			if err != nil {
				return err
			}
			return writeJSON(cmd.OutOrStdout(), detail)
		}
		fmt.Fprint(cmd.OutOrStdout(), review.Record(c), plot.Text(c.State, terminal.PaletteFor(cmd.OutOrStdout())))
		return writeStanding(cmd.OutOrStdout(), c)
	}
	return cmd
}

func newCampaignListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List this repository's campaigns, newest first", Example: "  bclaw campaign list", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd, "print a JSON array")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := campaign.Open(cmd.Context(), ".")
		if err != nil {
			return err
		}
		all, damage := s.List()
		switch {
		case *asJSON:
			outcomes := make([]campaignOutcome, len(all))
			for i, c := range all {
				outcomes[i] = campaignOutcomeOf(c)
			}
			err = writeJSON(cmd.OutOrStdout(), outcomes)
		case len(all) > 0:
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tOPENED\tCANDIDATES\tSTATUS\tCAMPAIGN")
			for _, c := range all {
				fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", c.ID, c.OpenedAt.Local().Format("2006-01-02 15:04"), len(c.Trials), review.Status(c), terminal.Printable(c.Form.Name))
			}
			err = table.Flush()
		case damage == nil:
			fmt.Fprintln(cmd.ErrOrStderr(), campaign.ErrNone)
		}
		return errors.Join(err, damage)
	}
	return cmd
}

func newCampaignAuditCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "audit [ID]",
		Short:   "Check every seal, approval, candidate and report of a campaign's record",
		Example: "  bclaw campaign audit",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, c, err := findCampaign(cmd.Context(), args, false)
			if err == nil {
				err = c.Audit()
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Campaign %s is sound: %s and %s.\n", c.ID, terminal.Count(len(c.Events), "event"), terminal.Count(len(c.Approved), "approval"))
			}
			return err
		},
	}
}
