package page

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bclaw/runtime/evidence"
)

// gateView is one place where a condition is tested.
type gateView struct {
	Title, Condition string
	Latest           decisionView
	// Earlier is newest first, and More counts those before it.
	Earlier []decisionView
	More    int
}

type decisionView struct {
	Badge    badge
	Clock    string
	Unmet    []string
	Evidence []evidenceView
	// More counts reasons and evidence that are left out.
	More   int
	Shadow string
}

type evidenceView struct {
	Badge         badge
	ID, What, Why string
	Linked        bool
}

// gates must follow the timeline, to whose artifacts it links.
func (p *loopPage) gates() (views []gateView, more int) {
	type place struct {
		gate evidence.Gate
		step string
	}
	type tested struct {
		*evidence.Decision
		at time.Time
	}
	history := map[place][]tested{}
	for _, e := range p.loop.Events {
		for i, d := range e.Gates {
			history[place{d.Gate, d.Step}] = append(history[place{d.Gate, d.Step}], tested{&e.Gates[i], e.At})
		}
	}
	items := map[string]*evidence.Item{}
	for _, item := range p.loop.Ledger.Items {
		items[item.ID] = item
	}
	gates, more := listed(p.loop.Gates(), maxGates)
	for _, gate := range gates {
		view := gateView{Title: p.line(fmt.Sprintf("%s of %s", gate.Gate, cmp.Or(gate.Step, "the loop"))), Condition: p.line(gate.Condition)}
		// Many gates share the room that a few would have.
		decisions, older := listed(history[place{gate.Gate, gate.Step}], min(maxDecisions, 2*maxGates/len(gates)))
		for _, d := range slices.Backward(decisions) {
			view.Earlier = append(view.Earlier, p.decision(d.Decision, d.at, items))
		}
		view.Latest, view.Earlier, view.More = view.Earlier[0], view.Earlier[1:], older
		views = append(views, view)
	}
	return views, more
}

func (p *loopPage) decision(d *evidence.Decision, at time.Time, items map[string]*evidence.Item) decisionView {
	view := decisionView{Badge: gateBadge(d.Passed), Clock: at.Local().Format(time.TimeOnly)}
	cite := func(id string, b badge, why string) {
		var what string
		if item := items[id]; item != nil {
			what = fmt.Sprintf("%s from %s in %s", item.Type, cmp.Or(item.Slot, item.Command, string(item.Envelope.Producer)), item.Phase)
			if item.Outcome != "" {
				what += ": " + string(item.Outcome)
			}
		}
		view.Evidence = append(view.Evidence, evidenceView{b, id, p.line(what), why, p.shown[id]})
	}
	unmet, moreUnmet := listed(d.Unmet, maxListed)
	accepted, moreAccepted := listed(d.Accepted, maxListed)
	rejected, moreRejected := listed(d.Rejected, maxListed)
	view.More = moreUnmet + moreAccepted + moreRejected
	for _, why := range unmet {
		view.Unmet = append(view.Unmet, p.line(why))
	}
	for _, id := range accepted {
		cite(id, badge{"accepted", good}, "")
	}
	for _, r := range rejected {
		cite(r.Artifact, badge{"refused", bad}, fmt.Sprintf("It %s (%s).", r.Reason.Explain(), r.Reason))
	}
	if d.Shadow != nil && d.Shadow.Passed != d.Passed {
		view.Shadow = p.line(fmt.Sprintf("Under the shadow policy %s it would be %s.", d.Shadow.Policy, gateBadge(d.Shadow.Passed).Text))
	}
	return view
}

func gateBadge(passed bool) badge {
	if passed {
		return badge{"open", good}
	}
	return badge{"shut", warn}
}
