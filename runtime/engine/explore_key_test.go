package engine

import (
	"fmt"
	"maps"
	"slices"

	"bclaw/compiler/plan"
	"bclaw/runtime/evidence"
)

// key is equal for two runs only if the same can follow from both. It reads the
// engine's own state, and knows nothing of how the checker sees a run.
func (x *explorer) key(b branch) string {
	v, id := &b.Visit, b.Tree.Tree
	key := fmt.Appendln(nil, b.at.Name, b.Status, b.Reason, b.irregular, b.resumes, b.Author, id == b.Start.Tree, v.done, v.failed)
	if b.at.Phase.Writes {
		key = fmt.Appendln(key, id == v.found.tree, v.found.tree == b.Start.Tree, v.found.author)
	}
	for _, seat := range v.Seats {
		key = fmt.Appendln(key, seat.Stage, seat.Attempts, seat.fromVersion == b.TreeVersion)
	}
	for _, f := range b.frames {
		key = fmt.Appendln(key, f.iteration, f.stalls, b.stalls(&f), f.wrote, f.tree == id, f.tree == b.Start.Tree, f.tree == v.found.tree)
	}
	if x.reads[plan.MinIterations] {
		key = fmt.Appendln(key, b.iterations)
	}
	if x.reads[plan.PhaseReached] || x.reads[plan.NoNewArtifacts] {
		key = fmt.Appendln(key, v.novel, v.spoiled)
		for _, name := range slices.Sorted(maps.Keys(b.runs)) {
			run := b.runs[name]
			key = fmt.Appendln(key, name, run.quiet, windows(b, func(f frame) bool { return run.clock > f.clock }))
		}
	}
	if b.Latest != nil {
		key = fmt.Appendln(key, b.Latest.Type, x.types[b.Latest.Type] || x.reads[plan.Approved], x.body(b, b.Latest))
	}
	return fmt.Sprint(string(key), x.ledger(b))
}

// windows counts the open iterations in which something lies.
func windows(b branch, in func(frame) bool) int {
	return len(slices.DeleteFunc(slices.Clone(b.frames), func(f frame) bool { return !in(f) }))
}

// body keeps of a body only whether it can come again.
func (x *explorer) body(b branch, item *evidence.Item) string {
	switch {
	case item.Body.Text == "same" || item.Body.Text == "goal":
		return item.Body.Text
	case b.Latest != nil && item.Body == b.Latest.Body:
		return "latest"
	}
	return "other"
}

func (x *explorer) ledger(b branch) map[string]string {
	facts := map[string]string{}
	for i, item := range b.Ledger.Items {
		subject := item.Envelope.Subject
		depth := windows(b, func(f frame) bool { return i >= f.evidence })
		// A later turn of this phase can still bring back the tree that the phase found.
		fresh := fmt.Sprint(subject.TreeVersion == b.TreeVersion, b.at.Phase.Writes && subject.TreeVersion == b.Visit.found.version)
		latest := fmt.Sprint(item.Outcome, fresh, depth)
		switch item.Outcome {
		case evidence.Green, evidence.Red, evidence.Refused, evidence.Broken:
			facts["run "+item.Command] = latest
		case evidence.Accepted, evidence.ChangesRequested:
			facts["verdict "+item.Slot] = latest
		case evidence.Approved:
			if shown := b.Ledger.Find(subject.Shown); shown != nil {
				latest += fmt.Sprint(shown.Type, x.body(b, shown), slices.ContainsFunc(b.Ledger.Items[i+1:], func(later *evidence.Item) bool {
					return later.Type == shown.Type && later.Body != shown.Body
				}))
			}
			facts["decision "+item.Phase] = latest
		case evidence.Rejected, evidence.Answered:
			delete(facts, "decision "+item.Phase)
		case evidence.Signal:
			facts["signal "+item.Phase] = fmt.Sprint(depth)
			continue
		}
		if i >= b.Visit.evidence {
			facts["this visit"] = "yes"
		}
		if !x.types[item.Type] {
			continue
		}
		facts["artifact "+item.Phase] = fmt.Sprint(depth)
		// No generated condition asks for more than three.
		if name := fmt.Sprint(item.Type, item.Envelope.Channel, item.Slot, x.body(b, item), depth); x.reads[plan.MinArtifacts] || x.reads[plan.NoNewArtifacts] {
			if facts[name] == "" || x.body(b, item) == "other" && x.reads[plan.MinArtifacts] && len(facts[name]) < 3 {
				facts[name] += "I"
			}
		}
	}
	return facts
}

// fork returns an engine that goes on from the same state by itself.
func (e *Engine) fork() *Engine {
	return &Engine{State: e.clone(), signer: e.signer, evaluator: e.evaluator}
}

func (s *State) clone() *State {
	c := *s
	c.Ledger, c.Visit.Seats, c.frames = s.Ledger.Clone(), slices.Clone(s.Visit.Seats), slices.Clone(s.frames)
	c.Exchanges, c.Summaries = slices.Clip(s.Exchanges), slices.Clone(s.Summaries)
	c.runs, c.iterations, c.firstHad = maps.Clone(s.runs), maps.Clone(s.iterations), maps.Clone(s.firstHad)
	return &c
}
