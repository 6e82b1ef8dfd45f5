package evidence

import (
	"maps"
	"slices"
	"strconv"

	"bclaw/compiler/plan"
)

// Ledger holds a loop's evidence in order, indexed so that testing a condition
// does not cost more as the loop grows. The zero value is empty.
type Ledger struct {
	Items []*Item
	// topics holds positions in Items.
	topics map[topic][]int
	bodies map[authoredBody]bool
}

// ArtifactID names the item at a position in a ledger.
func ArtifactID(position int) string { return "art_" + strconv.Itoa(position+1) }

// topic is a series of items that a predicate reads.
type topic struct {
	about plan.Predicate
	// name is a command, a slot or a type.
	name, phase string
}

type authoredBody struct {
	slot, artifactType string
	body               plan.Digest
}

func (i *Item) authoredBody() authoredBody { return authoredBody{i.Slot, i.Type, i.Body.Digest} }

func (i *Item) topics() []topic {
	byType := []topic{{plan.ArtifactProduced, i.Type, ""}, {plan.ArtifactProduced, i.Type, i.Phase}}
	switch i.Outcome {
	case Signal:
		return []topic{{plan.CriticSignal, "", ""}, {plan.CriticSignal, "", i.Phase}}
	case Green, Red, Refused, Broken:
		return append(byType, topic{plan.CommandGreen, i.Command, ""})
	case Accepted, ChangesRequested:
		return append(byType, topic{plan.ReviewerGreen, i.Slot, ""})
	case Approved, Rejected, Answered:
		return append(byType, topic{plan.Approved, "", i.Phase})
	}
	return byType
}

// Add appends an item, and reports whether its author had not produced that body before.
func (l *Ledger) Add(item *Item) (novel bool) {
	if l.topics == nil {
		l.topics, l.bodies = map[topic][]int{}, map[authoredBody]bool{}
	}
	for _, t := range item.topics() {
		l.topics[t] = append(l.topics[t], len(l.Items))
	}
	l.Items = append(l.Items, item)
	novel = !l.bodies[item.authoredBody()]
	l.bodies[item.authoredBody()] = true
	return novel
}

// Clone returns a ledger that can grow apart from l.
func (l *Ledger) Clone() Ledger {
	topics := maps.Clone(l.topics)
	for t, positions := range topics {
		topics[t] = slices.Clip(positions)
	}
	return Ledger{slices.Clip(l.Items), topics, maps.Clone(l.bodies)}
}

// LatestRun returns the latest report on a command, or nil.
func (l *Ledger) LatestRun(command string) *Item {
	item, _ := l.latest(topic{plan.CommandGreen, command, ""})
	return item
}

// LatestVerdict returns a slot's latest verdict, or nil.
func (l *Ledger) LatestVerdict(slot string) *Item {
	item, _ := l.latest(topic{plan.ReviewerGreen, slot, ""})
	return item
}

func (l *Ledger) latest(t topic) (*Item, int) {
	positions := l.topics[t]
	if len(positions) == 0 {
		return nil, -1
	}
	last := positions[len(positions)-1]
	return l.Items[last], last
}

// from returns the topic's positions from a position on.
func (l *Ledger) from(t topic, position int) []int {
	start, _ := slices.BinarySearch(l.topics[t], position)
	return l.topics[t][start:]
}

// Find returns the item with that id, or nil.
func (l *Ledger) Find(id string) *Item {
	for _, item := range slices.Backward(l.Items) {
		if item.ID == id {
			return item
		}
	}
	return nil
}
