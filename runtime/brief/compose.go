package brief

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/engine"
	"bclaw/runtime/evidence"
)

// Sources is what a brief is made from.
type Sources struct {
	*engine.State
	Seat engine.Seat
	// Eligible holds the loop's artifacts that count, oldest first.
	Eligible []*evidence.Item
	Read     func(evidence.Body) (string, error)
	// Diff is the change so far, for a turn that only reads.
	Diff   string
	Memory *Memory
}

type composer struct {
	Sources
	phase    *plan.Phase
	slot     plan.Slot
	sections []Section
	shown    map[plan.Digest]bool
	err      error
}

// Compose gathers the brief of a seat's next generation.
func Compose(sources Sources) (Brief, error) {
	c := composer{Sources: sources, phase: sources.Current().Phase, shown: map[plan.Digest]bool{}}
	c.slot, _ = c.Plan.Slot(c.Seat.Slot)
	item, _ := c.Item()

	c.tell("Goal", c.Plan.Goal)
	c.tell("The item to work on now, and no other", item)
	c.tell("Your task", c.task())
	c.tell("Rules", c.rules())
	c.setbacks()
	firstFinding := len(c.sections)
	c.commands()
	c.objections()
	c.decisions()
	c.artifacts()
	c.heritage()
	c.summaries()

	query := []string{c.Plan.Goal, item}
	for _, s := range c.sections[firstFinding:min(len(c.sections), maxSections)] {
		query = append(query, head(s.Text, 1000))
	}
	c.show("The change so far", c.Diff)
	notes, err := c.Memory.Recall(c.phase.Work.Context, strings.Join(query, " "))
	c.add(Section{Title: "Project memory, most relevant first; cite a note by the id in brackets", Text: notes, Ranked: true})
	c.tell("How to answer", c.answerFormat())
	return Brief{c.sections}, cmp.Or(c.err, err)
}

func (c *composer) add(s Section) {
	if strings.TrimSpace(s.Text) != "" {
		c.sections = append(c.sections, s)
	}
}

func (c *composer) tell(title, text string) { c.add(Section{Title: title, Text: text}) }
func (c *composer) show(title, text string) { c.add(Section{Title: title, Text: text, Data: true}) }

func (c *composer) read(body evidence.Body) string {
	text, err := c.Read(body)
	c.err = cmp.Or(c.err, err)
	c.shown[body.Digest] = true
	return text
}

// setbacks says why the slot is being asked again.
func (c *composer) setbacks() {
	if failure := c.Seat.Failure; failure != nil {
		text := failure.Detail
		if c.phase.Writes {
			text += "\nThe changes of that attempt are not in your tree."
		}
		c.show("Why the previous attempt at this turn did not count", text)
		c.show("What that attempt had done", failure.Recap)
	}
	if shut := c.Visit.Shut; shut != nil {
		c.tell("Why you are asked again", "This phase has run, and its gate stayed shut:\n- "+strings.Join(shut.Unmet, "\n- "))
	}
}

func (c *composer) commands() {
	for _, name := range slices.Sorted(maps.Keys(c.Plan.Bindings)) {
		run := c.Ledger.LatestRun(name)
		if run == nil {
			continue
		}
		on := "the current tree"
		if run.Envelope.Subject.TreeVersion != c.TreeVersion {
			on = "an earlier tree"
		}
		if run.Outcome == evidence.Green {
			c.tell(fmt.Sprintf("The command %q", name), "It passed on "+on+".")
		} else {
			c.show(fmt.Sprintf("The command %q did not pass on %s", name, on), c.read(run.Body))
		}
	}
}

func (c *composer) objections() {
	for _, role := range slices.Sorted(maps.Keys(c.Plan.Roles)) {
		for _, slot := range c.Plan.Roles[role] {
			verdict := c.Ledger.LatestVerdict(slot.ID)
			if verdict != nil && verdict.Outcome == evidence.ChangesRequested && c.current(verdict) {
				c.show(fmt.Sprintf("%s requested changes (%s)", slot.ID, verdict.ID), cmp.Or(c.read(verdict.Body), "No reason was given."))
			}
		}
	}
}

// current reports whether an item is not left over from another item of the each that the loop is in.
func (c *composer) current(item *evidence.Item) bool {
	for depth, round := range c.Rounds() {
		if round.Step.Each != nil && depth < len(item.Iteration) && item.Iteration[depth] != round.Iteration && contains(round.Step, item.Phase) {
			return false
		}
	}
	return true
}

func contains(step *plan.Step, name string) bool {
	return step.Name == name || slices.ContainsFunc(step.Children(), func(s *plan.Step) bool { return contains(s, name) })
}

// decisions gives what people have said. It is the user's own word, so it is not fenced off as data.
func (c *composer) decisions() {
	var said strings.Builder
	for _, exchange := range c.Exchanges {
		if c.current(exchange.Reply) {
			fmt.Fprintf(&said, "Asked %q, a person %s", exchange.Question, exchange.Reply.Outcome)
			if note := c.read(exchange.Reply.Body); note != "" {
				said.WriteString(": " + note)
			}
			said.WriteString("\n\n")
		}
	}
	c.tell("What a person has decided", said.String())
}

// artifacts shows the latest round of each phase, and everything that this phase must address.
func (c *composer) artifacts() {
	c.shown[plan.Sum([]byte(c.Plan.Goal))], c.shown[plan.Sum([]byte(c.Diff))] = true, true
	latest := map[string]*evidence.Item{}
	var items []*evidence.Item
	for _, item := range slices.Backward(c.Eligible) {
		if latest[item.Phase] == nil {
			latest[item.Phase] = item
		}
		recent := slices.Equal(item.Iteration, latest[item.Phase].Iteration) && c.current(item)
		// Reports, verdicts and decisions have sections of their own, and a diff that was emitted is out of date.
		plain := item.Outcome == "" && item.Command == "" && c.StepNamed(item.Phase).Phase.Emit != plan.EmitDiff
		if item.Type == c.phase.Work.Addresses || recent && plain && !c.shown[item.Body.Digest] {
			items = append(items, item)
		}
	}
	for _, item := range slices.Backward(items) {
		c.show(fmt.Sprintf("%s: %s from %s", item.ID, item.Type, cmp.Or(item.Slot, item.Phase)), c.read(item.Body))
	}
}

// heritage shows the latest artifact of each type that earlier loops made, and all that this phase must address.
func (c *composer) heritage() {
	seen := map[string]bool{}
	for _, artifact := range slices.Backward(c.Inherited()) {
		if artifact.Type == c.phase.Work.Addresses || !seen[artifact.Type] && !c.shown[artifact.Body.Digest] {
			c.show(fmt.Sprintf("%s: %s from an earlier loop", artifact.ID, artifact.Type), c.read(artifact.Body))
		}
		seen[artifact.Type] = true
	}
}

func (c *composer) summaries() {
	for _, summary := range c.Summaries {
		if !c.shown[summary.Body.Digest] {
			c.show(fmt.Sprintf("What %s said of its turn in %q (unverified)", summary.Slot, summary.Phase), c.read(summary.Body))
		}
	}
}
