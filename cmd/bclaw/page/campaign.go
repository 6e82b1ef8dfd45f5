package page

import (
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"bclaw/cmd/bclaw/plot"
	"bclaw/cmd/bclaw/review"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign"
	"bclaw/runtime/campaign/control"
)

type campaignView struct {
	ID, Name, Objective string
	Status              badge
	// Why is the reason for the ending, or for a rollback that waits.
	Why string
	// Checkout is set while the user's files may hold the proposal.
	Checkout   string
	Facts      []fact
	Standing   excerpt
	Scope      badge
	Shows      []string
	Forests    []plot.Forest
	Gauges     []plot.Gauge
	Approvals  []approvalView
	Candidates []candidateView
}

type approvalView struct {
	control.Request
	Decision badge
	When     string
}

type candidateView struct {
	Number  int
	Nominee bool
	Badge   badge
	Reason  string
	Facts   []fact
	Diff    excerpt
}

// Campaign writes the report on one campaign. Standing gives what the terminal says of its ending or its gate.
func Campaign(out io.Writer, c *campaign.Campaign, mask func(string) string, standing func() (string, error)) error {
	r := &room{maxTexts, func(text string) string { return review.Visible(mask(text)) }}
	form := c.Form
	view := campaignView{
		ID: c.ID, Name: r.line(form.Name), Objective: r.line(form.Objective), Status: badge{review.Status(c), campaignTone(c.State)},
		Why: r.line(why(c)), Checkout: checkout(c.State),
		Facts: []fact{
			{"Opened", c.OpenedAt.UTC().Format(campaignClock)},
			{"Form", string(form.Digest)},
			{"Revision", form.Revision},
			{"Generator", r.line(form.GeneratorName)},
			{"Adapter", r.line(form.Evaluation.Adapter.Path)},
		},
		Standing: r.take(source{standing, "bclaw campaign show " + c.ID, maxChange}),
		Scope:    badge{string(form.Selection.Evidence), warn}, Shows: shows(c.State),
		Forests: plot.Forests(c.State), Gauges: plot.Gauges(c.State), Approvals: approvals(c),
	}
	if form.Selection.Evidence != plan.ScopeOffline {
		view.Scope.Tone = neutral
	}
	// The result that counts must not lie below a hundred that do not.
	for _, forest := range view.Forests {
		slices.Reverse(forest.Groups)
	}
	// The nominee comes first, and so is the first to get room.
	trials := slices.Clone(c.Trials)
	if n := c.Nominee; n != 0 {
		trials = slices.Concat(trials[n-1:n], trials[:n-1], trials[n:])
	}
	for _, trial := range trials {
		view.Candidates = append(view.Candidates, r.candidate(c, trial))
	}
	return frame[campaignView]{
		Title:    fmt.Sprintf("Campaign %s: %s", c.ID, view.Status.Text),
		Sections: []section{{"ending", "Status"}, {"evidence", "Evidence"}, {"spend", "Spend"}, {"gates", "Gates"}, {"candidates", "Candidates"}},
		View:     view,
	}.write(out, "campaign.html", template.FuncMap{"percent": percentage, "tone": verdictTone})
}

func percentage(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

const campaignClock = "2006-01-02 15:04:05 UTC"

func campaignTone(s *control.State) tone {
	switch outcome := s.Ending.Outcome; {
	case s.Stage != control.Terminal:
		return busy
	case outcome == control.Accepted:
		return good
	case outcome == control.Rejected || outcome == control.ManualResolution:
		return bad
	}
	return warn
}

func verdictTone(verdict control.Verdict) tone {
	switch verdict {
	case control.Better:
		return good
	case control.Worse, control.Unsafe:
		return bad
	case control.Undecided, control.Ineligible:
		return warn
	default:
		return neutral
	}
}

func why(c *campaign.Campaign) string {
	if c.Stage != control.Terminal {
		return c.Because
	}
	// A rollback's own ending says only that it worked.
	for _, e := range slices.Backward(c.Events) {
		if c.Ending.Outcome == control.RolledBack && e.Kind == control.Requested {
			return e.Reason + "; " + c.Ending.Reason
		}
	}
	return c.Ending.Reason
}

func checkout(s *control.State) string {
	switch {
	case s.Ending.Outcome == control.ManualResolution:
		return "The files need a person to restore them. The steps are under “What to type next”."
	case s.Stage == control.Application || s.Stage == control.Rollback:
		return "The checkout may hold a part of the proposal."
	case s.Applied && s.Ending.Outcome != control.Accepted:
		return "The change was written to the checkout, and has not been accepted."
	}
	return ""
}

// shows says what the evidence is good for, and what it is not.
func shows(s *control.State) []string {
	form := s.Form
	said := []string{"The form declares that a real agent was measured, and bclaw cannot check that. The results hold for that agent, on tasks like these."}
	if form.Selection.Evidence == plan.ScopeOffline {
		said[0] = "These results show only that the machinery works. They say nothing about how a real agent or model would do."
	}
	tasks := func(set plan.TaskSet) string { return terminal.Count(len(set.Tasks), "task") }
	said = append(said, fmt.Sprintf("Exploration compares each candidate with the baseline on %s, with %s, and screens at p ≤ %g. It only nominates: a nominee is picked for its high estimate, which is therefore likely too high.",
		tasks(form.Exploration), terminal.Count(form.Evaluation.Repetitions, "repetition"), form.Selection.Screen))
	if s.Confirmed == nil {
		return append(said, fmt.Sprintf("Only the held-out test, on %s, can accept a change. It has no result.", tasks(form.HeldOut)))
	}
	return append(said, fmt.Sprintf("The held-out test ran once, on %s kept apart from the search, at p ≤ %g. Its estimate is the one to quote. It found that %s.",
		tasks(form.HeldOut), form.Selection.Alpha, terminal.Printable(s.Confirmed.Reason)))
}

// approvals lists each request in the journal, with what came of it.
func approvals(c *campaign.Campaign) (all []approvalView) {
	decisions := map[control.Kind]badge{control.WasApproved: {"approved", good}, control.Refused: {"rejected", bad}}
	for _, e := range c.Events {
		when := e.At.UTC().Format(campaignClock)
		if e.Kind == control.Requested {
			all = append(all, approvalView{e.Request, badge{"not decided", neutral}, when})
		} else if decision, decides := decisions[e.Kind]; decides && all != nil {
			all[len(all)-1] = approvalView{e.Request, decision, when}
		}
	}
	if c.Stage == control.Approval && all != nil {
		last := &all[len(all)-1]
		if last.Decision = (badge{"waiting", busy}); c.Decided() {
			last.Decision.Text = "decided, not resumed"
		}
	}
	return all
}

func (r *room) candidate(c *campaign.Campaign, trial control.Trial) candidateView {
	view := candidateView{
		Number: trial.Number, Nominee: trial.Number == c.Nominee, Badge: badge{plot.Status(trial), neutral}, Reason: r.line(trial.Invalid),
		Facts: []fact{{"Iteration", fmt.Sprint(trial.Iteration)}},
	}
	if trial.Digest == "" {
		return view
	}
	view.Facts = append(view.Facts, fact{"Digest", string(trial.Digest)})
	if found := trial.Explored; found != nil {
		view.Badge.Tone, view.Reason = verdictTone(found.Verdict), "In exploration, "+r.line(found.Reason)
		view.Facts = append(view.Facts, fact{"Report", string(found.Report)})
	}
	if view.Nominee && c.Confirmed != nil {
		view.Badge, view.Reason = badge{string(c.Confirmed.Verdict), verdictTone(c.Confirmed.Verdict)}, "On the held-out tasks, "+r.line(c.Confirmed.Reason)
		view.Facts = append(view.Facts, fact{"Held-out report", string(c.Confirmed.Report)})
	}
	stored, err := c.Candidate(trial.Digest)
	var diff strings.Builder
	if err == nil {
		for _, one := range stored.Capabilities.Switched() {
			view.Facts = append(view.Facts, fact{"Capability", r.line(fmt.Sprintf("%s: %v → %v", one.ID, !one.Enabled, one.Enabled))})
		}
		for _, change := range stored.Changes {
			fmt.Fprintf(&diff, "diff --git a/%[1]s b/%[1]s\n%s", terminal.Printable(change.Path), change.Diff)
		}
	}
	text := source{func() (string, error) { return diff.String(), err }, "bclaw campaign show --json " + c.ID, maxBody}
	if view.Nominee {
		text.limit = maxChange
	}
	view.Diff = r.take(text)
	return view
}
