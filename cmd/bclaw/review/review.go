// Package review writes a campaign for the person who must decide on it. It leaves out nothing that an approval covers.
package review

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/campaign"
	"bclaw/runtime/campaign/control"
)

// page gathers text, all of it printable, and the first error.
type page struct {
	*campaign.Campaign
	strings.Builder
	err error
}

func (p *page) say(format string, args ...any) {
	p.WriteString(terminal.Lines(Visible(fmt.Sprintf(format, args...)), ""))
}

func (p *page) head(format string, args ...any) {
	p.WriteString("\n")
	p.say(format, args...)
}

func (p *page) indent(text string) { p.WriteString(terminal.Lines(Visible(text), "  ")) }

// Visible spells out the characters that take no room: a model would read what a person could not see.
func Visible(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Status says in a few words where a campaign stands.
func Status(c *campaign.Campaign) string {
	switch {
	case c.Stage == control.Terminal:
		return string(c.Ending.Outcome)
	case c.Stage == control.Approval && !c.Decided():
		return "waiting at the " + string(c.Awaited.Gate) + " gate"
	case c.Driver() != nil:
		return "running (" + string(c.Stage) + ")"
	}
	return "paused (" + string(c.Stage) + ")"
}

// Record tells all that a campaign has done so far.
func Record(c *campaign.Campaign) string {
	p := &page{Campaign: c}
	most, spent := c.Form.Ceilings, c.Spent
	p.say("Campaign  %s, %s", c.ID, c.Form.Name)
	p.say("Form      %s, at %s", c.Form.Digest, c.Form.Revision)
	p.say("Evidence  %s", c.Form.Selection.Evidence)
	p.say("Spent     %s, %d of %d tokens, %.6g of %g %s, %s of %s", terminal.Count(spent.Runs, "run"), spent.Tokens, most.Tokens, spent.Cost, most.Cost, most.Currency, spent.Wall, most.Wall)
	if spent.UnreportedTokens+spent.UnreportedCost > 0 {
		p.say("          with the allowance for %s that reported no tokens, and %d that reported no cost", terminal.Count(spent.UnreportedTokens, "run"), spent.UnreportedCost)
	}
	for _, trial := range c.Trials {
		switch {
		case trial.Invalid != "":
			p.head("Candidate %d is invalid: %s", trial.Number, trial.Invalid)
		case trial.Explored == nil:
			p.head("Candidate %d is not evaluated", trial.Number)
		default:
			p.head("Candidate %d is %s: %s", trial.Number, trial.Explored.Verdict, trial.Explored.Reason)
			p.finding(trial.Explored.Finding)
		}
	}
	if c.Confirmed != nil {
		p.head("On the held-out tasks, candidate %d is %s: %s", c.Nominee, c.Confirmed.Verdict, c.Confirmed.Reason)
		p.finding(c.Confirmed.Finding)
	}
	return p.String()
}

func (p *page) finding(f control.Finding) {
	for _, m := range append([]control.Measure{f.Primary}, f.Guards...) {
		gain := func(value float64) string { return fmt.Sprintf("%+.3f", control.Gain(m.Metric, value)+0) }
		interval := "no interval"
		if within, exists := m.Interval(); exists {
			interval = fmt.Sprintf("95%% interval %s to %s", gain(within.Low), gain(within.High))
		}
		p.say("  %s: gain %s, %s, p = %.2g; %s, %d missing", m.Metric, gain(m.Estimate), interval, m.P, terminal.Count(m.Pairs, "pair"), m.Missing)
	}
	if path := p.Report(f.Report); path != "" {
		p.say("  report: %s", path)
	} else {
		p.say("  report: %s is missing, or was changed", f.Report)
	}
}

// Standing says how a campaign ended, or all that its gate would approve, and what to type next.
// outlook is what campaign plan says of the form.
func Standing(c *campaign.Campaign, outlook func() string) (string, error) {
	p := &page{Campaign: c}
	var next []string
	switch {
	case c.Stage == control.Terminal:
		next = p.ending()
	case c.Stage == control.Approval && !c.Decided():
		p.gate(outlook)
		next = []string{fmt.Sprintf("approve %s %s %s", c.Awaited.Gate, c.Awaited.Digest, c.ID), "reject " + c.ID}
	default:
		p.head("Campaign %s is %s.", c.ID, Status(c))
		if c.Stage == control.Application || c.Stage == control.Rollback {
			p.say("Until it is resumed or cancelled, your checkout may hold a part of the proposal.")
		}
		if next = []string{"cancel " + c.ID}; c.Driver() == nil {
			next = []string{"resume " + c.ID, next[0]}
		}
	}
	p.head("Next:")
	for _, command := range next {
		p.say("  bclaw campaign %s", command)
	}
	return p.String(), p.err
}

// Tell returns a line of progress for an event, or "".
func Tell(c *campaign.Campaign, e control.Event) string {
	p := &page{Campaign: c}
	switch e.Kind {
	case control.WasApproved:
		p.say("The %s gate is open.", e.Request.Gate)
	case control.WasGenerated:
		p.say("The generator gave %s.", terminal.Count(len(e.Candidates), "candidate"))
		for _, candidate := range e.Candidates {
			if candidate.Invalid != "" {
				p.say("  One is invalid: %s. The generator's output is in %s", candidate.Invalid, c.LogDir())
			}
		}
	case control.WasExplored:
		p.say("Candidate %d is %s: %s.", e.Trial, e.Finding.Verdict, e.Finding.Reason)
	case control.WasApplied:
		if c.Ending.Outcome != control.ManualResolution {
			p.say("The proposal is applied.")
		}
	case control.WasConfirmed:
		p.say("On the held-out tasks, %s.", e.Finding.Reason)
	default:
	}
	return p.String()
}
