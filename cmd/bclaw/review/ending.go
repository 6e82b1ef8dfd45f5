package review

import (
	"strings"

	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/eval/wire"
)

// ending says how a campaign ended, and what of its proposal the checkout holds now.
func (p *page) ending() (next []string) {
	p.head("Campaign %s ended as %s: %s", p.ID, p.Ending.Outcome, p.Ending.Reason)
	if p.Ending.Outcome == control.RolledBack && p.Confirmed != nil {
		p.say("On the held-out tasks, %s.", p.Confirmed.Reason)
	}
	next = []string{"show " + p.ID}
	if p.Record == "" || p.Ending.Outcome == control.ManualResolution {
		return next
	}
	proposal, err := p.Bundle()
	if err != nil {
		p.err = err
		return next
	}
	switched, accepted := proposal.Capabilities.Switched(), p.Ending.Outcome == control.Accepted
	if p.Applied {
		next = append(next, "rollback "+p.ID)
		departed, err := p.Departed()
		switch {
		case err != nil:
			p.say("Your checkout cannot be compared with the proposal: %v", err)
		case len(departed) > 0:
			p.say("Your checkout has changed since the proposal was applied:")
			p.indent(strings.Join(departed, "\n"))
		case len(proposal.Changes) > 0:
			if accepted {
				p.say("The change is in your checkout, for you to commit:")
			} else {
				p.say("The change was not accepted, and is still in your checkout:")
			}
			for _, change := range proposal.Changes {
				p.indent(change.Path)
			}
		}
	}
	if len(switched) > 0 && accepted {
		p.say("It passed only with these switches, and bclaw has not set them. Set them in your harness:")
		p.switches(switched)
	} else if len(switched) > 0 {
		for i := range switched {
			switched[i].Enabled = !switched[i].Enabled
		}
		p.say("If you set the proposal's switches in your harness, set them back:")
		p.switches(switched)
	}
	return next
}

func (p *page) switches(some wire.Capabilities) {
	for _, one := range some {
		p.say("  %s = %v", one.ID, one.Enabled)
	}
	p.say("  as the adapter got them: %s", strings.Join(some.Environ()[:1+len(some)], " "))
}
