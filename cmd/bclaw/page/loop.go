package page

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"bclaw/cmd/bclaw/graph"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
	"bclaw/runtime/loops"
	"bclaw/runtime/tree"
)

// The bounds of a loop's page. Long texts get their room in this order: the ending, the whole change, then the newest first.
const (
	maxTexts  = 4 << 20
	maxChange = 512 << 10
	maxBody   = 48 << 10
	// maxDiffs bounds the runs of git.
	maxDiffs = 50
	maxNotes = 100
	// A long timeline keeps its first and its last rows.
	firstRows, lastRows = 100, 700
	// maxDecisions is for each gate, and maxListed for any list within one entry.
	maxGates, maxDecisions, maxListed = 200, 10, 20
)

// Repo gives diffs, and hides credentials.
type Repo interface {
	Diff(ctx context.Context, from, to tree.Commit, w io.Writer) error
	Mask(text string) string
}

type loopView struct {
	ID, Goal, Headline string
	Status             badge
	// Texts holds why the loop stands where it does, and whatever else a person must read first.
	Texts    []text
	Facts    []fact
	Moved    bool
	Next     string
	Graph    template.HTML
	Anywhere string
	Timeline []*row
	Gates    []gateView
	// MoreGates and MoreNotes count those that are left out.
	MoreGates int
	Notes     []text
	MoreNotes int
	DiffStat  excerpt
	Change    excerpt
}

// text is an excerpt under a heading.
type text struct {
	ID, Title string
	Badge     badge
	Folded    bool
	excerpt
}

type loopPage struct {
	ctx  context.Context
	loop *loops.Loop
	repo Repo
	room
	diffs int
	// shown holds the artifacts that the timeline has an anchor for.
	shown map[string]bool
}

// Loop writes the report on one loop, as it stands. It changes nothing in the store.
func Loop(ctx context.Context, out io.Writer, l *loops.Loop, repo Repo, delivery terminal.Delivery) error {
	p := &loopPage{ctx: ctx, loop: l, repo: repo, room: room{maxTexts, repo.Mask}, shown: map[string]bool{}}
	ending, g := l.Summary().Ending, graph.New(&l.Plan.Protocol, l.Plan.Roles)
	say := terminal.Here
	say.Shown = true
	view := loopView{
		ID: l.Loop, Goal: terminal.Brief(repo.Mask(l.Plan.Goal), 200), Status: badge{terminal.Status(ending), toneOf(ending.Status)},
		Texts: p.why(ending), Facts: p.facts(), Moved: delivery.Moved, Next: strings.Join(terminal.Next(l, delivery, say), "\n"),
		// The graph escapes all its own text.
		Graph: template.HTML(g.Figure(g.Route(l.Events, ending))), Anywhere: graph.Anywhere,
	}
	if ending.Status == engine.Completed {
		view.Headline = completion(l)
	}
	if l.Tree.Tree != l.Start.Tree {
		change := p.diff(l.Start.Commit, l.Tree.Commit)
		view.DiffStat = p.take(source{known(delivery.DiffStat), change.command + " --stat", 8 << 10})
		change.limit = maxChange
		view.Change = p.take(change)
	}
	view.Timeline = p.timeline(ending)
	view.Gates, view.MoreGates = p.gates()
	var err error
	if view.Notes, view.MoreNotes, err = p.notes(); err != nil {
		return err
	}
	return frame[loopView]{
		Title:    fmt.Sprintf("Loop %s is %s", l.Loop, view.Status.Text),
		Sections: []section{{"ending", "Ending"}, {"route", "Route"}, {"timeline", "Timeline"}, {"gates", "Gates"}, {"change", "Change"}},
		View:     view,
	}.write(out, "loop.html", nil)
}

func completion(l *loops.Loop) string {
	switch {
	case l.Tree.Tree == l.Start.Tree:
		return "It reached the end of its protocol, and changed nothing."
	case l.Plan.Protocol.Unverified != "":
		return "It reached the end of its protocol, which asks for no evidence on the change: " + terminal.Brief(l.Plan.Protocol.Unverified, 300)
	}
	return fmt.Sprintf("It reached the end of its protocol, and the evidence holds for commit %.12s.", l.Tree.Commit)
}

// notes returns the latest artifacts that were added from outside, and how many it leaves out.
func (p *loopPage) notes() (texts []text, more int, err error) {
	all, err := p.loop.Notes()
	all, more = listed(all, maxNotes)
	for _, note := range slices.Backward(all) {
		title := p.line(fmt.Sprintf("%s %s, %s", note.Type, note.ID, stamp(note.At)))
		texts = append(texts, text{Title: title, Folded: true, excerpt: p.stored(note.ID, note.Body)})
	}
	return texts, more, err
}

func (p *loopPage) why(ending engine.Ending) (texts []text) {
	l := p.loop
	if l.Question != nil && !l.Status.Closed() {
		texts = append(texts, p.words(cmp.Or(p.line(l.Question.Slot), "The plan")+" asks", l.Question.Text))
		if shown := l.Ledger.Find(l.Question.Shown); shown != nil {
			texts = append(texts, text{Title: "About " + p.line(shown.Type+" "+shown.ID), excerpt: p.body(shown)})
		}
	} else if ending.Detail != "" {
		texts = append(texts, p.words("Why", ending.Detail))
	}
	if len(l.Plan.Goal) >= 200 {
		goal := text{Title: "The whole goal", Folded: true, excerpt: p.take(source{known(l.Plan.Goal), "bclaw show " + l.Loop + " --json", maxBody})}
		texts = append(texts, goal)
	}
	return texts
}

func (p *loopPage) facts() []fact {
	l := p.loop
	facts := []fact{
		{"Plan", p.line(fmt.Sprintf("loop %s, protocol %s, %.19s", l.Plan.Loop, l.Plan.Protocol.Name, l.PlanDigest))},
		{"Branch", fmt.Sprintf("%s at %.12s, from %.12s", l.Branch, l.Tree.Commit, l.Start.Commit)},
		{"Spent", terminal.Spent(l.Spend)},
		{"Time", stamp(l.OpenedAt) + " to " + stamp(l.UpdatedAt)},
	}
	if l.Continues != nil {
		facts = append(facts, fact{"Continues", l.Continues.Loop})
	}
	return facts
}

func stamp(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

func known(text string) func() (string, error) { return func() (string, error) { return text, nil } }

// words is for text that the journal itself holds.
func (p *loopPage) words(title, words string) text {
	return text{Title: title, excerpt: p.take(source{known(words), "bclaw log " + p.loop.Loop + " --json", maxBody})}
}

func (p *loopPage) body(item *evidence.Item) excerpt { return p.stored(item.ID, item.Body) }

func (p *loopPage) stored(id string, body evidence.Body) excerpt {
	read := func() (string, error) { return p.loop.ReadBody(body) }
	return p.take(source{read, fmt.Sprintf("bclaw show %s --artifact %s", p.loop.Loop, id), maxBody})
}

func (p *loopPage) diff(from, to tree.Commit) source {
	return source{func() (string, error) {
		var patch strings.Builder
		err := p.repo.Diff(p.ctx, from, to, &patch)
		return patch.String(), err
	}, fmt.Sprintf("git diff %.12s %.12s", from, to), maxBody}
}

func toneOf(status engine.Status) tone {
	return map[engine.Status]tone{engine.Running: busy, engine.Paused: warn, engine.Completed: good, engine.Blocked: bad, engine.Cancelled: bad}[status]
}

func outcomeBadge(outcome evidence.Outcome) badge {
	switch outcome {
	case evidence.Green, evidence.Accepted, evidence.Approved:
		return badge{string(outcome), good}
	case evidence.Red, evidence.Rejected:
		return badge{string(outcome), bad}
	case evidence.ChangesRequested, evidence.Refused, evidence.Broken:
		return badge{string(outcome), warn}
	default:
		return badge{string(outcome), neutral}
	}
}

// listed returns the last few of many, and how many it leaves out.
func listed[T any](all []T, most int) ([]T, int) {
	more := max(0, len(all)-most)
	return all[more:], more
}
