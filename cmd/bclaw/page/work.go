package page

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"bclaw/runtime/attempt"
	"bclaw/runtime/engine"
)

// describe fills in what a row of work holds.
func (p *loopPage) describe(r *row, ending engine.Ending) {
	e := r.event
	r.Says, r.Badge = p.narrate(e, r.Step), badge{Tone: neutral}
	if e.Turn != nil {
		p.describeTurn(r, ending)
	}
	if e.Question != nil {
		r.Badge, r.Texts = badge{"question", warn}, append(r.Texts, p.words("The question", e.Question.Text))
	}
	runs, _ := listed(e.Runs, maxListed)
	for _, run := range runs {
		if len(run.Causes) > 0 {
			r.Facts = append(r.Facts, fact{p.line(run.Command), p.line(strings.Join(run.Causes, "; "))})
		}
	}
	items, more := listed(e.Evidence, maxListed)
	if more > 0 {
		r.Facts = append(r.Facts, fact{"Left out", fmt.Sprintf("the first %d artifacts: bclaw show %s --json lists them", more, p.loop.Loop)})
	}
	for _, item := range items {
		p.shown[item.ID] = true
		t := text{ID: item.ID, Title: p.line(item.Type + " " + item.ID), Badge: outcomeBadge(item.Outcome), excerpt: p.body(item)}
		if r.Texts = append(r.Texts, t); item.Outcome != "" {
			r.Badge = t.Badge
		}
	}
	if e.Tree != nil {
		diff := p.diff(r.before, e.Tree.Commit)
		changes := text{Title: "Its changes", excerpt: excerpt{Rest: "To read them: " + diff.command}}
		if p.diffs++; p.diffs <= maxDiffs {
			changes.excerpt = p.take(diff)
		}
		r.Texts = append(r.Texts, changes)
	}
	if e.Turn != nil {
		command := fmt.Sprintf("bclaw log %s --turn %d --epoch %d", p.loop.Loop, r.number, e.Turn.Epoch)
		if said := p.take(source{func() (string, error) { return p.transcript(e.Turn) }, command, maxBody}); len(said.Runs) > 0 || said.Rest != "" {
			r.Texts = append(r.Texts, text{Title: "Transcript", Folded: true, excerpt: said})
		}
	}
}

func (p *loopPage) describeTurn(r *row, ending engine.Ending) {
	turn, ended := r.event.Turn, r.event.Ended
	note := func(name, value string) {
		if value != "" {
			r.Facts = append(r.Facts, fact{name, p.line(value)})
		}
	}
	note("Turn", fmt.Sprintf("%d (%s), epoch %d", r.number, turn.ID, turn.Epoch))
	if slot, ok := p.loop.Plan.Slot(turn.Slot); ok {
		agent := p.loop.Plan.Agents[slot.Agent]
		note("Agent", fmt.Sprintf("%s (%s)", slot.Agent, strings.TrimSpace(string(agent.Harness)+" "+agent.Model)))
	}
	if ended == nil {
		if r.Badge = (badge{"open", warn}); ending.Status == engine.Running {
			r.Badge = badge{"running", busy}
		}
		return
	}
	note("Usage", usage(ended.Usage))
	note("Dropped", ended.Dropped)
	denied, _ := listed(ended.Denied, maxListed)
	for _, call := range denied {
		note("Denied", call)
	}
	if turn.Epoch > 0 {
		r.Says += fmt.Sprintf(" (epoch %d)", turn.Epoch)
	}
	if len(ended.Denied) > 0 {
		r.Says += fmt.Sprintf(" (%d denied)", len(ended.Denied))
	}
	switch {
	case ended.Question != "":
		r.Badge = badge{"question", warn}
	case r.event.Kind == engine.TurnCompleted:
		r.Badge = badge{string(attempt.Settled), busy}
	case r.event.Kind == engine.TurnStranded:
		r.Badge = badge{"stranded", bad}
	case r.event.Kind == engine.TurnWithdrawn:
		r.Badge = badge{"withdrawn", neutral}
	case ended.Verdict == attempt.Retry && ended.Failure.Cause.SpendsAttempt():
		// Whether another attempt followed, the next rows show.
		r.Badge = badge{"failed", bad}
	default:
		r.Badge = badge{string(ended.Verdict), warn}
	}
	if failure := ended.Failure; failure != nil {
		note("Cause", string(failure.Cause))
		note("Kept at", failure.Kept)
		if failure.Testimony != nil {
			note("Liveness", failure.Testimony.Liveness)
			note("Effects", string(failure.Testimony.Effects))
		}
		r.Texts = append(r.Texts, p.words("Why it gave no result", failure.Detail))
	}
	// A verdict's body is its summary.
	repeated := len(r.event.Evidence) > 0 && r.event.Evidence[0].Body.Digest == ended.Summary.Digest
	if ended.Summary.Size > 0 && !repeated {
		summary, err := p.loop.ReadBody(ended.Summary)
		if err != nil {
			summary = err.Error()
		}
		r.Texts = append(r.Texts, p.words("It says", summary))
	}
}

func usage(u attempt.Usage) string {
	var parts []string
	if u.InputTokens != nil {
		parts = append(parts, fmt.Sprintf("%d tokens in", *u.InputTokens))
	}
	if u.OutputTokens != nil {
		parts = append(parts, fmt.Sprintf("%d tokens out", *u.OutputTokens))
	}
	if u.CostUSD != nil {
		parts = append(parts, fmt.Sprintf("$%.2f", *u.CostUSD))
	}
	return strings.Join(parts, ", ")
}

// transcript returns what a generation did, or its streams if it has no transcript. Logs may be gone from a copy.
func (p *loopPage) transcript(turn *engine.Turn) (string, error) {
	var all []byte
	for i, suffix := range []string{attempt.TranscriptLog, attempt.StdoutLog, attempt.StderrLog} {
		data, err := fs.ReadFile(os.DirFS(p.loop.LogDir()), turn.ID.At(turn.Epoch)+suffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if all = append(all, data...); i == 0 && len(all) > 0 {
			break
		}
	}
	return string(all), nil
}
