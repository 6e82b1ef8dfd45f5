package main

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler"
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/admit"
	"bclaw/runtime/campaign/control"
)

func init() { campaignCommands = append(campaignCommands, newCampaignPlanCommand) }

// formFlags are the flags of every command that turns a file into one campaign.
type formFlags struct {
	name string
	vars varsFlag
}

func (f *formFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "campaign", "", "the campaign, if the file has several")
	f.vars.register(cmd)
}

// compile prints the form's errors, if it has any, and then returns exitFailed.
func (f *formFlags) compile(cmd *cobra.Command, path string) (*compiler.Form, error) {
	if err := notEmpty(cmd, "campaign"); err != nil {
		return nil, err
	}
	form, faults := compiler.Campaign(path, compiler.CampaignOptions{Name: f.name, Vars: f.vars, Inspect: admit.Inspector(cmd.Context())})
	if form == nil {
		return nil, refuse(cmd, faults)
	}
	return form, nil
}

func newCampaignPlanCommand() *cobra.Command {
	var flags formFlags
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Say what a form would take: its digest, how small a gain it would notice, and its cost at worst",
		Long: `Plan checks a campaign's form against its repository, and shows what to weigh before you approve it.
It runs nothing, and stores nothing.`,
		Example: "  bclaw campaign plan form.hcl\n  bclaw campaign plan form.hcl --json | jq .detectable_gain",
		Args:    cobra.ExactArgs(1),
	}
	flags.register(cmd)
	asJSON := jsonFlag(cmd, "print one JSON object, which also holds the whole form")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		form, err := flags.compile(cmd, args[0])
		if err != nil {
			return err
		}
		outlook := outlookOf(form.Campaign)
		if *asJSON {
			return writeJSON(cmd.OutOrStdout(), outlook)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), outlook.text())
		return err
	}
	return cmd
}

// outlook is what can be said of a campaign before it runs.
type outlook struct {
	Campaign string      `json:"campaign"`
	Digest   plan.Digest `json:"digest"`
	// Even is found half of the time, and Likely four times in five. Each is nil if no gain is.
	Even          *float64       `json:"detectable_gain"`
	Likely        *float64       `json:"detectable_gain_80"`
	GeneratorRuns int            `json:"max_generator_runs"`
	AdapterRuns   int            `json:"max_adapter_runs"`
	Tokens        int64          `json:"max_tokens"`
	Cost          float64        `json:"max_cost"`
	Currency      string         `json:"currency"`
	Wall          plan.Duration  `json:"max_wall"`
	Form          *plan.Campaign `json:"form"`
}

func outlookOf(form *plan.Campaign) outlook {
	detectable := func(power float64) *float64 {
		if gain, exists := control.Detectable(form, power); exists {
			return new(math.Ceil(gain*100) / 100)
		}
		return nil
	}
	generator, adapter := control.Longest(form)
	most := form.Ceilings
	return outlook{form.Name, form.Digest, detectable(0.5), detectable(0.8), generator, adapter, most.Tokens, most.Cost, most.Currency, most.Wall, form}
}

func (o outlook) text() string {
	var b strings.Builder
	line := func(head, format string, args ...any) {
		fmt.Fprintf(&b, "%-10s%s\n", head, terminal.Printable(fmt.Sprintf(format, args...)))
	}
	form, rule := o.Form, o.Form.Selection
	line("Campaign", "%s, at %.12s", form.Name, form.Revision)
	line("Digest", "%s", form.Digest)
	var mutable []string
	for _, file := range form.Surface.Files {
		mutable = append(mutable, file.Path)
	}
	for _, id := range form.Capabilities.Mutable {
		mutable = append(mutable, "the capability "+id)
	}
	line("Changes", "%s", strings.Join(mutable, ", "))
	if paths := form.Evaluation.Editable; len(paths) > 0 {
		line("Editable", "%s", strings.Join(paths, ", "))
	}
	if paths := form.Evaluation.Writable; len(paths) > 0 {
		line("Writable", "%s", strings.Join(paths, ", "))
	}
	line("Seeks", "%s %s, by at least %g", rule.Direction, rule.Metric, rule.MinGain)
	for _, guard := range rule.Guards {
		line("", "with %s no worse by %g", guard.Metric, guard.Margin)
	}
	repetitions := terminal.Count(form.Evaluation.Repetitions, "repetition")
	line("Screen", "%s, %s, p ≤ %g", terminal.Count(len(form.Exploration.Tasks), "task"), repetitions, rule.Screen)
	line("Held out", "%s, %s, p ≤ %g, tested once", terminal.Count(len(form.HeldOut.Tasks), "task"), repetitions, rule.Alpha)
	switch {
	case o.Even == nil:
		line("Detects", "no gain even half of the time, on the noisiest tasks: add tasks or repetitions")
	case o.Likely == nil:
		line("Detects", "a gain of %g half of the time, on the noisiest tasks", *o.Even)
	default:
		line("Detects", "a gain of %g half of the time and %g four times in five, on the noisiest tasks", *o.Even, *o.Likely)
	}
	line("At most", "%s of the generator and %d of the adapter", terminal.Count(o.GeneratorRuns, "run"), o.AdapterRuns)
	line("", "%d tokens, %g %s and %s", o.Tokens, o.Cost, o.Currency, o.Wall)
	switch all := control.Allowance(form, o.GeneratorRuns+o.AdapterRuns); {
	case all.Tokens > o.Tokens || all.Cost > o.Cost:
		line("", "all those runs at their allowance would take %d tokens and %.6g %s, so it may stop sooner", all.Tokens, all.Cost, o.Currency)
	case all.Tokens < o.Tokens || all.Cost < o.Cost:
		line("", "%d tokens and %.6g %s, if no run exceeds its allowance", all.Tokens, all.Cost, o.Currency)
	}
	if rule.Evidence == plan.ScopeOffline {
		line("Evidence", "%s: it shows that the machinery works, and nothing about an agent", rule.Evidence)
	} else {
		line("Evidence", "%s", rule.Evidence)
	}
	return b.String()
}
